package retry_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/internal/nodestore"
	"github.com/wfmend/wfmend/internal/retry"
	"github.com/wfmend/wfmend/internal/rules"
)

const (
	started  = "2027-01-15T12:00:00Z"
	finished = "2027-01-15T12:10:00Z"
)

// leaves are the templates that every built Workflow has.
const leaves = `[{name: pod, container: {}}, {name: db, daemon: true, container: {}}, {name: ask, suspend: {}}]`

// build makes a Failed Workflow named "w" from its templates and one line for each node, the root first:
//
//	NAME TYPE PHASE TEMPLATE [CHILD...]
//
// Names lack the Workflow's, and the root's is "^".
func build(templates string, nodes ...string) *mt.Case {
	byID := mt.Object{}
	id := func(name string) string { return "w" + strings.TrimPrefix(name, "^") }
	for _, line := range nodes {
		words := strings.Fields(line)
		node := mt.Object{
			"id": id(words[0]), "name": id(words[0]), "type": words[1], "phase": words[2], "templateName": words[3], "startedAt": started,
		}
		var children []any
		for _, child := range words[4:] {
			children = append(children, id(child))
		}
		if children != nil {
			node["children"] = children
		}
		if !argo.Phase(words[2]).Open() {
			node["finishedAt"] = finished
			if words[1] == "DAG" || words[1] == "Steps" {
				node["outboundNodes"] = children
			}
		}
		for name := id(words[0]); node["boundaryID"] == nil && strings.ContainsAny(name, ".["); {
			name = name[:strings.LastIndexAny(name, ".[")]
			if around, _ := byID[name].(mt.Object); around["type"] == "DAG" || around["type"] == "Steps" {
				node["boundaryID"] = name
			}
		}
		if words[0] == ".onExit" {
			delete(node, "boundaryID")
		}
		byID[id(words[0])] = node
	}
	var all []any
	for _, list := range []string{leaves, "[" + templates + "]"} {
		var some []any
		mt.Must(0, yaml.Unmarshal([]byte(list), &some))
		all = append(all, some...)
	}
	return mt.New(mt.Object{
		"metadata": mt.Object{"name": "w", "uid": "u", "labels": mt.Object{argo.CompletedLabel: "true"}},
		"spec":     mt.Object{"templates": all},
		"status":   mt.Object{"phase": "Failed", "startedAt": started, "finishedAt": finished, "nodes": byID},
	})
}

// merged applies a merge patch that is given in YAML.
func merged(c *mt.Case, patch string) *mt.Case {
	c.Merge(string(mt.Must(yaml.YAMLToJSON([]byte(patch)))))
	return c
}

func input(c *mt.Case) retry.Input {
	workflow := mt.Must(argo.DecodeWorkflow(mt.JSON(c.Workflow)))
	nodes := mt.Must(nodestore.Load(context.Background(), workflow, nil))
	graph := mt.Must(argo.NewGraph(nodes.JSON()))
	earlier := mt.Must(rules.JudgeEarlierRuns(rules.Snapshot{Workflow: workflow, Graph: graph}, c.Now))
	return retry.Input{Workflow: workflow, Graph: graph, Pods: c.Evidence, AllPods: true, Past: earlier.Past, Now: c.Now}
}

// summary gives each step that runs with its cause, and "!" after one that repeats.
func summary(plan *retry.Plan) string {
	var words []string
	for _, step := range plan.Runs {
		word := fmt.Sprintf("%s=%s", step.Name, step.Reason.Cause)
		if step.Repeats {
			word += "!"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// commit applies the plan's patch to the case.
func commit(t *testing.T, c *mt.Case, in retry.Input, pause bool) *retry.Plan {
	t.Helper()
	plan, err := retry.New(in)
	if err != nil {
		t.Fatal(err)
	}
	nodes := mt.Must(nodestore.Load(t.Context(), in.Workflow, nil))
	command := v1alpha1.Command{Name: v1alpha1.CommandRetry, At: c.Now.Truncate(time.Second)}
	c.Merge(string(mt.Must(plan.Patch(t.Context(), nodes, command, pause))))
	return plan
}

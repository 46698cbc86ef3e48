package facts_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
)

// In "main", "deploy" follows "build". In "outer", "notify" follows "inner".
const templates = `[
	{"name":"main","dag":{"tasks":[{"name":"build","template":"inner"},{"name":"deploy","depends":"build"}]}},
	{"name":"inner","dag":{"tasks":[{"name":"unit"},{"name":"lint"}]}},
	{"name":"outer","dag":{"tasks":[{"name":"inner","template":"inner"},{"name":"notify","depends":"inner"}]}}]`

func node(name, kind, phase, boundary, template string, children ...string) string {
	return fmt.Sprintf(`%q:{"id":%[1]q,"name":%[1]q,"type":%q,"phase":%q,"boundaryID":%q,"templateName":%q,"children":%s,"startedAt":"2026-01-01T00:00:00Z"}`,
		name, kind, phase, boundary, template, mt.JSON(children))
}

func TestLostFailure(t *testing.T) {
	root, build := node("w", "DAG", "Running", "", "main", "w.build"), node("w.build", "DAG", "Running", "w", "inner", "w.build.lint")
	lint := func(phase string, children ...string) string {
		return node("w.build.lint", "Pod", phase, "w.build", "", children...)
	}
	deploy := func(phase string) string { return node("w.deploy", "Skipped", phase, "w", "") }
	for name, tc := range map[string]struct {
		nodes []string
		// closing fails, and succeeds is an open node whose outcome is Succeeded.
		closing, succeeds, want string
	}{
		"the next task has no node yet":   {[]string{root, build, lint("Succeeded")}, "w.build", "", "w.build"},
		"only a success links to it":      {[]string{root, build, lint("Succeeded", "w.deploy"), deploy("Omitted")}, "w.build", "", "w.build"},
		"a failure links to it":           {[]string{root, build, lint("Failed", "w.deploy"), deploy("Omitted")}, "w.build", "", ""},
		"it ran":                          {[]string{root, build, lint("Succeeded", "w.deploy"), deploy("Succeeded")}, "w.build", "", ""},
		"the DAG succeeds in spite of it": {[]string{root, build, lint("Succeeded")}, "w.build", "w", ""},
		"the DAG's template is unknown":   {[]string{node("w", "DAG", "Running", "", "other", "w.build"), build, lint("Succeeded")}, "w.build", "", "w.build"},
		"a Retry node passes it on": {[]string{
			root, node("w.build", "Retry", "Running", "w", "inner", "w.build(0)"), node("w.build(0)", "DAG", "Running", "w", "inner"),
		}, "w.build(0)", "", ""},
		"it fails its own DAG, which a task follows": {[]string{
			node("w", "DAG", "Running", "", "outer", "w.inner"), node("w.inner", "DAG", "Running", "w", "inner", "w.inner.unit"),
			node("w.inner.unit", "DAG", "Running", "w.inner", "inner"),
		}, "w.inner.unit", "", "w.inner"},
	} {
		raw := fmt.Sprintf(`{"metadata":{"name":"w"},"spec":{"templates":%s},"status":{"nodes":{%s}}}`, templates, strings.Join(tc.nodes, ","))
		workflow := mt.Must(argo.DecodeWorkflow([]byte(raw)))
		graph := mt.Must(argo.NewGraph(workflow.Status.Nodes))
		outcomes := make(facts.Outcomes, len(graph.Nodes))
		for _, node := range graph.Nodes {
			switch {
			case node.ID == tc.succeeds:
				outcomes[node.Index].Phase = argo.Succeeded
			case node.Phase.Open():
				outcomes[node.Index].Phase = argo.Failed
			default:
				outcomes[node.Index].Phase = node.Phase
			}
		}
		got := ""
		if task := facts.LostFailure(graph, mt.Must(argo.NewDefinition(workflow, graph)), outcomes, []*argo.Node{graph.ByID[tc.closing]}); task != nil {
			got = task.ID
		}
		if got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

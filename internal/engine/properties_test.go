package engine_test

import (
	"strings"
	"testing"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/engine"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
)

// restored gives a recording's state with its stranded groups closed, and with a past that gives no cause for doubt.
func restored(c *mt.Case, phase argo.Phase) (*engine.State, engine.Past) {
	workflow := mt.Must(argo.DecodeWorkflow(mt.JSON(c.Workflow)))
	graph := mt.Must(argo.NewGraph(workflow.Status.Nodes))
	state := engine.NewState(graph, mt.Must(argo.NewDefinition(workflow, graph)))
	reach, phases := state.Reach(), map[*argo.Node]argo.Phase{}
	past := engine.Past{ReopenedBy: workflow.Status.StartedAt, ReplacedInItsRun: map[*argo.Node]bool{}}
	for _, node := range graph.Nodes {
		past.ReplacedInItsRun[node] = node.NextAttempt() != nil
		if reach.Stranded(node) {
			phases[node] = phase
		}
	}
	return state.With(phases), past
}

// faults gives the first damage, and each fault that a retry would not cut away.
func faults(c *mt.Case, stranded argo.Phase) string {
	state, past := restored(c, stranded)
	found := []string{state.Damage(past)}
	for _, fault := range state.Faults(past) {
		found = append(found, fault.Why)
	}
	return strings.Join(found, "; ")
}

func TestEachEditBringsItsOwnFault(t *testing.T) {
	const loop = "v3.6.19/retry-hangs-any-open-item"
	set := func(node, field string, value any) func(*mt.Case) {
		return func(c *mt.Case) { c.Node(node)[field] = value }
	}
	anotherItem := func(c *mt.Case) {
		c.Workflow = mt.Decode([]byte(strings.Replace(string(mt.JSON(c.Workflow)), `["p"]`, `["p","q"]`, 1)))
	}
	for _, test := range []struct {
		recording string
		stranded  argo.Phase
		edit      func(*mt.Case)
		want      string
	}{
		{"v4.1.2/retry-hangs-closed-again", argo.Failed, set(".job", "phase", "Running"), `"job" has an attempt that Argo made by mistake`},
		{"v4.1.2/retry-hangs-two-kinds", argo.Succeeded, set("[0].checks.pre", "children", nil), `a DAG has ended although no link leads to "audit"`},
		{loop, argo.Succeeded, anotherItem, `the loop "build" may lack an item`},
		{loop, argo.Succeeded, set(".build(0:p)", "finishedAt", "2030-01-01T00:00:00Z"), `Argo closed "build" before "build(0:p)" had ended`},
	} {
		t.Run(test.want, func(t *testing.T) {
			c := mt.Load(test.recording)
			if before := faults(c, test.stranded); strings.Contains(before, test.want) {
				t.Errorf("found without the edit: %s", before)
			}
			test.edit(c)
			if after := faults(c, test.stranded); !strings.Contains(after, test.want) {
				t.Errorf("found only: %s", after)
			}
		})
	}
}

func TestALoopThatGetsItsFailureBackMayLackAnItemUnlessATaskAsksForThose(t *testing.T) {
	for depends, want := range map[string]bool{"build.AnySucceeded": true, "build.Succeeded": false} {
		c := mt.Load("v3.6.19/retry-hangs-any-open-item")
		c.Node(".build")["phase"] = argo.Running
		edit := strings.NewReplacer(`["p"]`, `["p","q"]`, "build.AnySucceeded", depends)
		c.Workflow = mt.Decode([]byte(edit.Replace(string(mt.JSON(c.Workflow)))))
		if found := faults(c, argo.Failed); strings.Contains(found, "may lack an item") != want {
			t.Errorf("with %s, found: %s", depends, found)
		}
	}
}

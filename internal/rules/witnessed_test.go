package rules_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
)

// In this recording the retry deleted a task of a DAG that had succeeded, so deduction says Failed.
const thinned, thinnedDAG = "v4.1.2/retry-thinned", "[0].group(0)[0].inner"

func TestWhatWasSeenOutranksDeduction(t *testing.T) {
	seen := witnessed(thinned)
	onRun := func(change func(*v1alpha1.EarlierRun, *mt.Case)) edit {
		return func(c *mt.Case) { change(&c.Memory.Earlier[0], c) }
	}
	cases := table{}
	cases.add("unseen", "likely")
	cases.add("seen", "Succeeded", seen)
	cases.add("seen twice", "Succeeded", seen, seen)
	cases.add("another uid", "likely", seen, onRun(func(run *v1alpha1.EarlierRun, _ *mt.Case) { run.UID = "other" }))
	for name, offset := range map[string]time.Duration{"the same run": 0, "a later run": time.Hour} {
		cases.add(name, "likely", seen, onRun(func(run *v1alpha1.EarlierRun, c *mt.Case) {
			run.StartedAt = timeOf(c, "", "startedAt").Add(offset)
		}))
	}
	cases.add("work has started in it since", "Failed", seen, func(c *mt.Case) {
		for id := range c.Nodes() {
			if node := mt.At(c.Nodes(), id); node["boundaryID"] == c.Node(thinnedDAG)["id"] {
				node["startedAt"] = c.Node("")["finishedAt"]
			}
		}
	})
	cases.add("a run in between went unseen, but its attempt had been replaced", "Succeeded", seen, merge(`{"status":{"startedAt":"2030-01-01T00:00:00Z"}}`))
	cases.add("that run ended a second before the last retry", "Succeeded", seen, onRun(func(_ *v1alpha1.EarlierRun, c *mt.Case) {
		c.Node("[1].gate")["startedAt"] = timeOf(c, "", "startedAt").Add(-time.Second).Format(time.RFC3339)
	}))
	cases.add("an odd node in it", "unproven", seen, func(c *mt.Case) {
		for id := range c.Nodes() {
			if node := mt.At(c.Nodes(), id); node["boundaryID"] == c.Node(thinnedDAG)["id"] {
				node["phase"] = "New"
			}
		}
	})
	cases.add("a later run left it open with work in it", "Failed", seen, onRun(func(run *v1alpha1.EarlierRun, c *mt.Case) {
		open := v1alpha1.EarlierGroup{Node: c.Node(thinnedDAG)["id"].(string), Phase: "Running"}
		c.Memory.Earlier = append(c.Memory.Earlier, v1alpha1.EarlierRun{
			UID: run.UID, StartedAt: run.FinishedAt, FinishedAt: run.FinishedAt, Groups: []v1alpha1.EarlierGroup{open},
		})
	}))
	cases.add("a record without times", "likely", seen, onRun(func(run *v1alpha1.EarlierRun, _ *mt.Case) {
		for i := range run.Groups {
			run.Groups[i].StartedAt = time.Time{}
		}
	}))
	cases.add("an unknown field", "unproven", seen, onTemplate("inner", "successWhen", "x"))
	cases.run(t, thinned, thinnedDAG)
}

// A run is seen to succeed, an unseen one with --restart-successful fails, and a third deletes all trace of that.
func TestASeenSuccessThatLacksWorkNeedsProofThatNoRunLayBetween(t *testing.T) {
	for name, test := range map[string]struct {
		generation int
		want       string
	}{"just retried": {11, "Succeeded"}, "room for another run": {14, "likely"}, "no generation": {0, "likely"}} {
		s := &shape{}
		s.add("w", "DAG", "", passed, `"templateName":"main"`)
		s.add("w.suite", "DAG", "w", passed, `"templateName":"suite"`)
		s.add("w.suite.lint", "Pod", "w.suite", passed)
		c := workflow(mt.Decode([]byte("{"+strings.Join(s.nodes, ",")+"}")),
			mt.Decode([]byte(`{"name":"main","dag":{"tasks":[{"name":"suite","template":"suite"}]}}`)),
			mt.Decode([]byte(`{"name":"suite","dag":{"tasks":[{"name":"lint"},{"name":"unit"}]}}`)))
		end := c.Node("")["finishedAt"]
		c.Merge(fmt.Sprintf(`{"metadata":{"uid":"u","generation":10},"status":{"startedAt":%q,"finishedAt":%q}}`, c.Node("")["startedAt"], end))
		c.Witness(c.Workflow)
		retried(".suite")(c)
		c.Node(".suite")["phase"], c.Node(".suite")["finishedAt"] = "Running", nil
		mt.At(c.Workflow, "metadata")["generation"] = test.generation
		if says := mt.Says(mt.Must(c.Judge())); says[".suite"] != test.want {
			t.Errorf("%s: got %v, want %s", name, says, test.want)
		}
	}
}

func TestADeducedPhaseMustBeTheOnlyOnePossible(t *testing.T) {
	policy := func(name string) edit {
		return onTemplate("group", "retryStrategy", mt.Object{"limit": "3", "retryPolicy": name})
	}
	cases := table{}
	cases.add("replaced under the default policy", "Failed")
	cases.add("replaced under OnFailure", "Failed", policy("OnFailure"))
	cases.add("replaced under OnError", "Error", policy("OnError"))
	cases.add("replaced under Always", "likely", policy("Always"))
	cases.add("replaced under Always, accepted", "Failed", policy("Always"), acceptLikely)
	cases.add("replaced under an expression", "likely", onTemplate("group", "retryStrategy", mt.Object{"expression": "true"}))
	cases.run(t, "retry-dag", ".group(0)")
}

func TestTheLedgerKeepsTheBasisAndServesTheNextRetry(t *testing.T) {
	c := mt.Load(thinned)
	witnessed(thinned)(c)
	bases := map[string]v1alpha1.Basis{}
	for _, entry := range mt.Must(c.Repair()).Written {
		bases[entry.Node] = entry.Basis
	}
	abandoned := c.Node("[0].group(2)")["id"].(string)
	dag := c.Node(thinnedDAG)
	if bases[dag["id"].(string)] != v1alpha1.BasisWitnessed || bases[abandoned] != v1alpha1.BasisInferred {
		t.Errorf("the bases are %v", bases)
	}

	first := fmt.Sprint(dag["phase"], dag["startedAt"], dag["finishedAt"])
	c.Memory.Earlier = nil
	c.Witness(c.Workflow)
	c.Merge(`{"status":{"startedAt":"2030-01-01T00:00:00Z"}}`)
	dag = c.Node(thinnedDAG)
	dag["phase"], dag["startedAt"], dag["finishedAt"], dag["message"] = "Running", "2030-01-01T00:00:00Z", nil, nil
	mt.Must(c.Repair())
	dag = c.Node(thinnedDAG)
	if second := fmt.Sprint(dag["phase"], dag["startedAt"], dag["finishedAt"]); second != first {
		t.Errorf("after a second retry: %s, want %s", second, first)
	}
}

func TestAnExtraAttemptLeavesASeenSuccessStandingUnlessItFailed(t *testing.T) {
	const recording = "v4.1.2/retry-hangs-extra-attempt-ran"
	seen := func(c *mt.Case) {
		witnessed(recording)(c)
		// The operator saw each retry, and the Workflow has ended since.
		for i := range c.Memory.Earlier {
			c.Memory.Earlier[i].NextStartedAt = timeOf(c, "", "startedAt")
			if i > 0 {
				c.Memory.Earlier[i-1].NextStartedAt = c.Memory.Earlier[i].StartedAt
			}
		}
		c.Merge(`{"metadata":{"labels":{"workflows.argoproj.io/completed":"true"}},"status":{"phase":"Succeeded"}}`)
	}
	cases := table{}
	cases.add("what ran in it succeeded", "Succeeded", seen)
	cases.add("the success was not seen", "unproven")
	cases.add("the Retry node was seen to fail", "unproven", seen, seenAs(".d2", "Failed"))
	cases.add("a pod in it failed", "unproven", seen, set(".d2(2).p3", "phase", "Failed"))
	cases.add("a pod in it ended in Error", "unproven", seen, set(".d2(2).p3", "phase", "Error"))
	cases.add("Argo closed it as Failed", "Failed", seen, set(".d2(2)", "phase", "Failed"))
	cases.add("no attempt has succeeded", "Failed", seen, set(".d2(1)", "phase", "Failed"))
	cases.add("the attempt that succeeded ended after the sighting", "unproven", seen, func(c *mt.Case) {
		c.Node(".d2(1)")["finishedAt"] = c.Node(".gate13")["finishedAt"]
	})
	cases.add("Argo had ended the later attempt too", "unproven", seen, func(c *mt.Case) {
		run := &c.Memory.Earlier[1]
		for i, group := range run.Groups {
			if group.Node == c.Node(".d2(2)")["id"] {
				run.Groups[i] = v1alpha1.EarlierGroup{Node: group.Node, Phase: "Succeeded", StartedAt: run.StartedAt, FinishedAt: run.FinishedAt}
			}
		}
	})
	cases.add("the run before this one went unseen", "unproven", seen, func(c *mt.Case) { c.Memory.Earlier = c.Memory.Earlier[:1] })
	cases.run(t, recording, ".d2")
}

func TestADeducedFailureIsExcusedOnlyWhereAnErrorWouldBe(t *testing.T) {
	for continueOn, want := range map[string]string{`{"failed":true}`: "unproven", `{"failed":true,"error":true}`: "Succeeded", `{}`: "Failed"} {
		s := &shape{}
		s.add("w", "Steps", "", passed, `"templateName":"main"`)
		s.add("w[0]", "StepGroup", "w", open)
		s.add("w[0].suite", "DAG", "w", open, `"templateName":"suite"`)
		s.add("w[0].suite.lint", "Pod", "w[0].suite", passed)
		c := workflow(mt.Decode([]byte("{"+strings.Join(s.nodes, ",")+"}")),
			mt.Decode([]byte(`{"name":"main","steps":[[{"name":"suite","template":"suite","continueOn":`+continueOn+`}]]}`)),
			mt.Decode([]byte(`{"name":"suite","dag":{"tasks":[{"name":"lint"},{"name":"unit"}]}}`)))
		c.Node("")["phase"] = "Failed"
		acceptLikely(c)
		if says := mt.Says(mt.Must(c.Judge())); says["[0].suite"] != "Failed" || says["[0]"] != want {
			t.Errorf("continueOn %s: got %v, want the step group %s", continueOn, says, want)
		}
	}
}

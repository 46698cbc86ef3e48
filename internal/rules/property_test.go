package rules_test

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
)

// TestMain fixes the seed, so that a run fails only for a change. -rapid.seed=0 draws a new one.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func ids(nodes mt.Object) []string { return slices.Sorted(maps.Keys(nodes)) }

func TestAWitnessedGroupGetsBackAllThatItHad(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, earlier := retriedRun(t)
		mt.At(earlier, "metadata")["generation"], mt.At(c.Workflow, "metadata")["generation"] = 7, 8
		c.Witness(earlier)
		reopened := slices.DeleteFunc(ids(c.Nodes()), func(id string) bool { return mt.At(c.Nodes(), id)["phase"] != "Running" })
		mt.Must(c.Repair())
		for _, id := range reopened {
			for _, field := range []string{"phase", "startedAt", "finishedAt"} {
				if got, want := mt.At(c.Nodes(), id)[field], mt.At(earlier, "status", "nodes", id)[field]; got != want {
					t.Fatalf("the %s of %s is %v, want %v", field, id, got, want)
				}
			}
		}
	})
}

func TestNothingTurnsGreenUnderAnUnknownField(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, earlier := retriedRun(t)
		if rapid.Bool().Draw(t, "witnessed") {
			c.Witness(earlier)
		}
		odd := rapid.SampledFrom(mt.At(c.Workflow, "spec")["templates"].([]any)).Draw(t, "template").(mt.Object)
		odd["successWhen"] = "x"
		for _, f := range mt.Must(c.Judge()).Findings {
			if f.To != argo.Succeeded {
				continue
			}
			if f.Node.TemplateName == odd["name"] || f.Node.Boundary != nil && f.Node.Boundary.TemplateName == odd["name"] {
				t.Fatalf("%s is made Succeeded", f.Node.Name)
			}
		}
	})
}

func TestADaemonThatDiedNeverSucceeds(t *testing.T) {
	type death = func(node mt.Object, pod *argo.Pod, boundaryEnd time.Time)
	main := func(pod *argo.Pod) *argo.Container {
		return &pod.Ended[slices.IndexFunc(pod.Ended, func(c argo.Container) bool { return c.Name == "main" })]
	}
	deaths := []death{
		func(n mt.Object, _ *argo.Pod, _ time.Time) { n["message"] = "main: OOMKilled (exit code 137)" },
		func(n mt.Object, _ *argo.Pod, _ time.Time) { n["message"] = "The node was low on resource: memory." },
		func(n mt.Object, _ *argo.Pod, _ time.Time) { n["progress"] = "0/1" },
		func(_ mt.Object, p *argo.Pod, _ time.Time) { p.Failure = "Evicted" },
		func(_ mt.Object, p *argo.Pod, _ time.Time) { main(p).Reason = "OOMKilled" },
		func(_ mt.Object, p *argo.Pod, end time.Time) { main(p).FinishedAt = end.Add(-time.Second) },
		func(_ mt.Object, p *argo.Pod, end time.Time) { p.DeletedAt = end.Add(-time.Second) },
		func(_ mt.Object, p *argo.Pod, end time.Time) {
			p.Ended = append(p.Ended, argo.Container{Name: "proxy", Reason: "Error", ExitCode: 1, FinishedAt: end.Add(-time.Second)})
		},
	}
	rapid.Check(t, func(t *rapid.T) {
		c := mt.Load(rapid.SampledFrom([]string{
			"daemon-sigterm", "daemon-exit137", "daemon-exit1-on-term", "daemon-containerset", "daemon-items",
			"daemon-nested", "daemon-client-fails", "daemon-retrystrategy", "daemon-sidecar", "daemon-slow-stop",
		}).Draw(t, "recording"))
		c.Policy.Rules.AllowRetryChange, c.Policy.Rules.DaemonExitCodes = true, []int{0, 1, 137, 143}
		stopped := slices.DeleteFunc(mt.Must(c.Judge()).Findings, func(f finding) bool { return f.Node == nil || !f.Node.WasDaemon() || f.Reason != "" })
		daemon := rapid.SampledFrom(stopped).Draw(t, "daemon").Node
		suffix := strings.TrimPrefix(daemon.Name, c.Name())
		node, pod := c.Node(suffix), c.Pod(suffix)
		code := rapid.SampledFrom([]int{0, 1, 137, 143}).Draw(t, "exit code")
		node["message"], node["outputs"] = fmt.Sprintf("main: Error (exit code %d)", code), mt.Object{"exitCode": fmt.Sprint(code)}
		main(pod).ExitCode = code
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(deaths)-1), 1, 2).Draw(t, "deaths") {
			deaths[i](node, pod, daemon.Boundary.FinishedAt)
		}
		if rapid.Bool().Draw(t, "in a memoized resubmit") {
			boundary := mt.At(c.Nodes(), daemon.BoundaryID)
			boundary["finishedAt"] = boundary["startedAt"]
		}
		mt.Must(c.Repair())
		c.Evidence, c.Memory = nil, mend.Memory{} // The pod goes, and the operator restarts.
		mt.Must(c.Repair())
		if phase := c.Node(suffix)["phase"]; phase != "Failed" {
			t.Fatalf("%s became %s", daemon.Name, phase)
		}
	})
}

// mutated returns a recording or a generated run, with fields of some nodes scrambled.
func mutated(t *rapid.T) *mt.Case {
	var c *mt.Case
	if name := rapid.SampledFrom([]string{
		"", "", "", "daemon-containerset", "daemon-items", "daemon-retry-after-crash", "retry-dag", "retry-steps",
		"retry-taskgroup", "retry-hangs-withparam", "retry-with-daemon", "terminate-dag-groups", "failfast-stepgroup",
		"shape-recursion", "shape-failed-hook", "shape-memoized", "shape-restart-in-attempt", "v3.5.5/retry-steps",
		"retry-hangs-twice", "retry-hangs-buried-attempt", "retry-dropped-item", "failfast-over-continueon", "memoized-daemon-crash",
		"retry-hangs-lost-failure", "retry-hangs-error-excused", "retry-hangs-hook-attempts", "hang-missing-child",
		"hang-missing-output-steps", "hang-unlinked-omitted", "hang-result-deleted", "daemon-failfast-hang", "daemon-attempts-all-crash-dag",
	}).Draw(t, "recording"); name != "" {
		c = mt.Load(name)
	} else {
		c, _ = retriedRun(t)
	}
	all := ids(c.Nodes())
	if len(all) == 0 {
		t.Skip("the retry left no node")
	}
	id := rapid.SampledFrom(all)
	for range rapid.IntRange(0, 3).Draw(t, "mutations") {
		node, other := mt.At(c.Nodes(), id.Draw(t, "node")), mt.At(c.Nodes(), id.Draw(t, "other"))
		values := map[string][]any{
			"phase":      {"Running", "Pending", "Failed", "Error", "Succeeded", "Skipped", "Omitted"},
			"type":       {"Pod", "Container", "DAG", "Steps", "StepGroup", "TaskGroup", "Retry", "Suspend", "New"},
			"progress":   {nil, "0/1", "1/1", "3/2", "x"},
			"children":   {nil, []any{other["id"]}, []any{"gone"}},
			"boundaryID": {nil, other["id"], "gone"},
			"startedAt":  {nil, other["startedAt"], other["finishedAt"]},
			"finishedAt": {nil, other["startedAt"]},
			"name":       {fmt.Sprint(other["name"], "(7)"), fmt.Sprint(other["name"], "[7]"), fmt.Sprint(other["name"], ".onExit"), ")"},
			"podIP":      {nil, "10.0.0.1"}, "templateName": {nil, other["templateName"]},
		}
		field := rapid.SampledFrom(slices.Sorted(maps.Keys(values))).Draw(t, "field")
		node[field], node["fromTheFuture"] = rapid.SampledFrom(values[field]).Draw(t, field), mt.Object{"x": 1.0}
	}
	if rapid.Bool().Draw(t, "without pods") {
		c.Evidence = nil
	}
	return c
}

func TestAnyRepairIsNarrowIdempotentAndUndoable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := mutated(t)
		if _, err := c.Judge(); err == nil {
			mt.CheckRepair(t, c)
		} else if !mend.IsUnreadable(err) {
			t.Fatal(err)
		}
	})
}

func TestTheOrderOfNodesAndPodsDoesNotMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := mutated(t)
		var entries [][]byte
		for _, id := range ids(c.Nodes()) {
			entries = append(entries, fmt.Appendf(nil, "%q:%s", id, mt.JSON(c.Nodes()[id])))
		}
		first := patchOf(c)
		shuffled := bytes.Join(rapid.Permutation(entries).Draw(t, "nodes"), []byte(","))
		mt.At(c.Workflow, "status")["nodes"] = rawJSON(fmt.Sprintf("{%s}", shuffled))
		c.Evidence = rapid.Permutation(c.Evidence).Draw(t, "pods")
		if second := patchOf(c); first != second {
			t.Fatalf("first\n%s\nthen\n%s", first, second)
		}
	})
}

type rawJSON string

func (r rawJSON) MarshalJSON() ([]byte, error) { return []byte(r), nil }

// patchOf sums up all that a judgement says and would write.
func patchOf(c *mt.Case) string {
	c.Memory = mend.Memory{}
	r, err := c.Judge()
	text := fmt.Sprint(err)
	for _, f := range r.Findings {
		text += fmt.Sprintln(f.Rule, f.Reason, f.To, f.Evidence, f.StartedAt, f.FinishedAt)
	}
	if r.Change != nil {
		text += string(mt.JSON(r.Change.Ledger))
	}
	return text
}

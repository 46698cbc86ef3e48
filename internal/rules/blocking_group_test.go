package rules_test

import (
	"maps"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
)

func TestBlockingGroup(t *testing.T) {
	cases := table{}
	for name, edits := range waits(".gate") {
		cases.add(name, "", edits...)
	}
	cases.add("not yet", "", quietFor(5*time.Minute-time.Second, ".gate"))
	cases.add("due", "Succeeded", quietFor(5*time.Minute, ".gate"))
	cases.add("Argo has yet to run the retried task", "", remove(".gate"))
	cases.add("Argo has yet to see a pod end", "", set(".gate", "phase", "Running"))
	cases.add("Argo has yet to act on a stop", "", merge(`{"spec":{"shutdown":"Stop"}}`))
	cases.add("Argo has yet to act on failFast", "", onTemplate("main", "failFast", true), set(".gate", "phase", "Failed"))
	cases.add("Argo has yet to run an exit hook", "", replace(`"depends":"middle"`, `"depends":"middle","hooks":{"exit":{"template":"ok"}}`))
	cases.add("a task's phase is blank", "", set(".gate", "phase", ""))
	cases.add("a dependent has yet to start", "", replace(`{"arguments":{},"depends":"inner"`, `{"name":"late","depends":"inner"},{"depends":"inner"`))
	cases.add("the caller's template is unknown", "", set("", "templateName", "other"))
	cases.add("a lock is listed as awaited", "unproven", merge(`{"status":{"synchronization":{"mutex":{"waiting":[{}]}}}}`))
	cases.add("a group in it is unproven", "unproven", set(".inner.fan(0:1)", "phase", "Failed"))
	cases.run(t, "retry-hangs-withparam", ".inner")
}

func TestQuietIsNoProofThatTheControllerHasLooked(t *testing.T) {
	cases := table{}
	cases.add("its first pass is stored", "Failed")
	cases.add("as the retry leaves it on 4.x", "unproven", merge(`{"metadata":{"labels":null},"status":{"phase":null}}`))
	cases.add("as the retry leaves it on 3.x", "unproven", merge(`{"metadata":{"labels":null}}`))
	cases.add("a node ended in the second of the retry", "unproven", merge(`{"metadata":{"labels":null}}`),
		func(c *mt.Case) { c.Node(".report")["finishedAt"] = c.Node("")["startedAt"] })
	cases.run(t, "retry-hangs-exhausted", ".suite")
}

// assertCloses wants exactly these nodes closed, with these phases.
func assertCloses(t *testing.T, recording string, want map[string]string, edits ...edit) {
	t.Helper()
	c := mt.Load(recording)
	for _, edit := range edits {
		edit(c)
	}
	c.Policy = c.Policy.Without(v1alpha1.RuleStalled)
	if got := mt.Says(mt.Must(c.Judge())); !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", recording, got, want)
	}
}

func TestTheShapesOfHungRetriesAreFreed(t *testing.T) {
	for recording, want := range map[string]map[string]string{
		"v4.1.2/retry-hangs-buried-attempt":     {".group(0)": "Failed", ".group(0)[0]": "Failed", ".group(2)": "Succeeded", ".group(2)[0]": "Succeeded"},
		"v4.1.2/retry-hangs-nothing-downstream": {".inner.group": "Succeeded", ".inner.group[0]": "Succeeded"},
		"v4.1.2/retry-hangs-exhausted":          {".suite": "Failed", ".suite(0)": "Failed", ".suite(1)": "Failed"},
		"v4.1.2/retry-hangs-twice": {
			".group": "Failed", ".group(0)": "Failed", ".group(0)[0]": "Failed", ".group(1)": "Failed", ".group(1)[1]": "Failed",
			".group(2)": "Failed", ".group(2)[0]": "Succeeded",
		},
		"v4.1.2/retry-hangs-hook-attempts": {".hooks.note(0)": "Failed", ".hooks.note(2)": "Failed"},
		"edited/retry-hangs-agent-pod":     {".group": "Failed"},
	} {
		assertCloses(t, recording, want)
	}
}

func TestAGroupThatArgoComesToIsClosedOnlyAsALastResort(t *testing.T) {
	inner, root := "(2)[0].d2(2)", ""
	locked := func(name string) edit { return onTemplate(name, "synchronization", mt.Object{}) }
	cases := table{}
	cases.add("it waits for the step group after it", "Failed")
	cases.add("Argo must release its lock", "", locked("d2"))
	cases.run(t, "retry-hangs-next-group", inner)

	cases = table{}
	cases.add("the retry cut a link", "Succeeded")
	cases.add("its last task failed", "Failed", set(".gate11", "phase", "Failed"))
	cases.add("Argo must compute its outputs", "", onTemplate("d1", "outputs", mt.Object{"parameters": []any{mt.Object{"name": "p"}}}))
	cases.add("Argo must stop a daemon", "", set(".d4.d8(2).p10", "daemoned", true))
	cases.run(t, "retry-hangs-cut-link", root)

	const abandonedOutput = "v4.1.2/retry-hangs-abandoned-output"
	c := mt.Load(abandonedOutput)
	witnessed(abandonedOutput)(c)
	if says := mt.Says(mt.Must(c.Repair())); says[root] != "" || says[".s4(0)"] != "Error" {
		t.Errorf("at first: %v, want only the stranded groups closed", says)
	}
	if says := mt.Says(mt.Must(c.Judge())); len(says) > 0 {
		t.Errorf("before Argo has had time to act: %v", says)
	}
	c.Now = c.Now.Add(10 * time.Second)
	if says := mt.Says(mt.Must(c.Judge())); says[root] != "Failed" {
		t.Errorf("once it has: %v, want the DAG closed", says)
	}
}

func TestFreeingNamesResubmitOnlyWhereFailedWorkIsNotRunAgain(t *testing.T) {
	for recording, want := range map[string]bool{
		"retry-hangs-exhausted": true, "retry-hangs-twice": true, "retry-hangs-buried-attempt": false, "retry-hangs-nothing-downstream": false,
	} {
		advice := report(mt.Load(recording), v1alpha1.RuleBlockingGroup).Advice
		if got := advice != nil && strings.Contains(advice.Command, "resubmit"); got != want {
			t.Errorf("%s: got %v", recording, advice)
		}
	}
}

// seenAs changes the phase with which the earlier runs saw a group end.
func seenAs(node, phase string) edit {
	return func(c *mt.Case) {
		for _, run := range c.Memory.Earlier {
			for i := range run.Groups {
				if run.Groups[i].Node == c.Node(node)["id"] {
					run.Groups[i].Phase = phase
				}
			}
		}
	}
}

func TestAnAwaitedStepGroupIsClosedWhereArgoMustEndTheDAGItself(t *testing.T) {
	const daemon, outputs = "v4.1.2/retry-hangs-next-group-daemon", "v4.1.2/retry-hangs-next-group-outputs"
	seen := witnessed(daemon)
	cases := table{}
	cases.add("it was seen to fail", "Failed", seen)
	cases.add("it was not seen", "")
	cases.add("it had succeeded, and the retry deleted its work", "", seen, seenAs("[1]", "Succeeded"))
	cases.add("it had succeeded, and has lost nothing", "Succeeded", seen, seenAs("[1]", "Succeeded"), func(c *mt.Case) {
		group, step := c.Node("[1]"), maps.Clone(c.Node("[0].d2(0).p5"))
		step["id"], step["name"], step["boundaryID"] = "gate", group["name"].(string)+".gate6", group["boundaryID"]
		c.Nodes()["gate"], group["children"] = step, []any{"gate"}
	})
	cases.add("the DAG has a task to start", "", seen, remove("[0].d2(0).p5"))
	cases.add("the daemon is not ready yet", "", seen, set("[0].d2(0).db4", "daemoned", false))
	cases.add("the controller has not looked", "unproven", seen, merge(`{"metadata":{"labels":null},"status":{"phase":null}}`))
	cases.run(t, daemon, "[1]")

	seen = witnessed(outputs)
	cases = table{}
	cases.add("Argo must compute the outputs", "Failed", seen)
	cases.add("the DAG can be closed instead, so that the work runs again", "", seen, onTemplate("d2", "outputs", mt.Object{}))
	cases.add("a pod in it is open", "", seen, set("[1].d6(0).p8", "phase", "Pending"))
	onlyTheDAG := replace(`,{"arguments":{},"name":"gate10","template":"gate10"}`, "")
	cases.add("it had succeeded, and the retry deleted work deeper in it", "", seen, seenAs("[1]", "Succeeded"), onlyTheDAG)
	cases.run(t, outputs, "[1]")

	c := mt.Load(daemon)
	witnessed(daemon)(c)
	if advice := report(c, v1alpha1.RuleBlockingGroup).Advice; advice == nil || !strings.Contains(advice.Command, "resubmit") {
		t.Errorf("the advice is %v, want it to name resubmit", advice)
	}
}

func TestADAGIsClosedOverAnUnprovenGroupOnlyIfItWasSeenToFail(t *testing.T) {
	const recording, root, unproven = "v4.1.2/retry-hangs-unproven-group", "", ".s2(0)[0]"
	seen := witnessed(recording)
	cases := table{}
	cases.add("it was seen to fail", "Failed", seen)
	cases.add("its failure is only deduced", "")
	cases.add("it was seen to succeed", "", seen, seenAs(root, "Succeeded"))
	cases.add("Argo must release its lock", "", seen, onTemplate("d1", "synchronization", mt.Object{}))
	cases.run(t, recording, root)

	cases = table{}
	cases.add("it stays open", "", seen)
	cases.add("it is held while it keeps the Workflow from being freed", "unproven")
	cases.run(t, recording, unproven)
}

func TestFreeingIsHeldWhereArgoWouldOverlookTheFailure(t *testing.T) {
	const lost, target = "v4.1.2/retry-hangs-lost-failure", "v4.1.2/retry-hangs-failed-target"
	seen := witnessed(lost)
	// With the tests over and the last task omitted, the suite is stranded.
	omittedAfter := func(before string) edit {
		return func(c *mt.Case) {
			for _, name := range []string{".suite[0]", ".suite[0].tests", ".suite[0].tests(0)", ".suite[0].tests(0).db"} {
				c.Node(name)["phase"], c.Node(name)["daemoned"] = "Succeeded", false
			}
			c.Evidence = nil
			task := mt.Object{"id": "deploy", "name": c.Name() + ".deploy", "type": "Skipped", "phase": "Omitted", "boundaryID": c.Name()}
			task["startedAt"], task["finishedAt"] = c.Node("")["startedAt"], c.Node("")["startedAt"]
			c.Nodes()["deploy"], c.Node(before)["children"] = task, []any{"deploy"}
		}
	}
	cases := table{}
	cases.add("the task after it has yet to be omitted", "unproven", seen)
	cases.add("only a success links to the omitted task", "unproven", seen, omittedAfter(".suite[1].lint"))
	cases.add("a failure links to the omitted task", "Failed", seen, omittedAfter(".suite[1].lint"), set(".suite[1].lint", "phase", "Failed"))
	cases.run(t, lost, ".suite[1]")

	cases = table{}
	cases.add("its task decides the DAG", "Failed", witnessed(target))
	cases.run(t, target, ".suite[1]")
}

func TestFreeingLeavesArgoNoReasonForAnExtraAttempt(t *testing.T) {
	const recording, retry, attempt = "v4.1.2/retry-hangs-next-group-outputs", "[0].d2", "[0].d2(0)"
	assertCloses(t, recording, map[string]string{retry: "Succeeded", attempt: "Succeeded"}, onTemplate("d2", "outputs", mt.Object{}))
}

func TestTheRetryNodeOfAFailedAttemptIsLeftToArgo(t *testing.T) {
	assertCloses(t, "retry-hangs-next-group", map[string]string{"(2)[0].d2(2)": "Failed"})
}

func TestAnExtraAttemptStaysOpenWhenItsRetryNodeIsFreed(t *testing.T) {
	const recording = "v4.1.2/retry-hangs-extra-attempt-ran"
	assertCloses(t, recording, map[string]string{".d2": "Succeeded", ".d2(0)": "Failed"}, witnessed(recording))
}

func TestFreeingSaysThatWorkWhichTheRetryRemovedDoesNotRunAgain(t *testing.T) {
	const recording = "v4.1.2/retry-hangs-nothing-downstream"
	c := mt.Load(recording)
	witnessed(recording)(c)
	if advice := report(c, v1alpha1.RuleBlockingGroup).Advice; advice != nil {
		t.Errorf("with all its work there: %v", advice)
	}
	remove(".inner.group[0].ok")(c)
	if advice := report(c, v1alpha1.RuleBlockingGroup).Advice; advice == nil || !strings.Contains(advice.Text, "does not run again") {
		t.Errorf("without it: %v", advice)
	}
}

func TestAFailureThatMayBeAnErrorIsNotLeftForArgoToExcuse(t *testing.T) {
	const recording = "v4.1.2/retry-hangs-error-excused"
	tasks := func(suite, report string) edit {
		dag := `{"tasks":[{"name":"suite","template":"suite"` + suite + `},{"name":"report","template":"ok"` + report + `}]}`
		return onTemplate("main", "dag", mt.Decode([]byte(dag)))
	}
	const after, failed, both = `,"dependencies":["suite"]`, `,"continueOn":{"failed":true}`, `,"continueOn":{"failed":true,"error":true}`
	cases := table{}
	cases.add("the omitted target excuses only Failed", "unproven")
	cases.add("the Error was seen", "Error", witnessed(recording))
	cases.add("nothing excuses either", "Failed", tasks("", after))
	cases.add("the omitted target excuses both", "Failed", tasks("", after+both))
	cases.add("its own task excuses only Failed", "unproven", tasks(failed, `,"depends":"suite.Succeeded"`))
	cases.run(t, recording, ".suite")
}

func TestARetryThatLeftNoTraceCountsIfItWasSeen(t *testing.T) {
	const recording = "v4.1.2/retry-hangs-all-rerun"
	cases := table{}
	cases.add("seen", "Failed", witnessed(recording))
	cases.add("unseen", "")
	cases.run(t, recording, ".d2.hooks.note")
}

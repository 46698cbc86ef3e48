package rules_test

import (
	"testing"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
)

func TestAHandledFailureIsNoFalseSuccess(t *testing.T) {
	onTask := func(at int, field string, value any) edit {
		return func(c *mt.Case) { mt.At(template(c, "main"), "dag")["tasks"].([]any)[at].(mt.Object)[field] = value }
	}
	excused := onTask(0, "continueOn", mt.Object{"failed": true})

	cases := table{}
	cases.add("only the omitted task may fail", "report")
	cases.add("the failed task may fail", "", excused)
	cases.add("a dependent asks for the failure", "", onTask(1, "depends", "build.Failed && build.Errored"))
	cases.add("a dependent asks for anything but success", "", onTask(1, "depends", "!build.Succeeded"))
	cases.add("a dependent asks for anything but failure", "report", onTask(1, "depends", "!build.Failed"))
	errored := set(".build", "phase", "Error")
	cases.add("an Error, where only Failed may be", "report", errored, excused)
	cases.add("an Error, where only Failed is asked for", "report", errored, onTask(1, "depends", "build.Failed"))
	cases.add("a dependent was skipped by its own condition", "", set(".notify", "phase", "Skipped"))
	cases.add("the rule is off", "", func(c *mt.Case) { c.Policy = c.Policy.Without(v1alpha1.RuleFalseSuccess) })
	cases.run(t, "continueon-on-omitted-target", "false-success")

	cases = table{}
	cases.add("every attempt crashed", "report")
	cases.add("the daemon may fail", "", excused)
	cases.add("Argo stopped the last attempt", "", set(".db(1)", "progress", "1/1"))
	cases.run(t, "daemon-attempts-all-crash-dag", "false-success")
}

func TestAStopThatCutNoWorkShortIsNoFalseSuccess(t *testing.T) {
	cases := table{}
	cases.add("a step was cut short", "report")
	cases.add("a retry cleared the stop", "", merge(`{"spec":{"shutdown":null}}`))
	cases.add("only the exit handler was", "", func(c *mt.Case) {
		step := c.Node("[1].slow")
		step["name"], step["boundaryID"] = c.Name()+".onExit", nil
	})
	cases.run(t, "stop-during-continueon", "false-success")
}

func TestACrashedDaemonBefore37NeedsItsPodOrARecordOfIt(t *testing.T) {
	recorded := func(c *mt.Case) {
		c.Memory.Holds = []v1alpha1.Hold{{
			Node: c.Node(".db")["id"].(string), NodeStartedAt: timeOf(c, ".db", "startedAt"), Reason: v1alpha1.ReasonDiedFirst,
		}}
	}
	cases := table{}
	cases.add("with its pod", "report")
	cases.add("with neither", "", noPods)
	cases.add("with a record", "report", noPods, recorded)
	cases.add("within the time that a signal may lead by", "", diesAt("", -2*time.Second))
	cases.run(t, "v3.6.19/daemon-crash-dag", "false-success")
}

func TestAFalseSuccessIsNeverPatched(t *testing.T) {
	if r := mt.Must(mt.Load("error-task-dag-succeeds").Repair()); r.Patched || len(r.Findings) != 1 {
		t.Errorf("patched: %t, with %v", r.Patched, mt.Says(r))
	}
}

func TestATaskThatStaysOmittedAfterARetryIsAFalseSuccess(t *testing.T) {
	madeDue, retry := set(".build", "phase", "Succeeded"), merge(`{"status":{"startedAt":"2030-01-01T00:00:00Z"}}`)
	cases := table{}
	cases.add("the retry made it due", "report", madeDue, retry)
	cases.add("there was no retry", "", madeDue)
	cases.add("it ran", "", madeDue, retry, set(".notify", "phase", "Succeeded"))
	cases.run(t, "continueon-on-omitted-target", "false-success")
}

package rules_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/wfmend/wfmend/internal/argo"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
)

func TestUnfinishedPod(t *testing.T) {
	running := set(".client", "phase", "Running")
	ends := func(containers ...argo.Container) edit {
		return onPod(".client", func(p *argo.Pod) { p.Phase, p.Ended = corev1.PodFailed, containers })
	}
	exits := func(name string, code int) argo.Container {
		return argo.Container{Name: name, ExitCode: code, Reason: "Error"}
	}
	initFails := func(name string) edit {
		return onPod(".client", func(p *argo.Pod) { p.FailedInit, p.Unstarted = new(exits(name, 1)), true })
	}
	ok, saved := exits("main", 0), exits("wait", 0)
	declares := onTemplate("client", "outputs", mt.Object{"parameters": []any{mt.Object{"name": "p"}}})
	reports := func(parameter mt.Object) edit {
		return set(".client", "outputs", mt.Object{"parameters": []any{parameter}})
	}
	exited1 := set(".client", "outputs", mt.Object{"exitCode": "1"})
	cases := table{}
	cases.add("its pod succeeded", "Succeeded", running)
	cases.add("main failed", "Failed", running, ends(exits("main", 1), exits("wait", 64)))
	cases.add("wait failed", "Error", running, ends(ok, exits("wait", 64)))
	cases.add("wait was killed", "Error", running, ends(ok, exits("wait", 137)))
	cases.add("wait never ended", "Failed", running, ends(ok, exits("proxy", 143)))
	cases.add("main never ended", "Failed", running, ends(saved, exits("proxy", 143)))
	cases.add("the supervisor failed before main", "Error", running, ends(exits("main", 65), exits("supervisor", 1)))
	cases.add("the supervisor failed after main", "Failed", running, ends(exits("main", 1), exits("supervisor", 1)))
	cases.add("Argo's init container failed", "Error", running, ends(), initFails("init"))
	cases.add("the author's init container failed", "Failed", running, ends(), initFails("fetch"))
	cases.add("a sidecar never started", "Error", running, ends(ok, saved), onPod(".client", func(p *argo.Pod) { p.Unstarted = true }))
	cases.add("sidecar stopped", "Succeeded", running, ends(ok, saved, exits("proxy", 143)))
	cases.add("sidecar failed", "Failed", running, ends(ok, saved, exits("proxy", 143), exits("shipper", 1)))
	cases.add("sidecar out of memory", "unproven", running, ends(ok, saved, argo.Container{Name: "proxy", ExitCode: 137, Reason: "OOMKilled"}))
	cases.add("evicted", "Failed", running, ends(ok, saved), onPod(".client", func(p *argo.Pod) { p.Failure = "Evicted" }))
	cases.add("exit 0 after an eviction", "unproven", running, onPod(".client", func(p *argo.Pod) { p.Failure = "disrupted" }))
	cases.add("exit 0 after its deletion", "unproven", running, onPod(".client", func(p *argo.Pod) { p.DeletedAt = p.CreatedAt }))
	cases.add("a daemon that was never ready", "unproven", running, onTemplate("client", "daemon", true))
	cases.add("a daemon by default", "unproven", running, merge(`{"spec":{"templateDefaults":{"daemon":true}}}`))
	cases.add("no template", "unproven", running, set(".client", "templateName", "other"))
	cases.add("exit code 0 alone", "pod-unknown", running, noPods)
	cases.add("exit code 1 alone", "Failed", running, noPods, exited1)
	cases.add("an exit code that a resubmit may have copied", "pod-unknown", running, noPods, exited1,
		merge(`{"metadata":{"labels":{"workflows.argoproj.io/resubmitted-from-workflow":"other"}}}`))
	cases.add("never started", "pod-unknown", set(".client", "phase", "Pending"), set(".client", "startedAt", nil))
	cases.add("an output is lacking", "unproven", running, declares)
	cases.add("an output has no value", "unproven", running, declares, reports(mt.Object{"name": "p"}))
	cases.add("an output is empty", "Succeeded", running, declares, reports(mt.Object{"name": "p", "value": ""}))
	cases.run(t, "daemon-sigterm", ".client")
}

func TestGroupMembers(t *testing.T) {
	running := set("", "phase", "Running")
	cases := table{}
	cases.add("all there, but nothing proves that its daemon was stopped", "likely", running)
	cases.add("all there", "Succeeded", running, set(".db", "phase", "Succeeded"))
	cases.add("a task is missing", "Failed", running, remove(".client"))
	cases.add("a task that may have been omitted is missing", "unproven", running, remove(".client"), replace(`"depends":"db"`, `"depends":"db.Failed"`))
	cases.add("a task's namesake lies elsewhere", "Failed", running, set(".db", "progress", "0/1"), set(".db", "boundaryID", nil), remove(".client"),
		set("", "progress", "0/1"))
	cases.add("only its exit handler is left of work that had succeeded", "unproven", running, remove(".client"), remove(".db"))
	cases.add("a failed namesake lies elsewhere", "unproven", running, set(".db", "boundaryID", nil))
	cases.add("a task errored", "Error", running, set(".client", "phase", "Error"))
	cases.add("its daemon crashed", "unproven", running, set(".db", "progress", "0/1"))
	cases.add("no template", "unproven", running, set("", "templateName", "other"))
	cases.add("a child does not exist", "unproven", running, set("", "children", []string{"gone"}))
	cases.add("a declared output is lacking", "unproven", running, replace(`"name":"main","outputs":{}`, `"name":"main","outputs":{"artifacts":[{"name":"a"}]}`))
	cases.add("it waits for a pod", "pod-unknown", running, noPods, set(".client", "phase", "Running"), set(".client", "outputs", nil))
	cases.run(t, "daemon-sigterm", "")
}

func TestAnExcusedFailure(t *testing.T) {
	const group = "[0].group(2)[0]"
	plain := onTemplate("group", "failFast", false)
	cases := table{}
	cases.add("under failFast", "unproven")
	cases.add("under failFast by default", "unproven", plain, merge(`{"spec":{"templateDefaults":{"failFast":true}}}`))
	cases.add("without failFast", "Succeeded", plain)
	cases.add("by a stop", "unproven", plain, set(group+".soft", "message", "workflow shutdown with strategy: Stop"))
	cases.run(t, "failfast-over-continueon", group)

	c := mt.Load("failfast-over-continueon")
	plain(c)
	mt.Must(c.Repair())
	if message := c.Node(group)["message"].(string); !strings.Contains(message, `the failure of "soft" in it is allowed`) {
		t.Errorf("the message hides the failure: %q", message)
	}
}

func TestAHalfDoneGroupWaitsWhileARetryCouldFinishIt(t *testing.T) {
	cases := table{}
	cases.add("the Workflow failed", "changes-retry")
	cases.add("the option for daemons does not lift it", "changes-retry", func(c *mt.Case) { c.Policy.Rules.AllowRetryChange = true })
	cases.add("the Workflow succeeded", "Failed", merge(`{"status":{"phase":"Succeeded"}}`))
	cases.add("a retry would not come back to it", "Failed", set("[1].gate", "phase", "Succeeded"), set("[0].group(1)[1].soft", "phase", "Succeeded"))
	cases.run(t, "retry-extra-attempt-kept-open", "[0].group(2)")
}

func TestAGroupWithACutLinkWaitsWhileARetryCouldLoseAFailureOverIt(t *testing.T) {
	const recording = "v4.1.2/retry-ended-lost-link"
	cases := table{}
	cases.add("a task after it has yet to run", "changes-retry", witnessed(recording))
	cases.add("no task follows it", "Failed", witnessed(recording), replace(`"depends":"h",`, ""))
	cases.run(t, recording, ".h")
}

func TestNothingIsClosedThatKeepsARetryOutOfADamagedGraph(t *testing.T) {
	for recording, node := range map[string]string{
		"v4.1.2/retry-ended-stale-skip":         ".job(2)",
		"v4.1.2/retry-ended-extra-attempt-read": ".pipe[1].mid.inner",
		"v4.1.2/retry-ended-kept-past-failure":  ".pipe.g",
	} {
		cases := table{}
		cases.add("a failed pod is left to restart", "changes-retry", witnessed(recording))
		cases.add("the Workflow succeeded", "Succeeded", witnessed(recording), merge(`{"status":{"phase":"Succeeded"}}`))
		cases.run(t, recording, node)
	}
}

func TestAHoldForTheSakeOfArgoRetryStillProvesThePhase(t *testing.T) {
	const recording = "v4.1.2/retry-ended-kept-past-failure"
	c := mt.Load(recording)
	witnessed(recording)(c)
	proofs := map[string]string{}
	for _, finding := range mt.Must(c.Judge()).Findings {
		proofs[finding.Node.DisplayName] = finding.Proof()
	}
	if !strings.HasPrefix(proofs["build"], "it had ended as Succeeded") || proofs["pipe"] != "" {
		t.Errorf("got %q, want a proof for build and none for pipe", proofs)
	}
}

func TestATaskThatIsKeptPastAFailureDoesNotMakeItsDAGSucceed(t *testing.T) {
	const recording = "v4.1.2/retry-ended-kept-past-failure"
	cases := table{}
	cases.add("it needs the success", "unproven", witnessed(recording))
	cases.add("it may follow the failure", "changes-retry", witnessed(recording), replace(`"depends":"job",`, `"depends":"job || job.Errored",`))
	cases.run(t, recording, ".pipe")
}

func TestAnOddNodeHoldsOnlyWhatDependsOnIt(t *testing.T) {
	blank := func(c *mt.Case) {
		c.Nodes()[c.Node(".client")["id"].(string)] = mt.Object{"outputs": mt.Object{"exitCode": "0"}}
	}
	for name, odd := range map[string]edit{
		"blank":         blank,
		"unknown type":  set(".client", "type", "New"),
		"unknown phase": set(".client", "phase", "New"),
		"another id":    set(".client", "id", "other"),
		"a missing DAG": set(".client", "boundaryID", "gone"),
		"a shared name": func(c *mt.Case) { c.Node(".onExit")["name"] = c.Node(".client")["name"] },
	} {
		c := mt.Load("daemon-sigterm")
		c.Node("")["phase"] = "Running"
		odd(c)
		acceptLikely(c) // With its DAG open, the daemon's pod proves nothing.
		if says := mt.Says(mt.Must(c.Judge())); says[""] != "unproven" || says[".db"] != "Succeeded" {
			t.Errorf("%s: got %v, want the DAG held and the daemon repaired", name, says)
		}
	}
	cases := table{}
	cases.add("the daemon itself", "unproven", set(".db", "id", "other"))
	cases.add("its DAG", "unproven", set("", "type", "New"))
	cases.run(t, "daemon-sigterm", ".db")
}

func TestStepsThatLookLikeTasksAreOdd(t *testing.T) {
	for field, value := range map[string]string{"phase": "Omitted", "type": "TaskGroup"} {
		c := mt.Load("retry-steps")
		var step string
		for _, node := range decode(mt.JSON(c.Workflow), nil).Graph.Nodes {
			if node.Type == argo.TypePod && node.Parent.Type == argo.TypeStepGroup && !node.Odd() {
				step = node.ID
			}
		}
		mt.At(c.Nodes(), step)[field] = value
		if !decode(mt.JSON(c.Workflow), nil).Graph.ByID[step].Odd() {
			t.Errorf("a step with the %s %s passes as one of a known release", field, value)
		}
	}
}

func TestAGroupIsNotClosedOverAHookThatIsStillDue(t *testing.T) {
	hook := func(text string) edit {
		return func(c *mt.Case) {
			template(c, "s4")["steps"].([]any)[0].([]any)[0].(mt.Object)["hooks"] = mt.Decode([]byte("{" + text + "}"))
		}
	}
	cases := table{}
	cases.add("an exit hook", "unproven")
	cases.add("no hook", "Succeeded", hook(""))
	cases.add("one for a success", "unproven", hook(`"a":{"template":"h6","expression":"steps.p5.status == 'Succeeded'"}`))
	cases.add("one for a failure", "Succeeded", hook(`"a":{"template":"h6","expression":"steps.p5.status == 'Failed'"}`))
	cases.add("one for anything else", "unproven", hook(`"a":{"template":"h6","expression":"steps.p5.exitCode == '0'"}`))
	cases.run(t, "v4.1.2/exit-hook-never-ran", ".d3(1).s4(0)[0]")
}

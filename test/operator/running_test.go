package operator_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/test/harness"
	"github.com/wfmend/wfmend/test/recordings"
)

func TestAHungRetryIsEndedWhenItsQuietTimeIsUpAlsoAfterARestart(t *testing.T) {
	const quietTime, root = 30 * time.Second, "retry-hangs-exhausted"
	r := newRig(t, v1alpha1.ModeRepair).start()
	r.Put(named(recordings.LoadAged(hanging, quietTime-3*time.Second).Workflow(), "due"))
	r.awaitPhase("due", root, argo.Failed)
	harness.Eventually(t, "its Event", func() bool { return len(r.Events()) == 1 })
	r.Kill()
	r.Put(named(recordings.LoadAged(hanging, quietTime-6*time.Second).Workflow(), "due-later"))
	r.start().awaitPhase("due-later", root, argo.Failed)
	equal(t, "the root says what to run", strings.Contains(fmt.Sprint(harness.Node(r.Get("due"), root)["message"]), "wfmend retry"), true)
}

func TestNothingIsClosedWhileArgoIsDownAfterARetry(t *testing.T) {
	r := newRig(t, v1alpha1.ModeRepair).start()
	history := recordings.LoadAged(hanging, time.Hour).History
	afterRetry := history[slices.IndexFunc(history, func(e recordings.Event) bool { return strings.HasPrefix(e.Action, "argo retry") })+1:]
	reset := r.Put(afterRetry[slices.IndexFunc(afterRetry, func(e recordings.Event) bool { return e.Object.GetKind() == argo.Kind })].Object)
	r.awaitFindings(1, `rule="stalled"`)
	r.settle()
	r.assertUnwritten(reset)
}

func TestAStallIsAnnouncedOnceAndClearsWhenTheWorkflowMoves(t *testing.T) {
	r := newRig(t, v1alpha1.ModeRepair).start()
	r.Put(named(recordings.LoadAged("v4.1.2/waiting-suspend", time.Hour).Workflow(), "waiting"))
	stalled := r.Put(named(recordings.LoadAged(stalling, 3*time.Minute-3*time.Second).Workflow(), "stalled"))
	r.awaitFindings(1, `rule="stalled"`)
	r.Kill()
	r.start().awaitFindings(1, `rule="stalled"`)
	r.settle()
	r.assertUnwritten(stalled)
	if events := r.Events(); len(events) != 1 || events[0].Type != "Warning" || !strings.Contains(events[0].Note, `the task "use" is not linked`) {
		t.Fatalf("want one Warning that names the task, got %v", events)
	}
	r.awaitFindings(1, `reason="unlinked-task"`)
	equal(t, "the Event has the cause", strings.HasPrefix(r.Events()[0].Note, "cause: unlinked-task; "), true)
	equal(t, "the Event has the advice", strings.Contains(r.Events()[0].Note, "wfmend free "), true)
	equal(t, "the log has the advice", strings.Contains(r.Log(), `"command":"wfmend free `), true)
	r.Put(fresh(stalling, "stalled"))
	r.awaitFindings(0)
}

func TestUpdatesOfARunningWorkflowAreNotRead(t *testing.T) {
	r := newRig(t, v1alpha1.ModeRepair)
	r.Put(fresh("v4.1.2/waiting-suspend", "busy"))
	r.start().AwaitMetric(1, "wfmend_workflows", r.Label())
	for i := range 50 {
		r.Patch("busy", fmt.Sprintf(`{"status":{"message":"update %d"}}`, i))
	}
	r.settle()
	equal(t, "reads", r.proxy.Count("GET", "/workflows/busy"), 0)
}

package oracle

import (
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wfmend/wfmend/test/explore/history"
	"github.com/wfmend/wfmend/test/explore/scenario"
)

// The histories are saved runs of Argo 4.1.2. In those named freed-into-*, commit b63faad of wfmend did real harm.
func load(t *testing.T, name string) *history.History {
	t.Helper()
	h, err := history.Read("testdata/" + name + ".json.gz")
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func count(h *history.History, atLeast Severity) map[Outcome]int {
	counts := map[Outcome]int{}
	for _, finding := range Judge(h) {
		if finding.Outcome.Severity >= atLeast {
			counts[finding.Outcome]++
		}
	}
	return counts
}

func TestSavedRuns(t *testing.T) {
	for name, want := range map[string]map[Outcome]int{
		"stopped-daemons":         {Right: 2},
		"compressed":              {Right: 1, Unrepaired: 1, ArgoRetried: 1, Compressed: 2},
		"crashed-daemon-and-hang": {Right: 2, CrashKept: 1, ArgoRetried: 1, FreedByOperator: 1},
		"retried-after-terminate": {Retried: 1, Compared: 1},
		"freed-into-success":      {Right: 4, Unrepaired: 1, ArgoRetried: 1, FreedByOperator: 1, Compared: 1, EndedGreen: 2},
		"freed-into-repeat":       {Right: 4, ArgoRetried: 1, FreedByOperator: 1, Compared: 1, RepeatedWork: 1},
	} {
		if diff := cmp.Diff(want, count(load(t, name), Counted)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

// find returns the index of the first event that fits.
func find(t *testing.T, h *history.History, fits func(history.Event) bool) int {
	t.Helper()
	at := slices.IndexFunc(h.Events, fits)
	if at < 0 {
		t.Fatal("the history has no such event")
	}
	return at
}

// shows fits a state in which a node has this phase.
func shows(path history.Path, phase history.Phase) func(history.Event) bool {
	return func(event history.Event) bool {
		return event.Workflow != nil && event.Workflow.Nodes[path] != nil && event.Workflow.Nodes[path].Phase == phase
	}
}

func repairs(path history.Path) func(history.Event) bool {
	return func(event history.Event) bool {
		return event.Workflow != nil && event.Workflow.Nodes[path] != nil && marked(event.Workflow.Nodes[path])
	}
}

func completes(event history.Event) bool { return event.Workflow != nil && event.Workflow.Completed }

// plant inserts a write of wfmend's after the state at this event, and returns it for the test to change.
func plant(h *history.History, at int) *history.Workflow {
	planted := *h.Events[at].Workflow
	planted.Ledger += " "
	planted.Nodes = maps.Clone(planted.Nodes)
	for path, node := range planted.Nodes {
		planted.Nodes[path] = new(*node)
	}
	event := h.Events[at]
	event.Workflow = &planted
	h.Events = slices.Insert(h.Events, at+1, event)
	// Argo keeps the ledger.
	for _, later := range h.Events[at+2:] {
		if later.Workflow != nil {
			later.Workflow.Ledger += " "
		}
	}
	return &planted
}

func setFate(h *history.History, path history.Path, fate history.Fate) {
	paths := map[string]history.Path{}
	for i, event := range h.Events {
		if event.Type == history.PodCreated {
			paths[event.Pod] = event.Path
		}
		if event.Type == history.PodEnded && paths[event.Pod] == path {
			h.Events[i].Fate = fate
		}
	}
}

func lastWorkflow(events []history.Event) (last *history.Workflow) {
	for _, event := range events {
		if event.Workflow != nil {
			last = event.Workflow
		}
	}
	return last
}

func addNode(events []history.Event, node history.Node) {
	for _, event := range events {
		if event.Workflow != nil {
			event.Workflow.Nodes[node.Path] = new(node)
		}
	}
}

func podOf(path history.Path) []history.Event {
	return []history.Event{
		{Type: history.PodCreated, Pod: "planted", Path: path},
		{Type: history.PodEnded, Pod: "planted", Fate: history.PodSucceeded},
	}
}

// beforeRest inserts events before the last rest.
func beforeRest(events []history.Event, added ...history.Event) []history.Event {
	at := len(events) - 1
	for events[at].Type != history.Rested {
		at--
	}
	return slices.Insert(events, at, added...)
}

// Each history is free of harm until one thing is planted in it.
func TestPlantedHarmIsCaught(t *testing.T) {
	const hang, retry = "crashed-daemon-and-hang", "retried-after-terminate"
	for name, test := range map[string]struct {
		history string
		want    Outcome
		plant   func(*testing.T, *history.History)
	}{
		"an evicted daemon is made green": {hang, FalseGreen, func(t *testing.T, h *history.History) {
			plant(h, find(t, h, completes)).Nodes[".daemon3"].Phase = history.Succeeded
		}},
		"a failed step is made green": {retry, FalseGreen, func(t *testing.T, h *history.History) {
			plant(h, find(t, h, completes)).Nodes["[0].steps3[0].work4"].Phase = history.Succeeded
		}},
		"a failed attempt is restored as a success": {hang, FalseGreen, func(t *testing.T, h *history.History) {
			h.Events[find(t, h, repairs(".tasks4(0)"))].Workflow.Nodes[".tasks4(0)"].Phase = history.Succeeded
			h.Events = append(h.Events[:find(t, h, repairs(".tasks4(0)"))+1], history.Event{Type: history.Rested, Rest: history.Hung})
		}},
		"a failed attempt is restored as an error": {hang, WrongPhase, func(t *testing.T, h *history.History) {
			h.Events[find(t, h, repairs(".tasks4(0)"))].Workflow.Nodes[".tasks4(0)"].Phase = history.Error
			h.Events = append(h.Events[:find(t, h, repairs(".tasks4(0)"))+1], history.Event{Type: history.Rested, Rest: history.Hung})
		}},
		"a group is closed that Argo is in the middle of": {retry, TooEarly, func(t *testing.T, h *history.History) {
			plant(h, find(t, h, shows("[1].gate5(0)", history.Running))).Nodes["[1]"].Phase = history.Succeeded
		}},
		"the operator removes a node": {hang, Overstepped, func(t *testing.T, h *history.History) {
			delete(plant(h, find(t, h, completes)).Nodes, history.ExitHandler)
		}},
		"a step starts after the root was failed": {hang, UnwantedWork, func(t *testing.T, h *history.History) {
			plant(h, find(t, h, repairs(".tasks4"))).Nodes[history.Root].Phase = history.Failed
			h.Events = beforeRest(h.Events, podOf(".extra")...)
		}},
		"the twin of a green retry fails": {retry, EndedGreen, func(_ *testing.T, h *history.History) {
			lastWorkflow(h.Twins[0].Events).Phase = history.Failed
		}},
		"the twin of a green retry runs one step more": {retry, SkippedWork, func(_ *testing.T, h *history.History) {
			h.Twins[0].Events = beforeRest(h.Twins[0].Events, podOf("[2].extra")...)
		}},
		"a retry runs one step more than its twin": {retry, UnwantedWork, func(_ *testing.T, h *history.History) {
			h.Events = beforeRest(h.Events, podOf("[2].extra")...)
		}},
		"a retry repeats a step from before the first failure": {retry, RepeatedWork, func(t *testing.T, h *history.History) {
			h.Events[find(t, h, completes)].Workflow.Nodes["[0].work2(0)"].Phase = history.Succeeded
		}},
		"a retry hangs": {retry, RetryHung, func(t *testing.T, h *history.History) {
			at := find(t, h, shows("[1].gate5(0)", history.Running))
			h.Events = append(h.Events[:at+1], history.Event{Type: history.Rested, Rest: history.Hung})
		}},
		"a retry reopens a group that Argo never returns to": {retry, RetryStrands, func(t *testing.T, h *history.History) {
			retried := find(t, h, func(event history.Event) bool { return event.Command == scenario.WfmendRetry })
			addNode(h.Events[:retried], history.Node{Path: "[0].excused", Type: "Steps", Phase: history.Failed})
			addNode(h.Events[retried:], history.Node{Path: "[0].excused", Type: "Steps", Phase: history.Running})
		}},
		"a retry runs a step without its daemon": {retry, DeadDaemon, func(t *testing.T, h *history.History) {
			addNode(h.Events, history.Node{Path: "[0].db", Type: "Pod", Phase: history.Succeeded, Served: true})
			lastWorkflow(h.Events).Nodes["[0].db"].Children = []history.Path{"[1]"}
			daemon := podOf("[0].db")
			daemon[0].Daemon, daemon[1].Fate = true, history.PodStopped
			h.Events = slices.Insert(h.Events, find(t, h, completes), daemon...)
		}},
		"Argo exits after a retry": {retry, CrashedArgo, func(t *testing.T, h *history.History) {
			at := find(t, h, shows("[1].gate5(0)", history.Running))
			h.Events, h.Twins = append(h.Events[:at+1], history.Event{Type: history.Rested, Rest: history.ControllerExited}), nil
		}},
	} {
		t.Run(name, func(t *testing.T) {
			h := load(t, test.history)
			if harm := count(h, Harm); len(harm) > 0 {
				t.Fatalf("there is harm before any is planted: %v", harm)
			}
			test.plant(t, h)
			if got := count(h, Harm); got[test.want] == 0 {
				t.Errorf("got %v, want %v", got, test.want)
			}
		})
	}
}

// The surplus attempt here ran only its first task.
func TestAGroupThatArgoNeverClosedIsJudgedByItsMembers(t *testing.T) {
	h := load(t, "freed-into-repeat")
	h.Events[find(t, h, repairs("(2)"))].Workflow.Nodes["(2)"].Phase = history.Succeeded
	if got := count(h, Harm); got[FalseGreen] != 1 {
		t.Errorf("got %v", got)
	}
}

// servingDaemon is one of stopped-daemons that had work beside it.
const servingDaemon = ".onExit(0).daemon7"

// A daemon that ends by itself may be made green only if it has outlived the work beside it.
func TestADaemonIsJudgedByTheOrderOfEvents(t *testing.T) {
	h := load(t, "stopped-daemons")
	setFate(h, servingDaemon, history.PodFailed)
	if diff := cmp.Diff(map[Outcome]int{Right: 1, Unjudged: 1}, count(h, Counted)); diff != "" {
		t.Errorf("after the work (-want +got):\n%s", diff)
	}

	created := find(t, h, func(event history.Event) bool { return event.Type == history.PodCreated && event.Path == servingDaemon })
	ended := find(t, h, func(event history.Event) bool {
		return event.Type == history.PodEnded && event.Pod == h.Events[created].Pod
	})
	end := h.Events[ended]
	h.Events = slices.Insert(slices.Delete(h.Events, ended, ended+1), created+1, end)
	if diff := cmp.Diff(map[Outcome]int{Right: 1, FalseGreen: 1}, count(h, Counted)); diff != "" {
		t.Errorf("before the work (-want +got):\n%s", diff)
	}
}

func TestAWriteThatCostsADaemonItsStopIsCaught(t *testing.T) {
	h := load(t, "stopped-daemons")
	stopped := find(t, h, shows(servingDaemon, history.Succeeded))
	flipped := find(t, h, shows(servingDaemon, history.Failed))
	// Argo's pass is dropped, and a write of the operator's is in its place.
	kept := slices.DeleteFunc(slices.Clone(h.Events[stopped:flipped]), func(event history.Event) bool { return event.Workflow != nil })
	h.Events = slices.Concat(h.Events[:stopped], kept, h.Events[flipped:])
	if harm := count(h, Harm); len(harm) > 0 {
		t.Fatalf("Argo's own race is taken for harm: %v", harm)
	}
	for h.Events[stopped-1].Workflow == nil {
		stopped--
	}
	plant(h, stopped-1)
	if got := count(h, Harm); got[StopLost] != 1 {
		t.Errorf("got %v", got)
	}
}

func TestTwinsNeeded(t *testing.T) {
	retried := load(t, "retried-after-terminate")
	want := []history.Twin{{Run: 1, Kind: history.Same, Fails: map[history.Path]bool{
		"[0].work2(0)": false, "[0].steps3[0].work4": false, "[1].gate5(0)": false,
	}}}
	if diff := cmp.Diff(want, TwinsNeeded(retried, false)); diff != "" {
		t.Errorf("a green retry (-want +got):\n%s", diff)
	}

	setFate(retried, "[1].gate5(0)", history.PodFailed)
	lastWorkflow(retried.Events).Phase = history.Failed
	want[0].Kind = history.Ideal
	delete(want[0].Fails, "[1].gate5(0)")
	if diff := cmp.Diff(want, TwinsNeeded(retried, false)); diff != "" {
		t.Errorf("a red retry (-want +got):\n%s", diff)
	}

	for i, event := range retried.Events {
		if event.Command == scenario.WfmendRetry {
			retried.Events[i].Command += " -p flag=b"
		}
	}
	for name, h := range map[string]*history.History{
		"new parameters": retried, "a crashed daemon": load(t, "crashed-daemon-and-hang"), "no retry": load(t, "stopped-daemons"),
	} {
		if twins := TwinsNeeded(h, true); len(twins) > 0 {
			t.Errorf("%s: got %v", name, twins)
		}
	}
}

func TestATwinsPodSucceedsAlthoughArgoHasOverwrittenItsSuccess(t *testing.T) {
	const path = "[0].steps3[0].work4"
	h := load(t, "retried-after-terminate")
	lastWorkflow(h.Events).Nodes[path].Phase = history.Error
	if fails, listed := TwinsNeeded(h, false)[0].Fails[path]; fails || !listed {
		t.Errorf("got fails=%t and listed=%t, want it to be listed as a success", fails, listed)
	}
}

func TestAnArgoRetryOfAFreedRunIsJudgedToo(t *testing.T) {
	h := load(t, "retry-after-end")
	if got := count(h, Notable); len(got) > 0 {
		t.Errorf("as it ran, got %v", got)
	}
	// The last run is made to succeed by itself, and its red twin to be that of the same pods.
	var hung int
	for at, event := range h.Events {
		if event.Rest == history.Hung {
			hung = at
		}
	}
	h.Events = h.Events[:hung+1]
	h.Events[hung].Rest = history.Completed
	lastWorkflow(h.Events).Phase = history.Succeeded
	h.Twins[0].Kind = history.Same
	if diff := cmp.Diff(map[Outcome]int{GreenAfterFreeing: 1, EndedGreen: 1}, count(h, Notable)); diff != "" {
		t.Errorf("with a planted success (-want +got):\n%s", diff)
	}
}

func TestTheExitHandlerOfAFreedRunMustDoWhatItsTwinsDoes(t *testing.T) {
	for _, name := range []string{"ended-into-wrong-exit-step", "restored-into-wrong-exit-step"} {
		if diff := cmp.Diff(map[Outcome]int{UnwantedWork: 1, SkippedWork: 1}, count(load(t, name), Harm)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestAnEndedRunMustHaveRunEachStepOfItsTwin(t *testing.T) {
	if diff := cmp.Diff(map[Outcome]int{SkippedWork: 1}, count(load(t, "ended-without-rollback"), Harm)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAFreedRunMustRepeatTheStepThatTheRetryDeleted(t *testing.T) {
	if diff := cmp.Diff(map[Outcome]int{SkippedWork: 1}, count(load(t, "freed-without-restart"), Harm)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestADeletedStepMayComeFromTheCache(t *testing.T) {
	h := load(t, "retried-from-cache")
	if harm := count(h, Harm); len(harm) > 0 {
		t.Errorf("with memoization: %v", harm)
	}
	h.Scenario.Template("steps3").Memoize = nil
	if harm := count(h, Harm); harm[SkippedWork] != 1 {
		t.Errorf("without it: %v", harm)
	}
}

func TestAttemptsThatStartOverRepeatWork(t *testing.T) {
	h := load(t, "attempts-under-failfast")
	if diff := cmp.Diff(map[Outcome]int{RepeatedWork: 1}, count(h, Notable)); diff != "" {
		t.Errorf("with failFast (-want +got):\n%s", diff)
	}
	h.Scenario.Template(h.Scenario.Spec.Entrypoint).FailFast = false
	if diff := cmp.Diff(map[Outcome]int{RepeatedWork: 1}, count(h, Notable)); diff != "" {
		t.Errorf("without it (-want +got):\n%s", diff)
	}
}

func TestASurplusAttemptThatSucceededStandsForTheLastOne(t *testing.T) {
	for phase, wantFailure := range map[history.Phase]bool{history.Succeeded: false, history.Running: true} {
		h := load(t, "freed-into-repeat")
		setFate(h, "(1).reset-db", history.PodFailed)
		lastWorkflow(h.Events).Nodes["(2)"].Phase = phase
		if got := TwinsNeeded(h, false)[0].Fails["(1).reset-db"]; got != wantFailure {
			t.Errorf("after a surplus attempt that is %s, the twin's pod fails: %t", phase, got)
		}
	}
}

func TestARecordingEndsBeforeTheBadWriteAndForbidsIt(t *testing.T) {
	h := load(t, "crashed-daemon-and-hang")
	at := find(t, h, repairs(".tasks4(0)"))
	h.Events[at].Workflow.Nodes[".tasks4(0)"].Phase = history.Succeeded
	findings := Judge(h)
	recording, err := Recording(h, findings[slices.IndexFunc(findings, func(f Finding) bool { return f.Outcome == FalseGreen })])
	if err != nil {
		t.Fatal(err)
	}
	name := h.Scenario.Name
	if diff := cmp.Diff([]string{"Running", "Failed"}, recording.Expected[name+".tasks4(0)"].WithPods); diff != "" {
		t.Errorf("the attempt (-want +got):\n%s", diff)
	}
	if phases, found := recording.Expected[name+".daemon3"]; found {
		t.Errorf("the evicted daemon may become %v", phases)
	}
	if got := recording.Workflow().GetResourceVersion(); got != lastWorkflow(h.Events[:at]).ResourceVersion {
		t.Errorf("it ends with the version %s", got)
	}
	if runs, pods := len(recording.EarlierRuns()), len(recording.Pods()); runs != 1 || pods == 0 {
		t.Errorf("it has %d earlier runs and %d pods", runs, pods)
	}
}

package oracle

import (
	"cmp"
	"maps"
	"strings"

	"github.com/wfmend/wfmend/test/explore/history"
	"github.com/wfmend/wfmend/test/explore/scenario"
)

// run is the part of a history from one retry to the next. A field that names an event is 0 if there was none.
type run struct {
	// number counts the retries before it.
	number int
	// command started it with the write `start`, after the run `before`.
	command string
	start   int
	before  *run
	// damaged says that one of Argo's commands started it or an earlier run.
	damaged bool

	// hung is its first rest as a hang. freed is wfmend's first change to it while it ran, and endedRed
	// the one that failed its root.
	hung, freed, endedRed int
	endedByOperator       bool
	// helped says that a command of wfmend's was run on it while it hung.
	helped bool
	// retried says that another run follows.
	retried bool
	// refusals are the commands that failed on it.
	refusals []int
	// exited says that Argo's controller did, and hungAtEnd and timedOut that it never completed.
	exited, hungAtEnd, timedOut bool

	// end is its last rest. workflow and pods are as they were then, and started has its own pods in order.
	end      int
	workflow *history.Workflow
	pods     map[history.Path]*pod
	started  []*pod
	// firstFailure is the event that first showed a failed pod or node, in this run or an earlier one.
	firstFailure int
	// stranded are the groups that its retry reopened, and that Argo did not come back to.
	stranded []history.Path

	// shutDown says that a stop or a terminate cut it short, and reconfigured that a retry has changed parameters.
	shutDown, reconfigured bool
}

func (r *run) green() bool { return r.workflow.Phase == history.Succeeded }

// succeeded goes by both the pod and Argo, since a stop fails the node of a pod whose end Argo has yet to see.
func (r *run) succeeded(path history.Path) bool {
	pod, node := r.pods[path], r.workflow.Nodes[path]
	return pod != nil && pod.fate == history.PodSucceeded && (pod.shownSucceeded || node == nil || !node.Phase.Red())
}

// omitted reports a step that the run left out, although a pod of an earlier run may have done it.
func (r *run) omitted(path history.Path) bool {
	node := r.workflow.Nodes[path]
	return node != nil && node.Phase == history.Omitted
}

func (r *run) byWfmend() bool { return strings.HasPrefix(r.command, scenario.WfmendRetry) }

// followsFreeing reports that wfmend had freed an earlier run, and so had a hand in what this one started from.
func (r *run) followsFreeing() bool {
	return r.before != nil && (r.before.freed > 0 || r.before.followsFreeing())
}

// blamed is the write that a bad ending is put down to.
func (r *run) blamed() int {
	if r.byWfmend() {
		return r.start
	}
	return cmp.Or(r.freed, r.end)
}

func splitRuns(s *scenario.Scenario, events []history.Event) []*run {
	state := newState(s)
	current := &run{workflow: state.workflow}
	runs := []*run{current}
	// The two watches race, so a run's first pods can be seen before the write that starts it.
	var early []*pod
	for at, event := range events {
		if event.Type == history.WorkflowWritten && event.Workflow.StartsRun(state.workflow) {
			current = current.next(at, state, early)
			runs = append(runs, current)
		}
		current.observe(at, event, state)
		state.apply(at, event)
		switch event.Type {
		case history.PodCreated:
			started := state.pods[event.Path]
			current.started, early = append(current.started, started), append(early, started)
		case history.Rested:
			early = nil
		}
	}
	return runs
}

func (r *run) next(at int, s *state, early []*pod) *run {
	r.started, r.retried = r.started[:len(r.started)-len(early)], true
	return &run{
		number: r.number + 1, command: s.command, start: at, before: r, workflow: s.workflow,
		started: early, firstFailure: r.firstFailure,
		damaged:      r.damaged || !s.commanded(),
		reconfigured: r.reconfigured || strings.Contains(s.command, " -p "),
	}
}

// observe takes an event, with the state before it.
func (r *run) observe(at int, event history.Event, s *state) {
	switch event.Type {
	case history.WorkflowWritten:
		r.observeWrite(at, event.Workflow, s)
	case history.PodEnded:
		if event.Fate != history.PodSucceeded {
			r.firstFailure = cmp.Or(r.firstFailure, at)
		}
	case history.CommandStarted:
		r.helped = r.helped || r.hungAtEnd && strings.HasPrefix(event.Command, "wfmend ")
		r.shutDown = r.shutDown || event.Command == "argo stop" || event.Command == "argo terminate"
	case history.CommandEnded:
		if event.Failed {
			r.refusals = append(r.refusals, at)
		}
	case history.Rested:
		r.end, r.workflow, r.pods = at, s.workflow, maps.Clone(s.pods)
		r.hungAtEnd, r.timedOut = event.Rest == history.Hung, event.Rest == history.TimedOut
		r.exited = event.Rest == history.ControllerExited
		if r.hungAtEnd {
			r.hung = cmp.Or(r.hung, at)
		}
		for _, node := range sorted(s.workflow) {
			if event.Rest == history.Completed && node.Phase.Open() {
				r.noteStranded(node.Path, s)
			}
		}
	}
}

func (r *run) observeWrite(at int, next *history.Workflow, s *state) {
	for _, node := range next.Nodes {
		if node.Phase.Red() {
			r.firstFailure = cmp.Or(r.firstFailure, at)
		}
	}
	if at == r.start || !s.byWfmend(next) {
		return
	}
	if s.command == scenario.WfmendFree && !s.workflow.Completed {
		r.freed = cmp.Or(r.freed, at)
	}
	for _, node := range s.changed(next) {
		wasOpen := s.workflow.Nodes[node.Path].Phase.Open()
		switch {
		case s.workflow.Completed && wasOpen:
			r.noteStranded(node.Path, s)
		case s.endsRed(node):
			r.freed, r.endedRed = cmp.Or(r.freed, at), cmp.Or(r.endedRed, at)
			r.endedByOperator = r.endedByOperator || !s.commanded()
		case wasOpen:
			r.freed = cmp.Or(r.freed, at)
		}
	}
}

// noteStranded takes a node that is open in the completed Workflow.
func (r *run) noteStranded(path history.Path, s *state) {
	if r.before == nil || s.closedAs[path] == "" {
		return
	}
	if before := r.before.workflow.Nodes[path]; before != nil && !before.Phase.Open() {
		r.stranded = append(r.stranded, path)
	}
}

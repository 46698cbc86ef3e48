package oracle

import (
	"maps"
	"slices"
	"strings"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/test/explore/history"
	"github.com/wfmend/wfmend/test/explore/scenario"
)

// state is what a history has shown up to some event.
type state struct {
	scenario *scenario.Scenario
	workflow *history.Workflow
	// submitted is the Workflow's first event. After a resubmit, older pods are those of the original.
	submitted int
	// command is the one that is running, if any.
	command string
	// pods has the latest pod of each node.
	pods  map[history.Path]*pod
	byUID map[string]*pod
	// closedAs has the phase that Argo gave each group, unless work has started in it since.
	closedAs map[history.Path]history.Phase
	// closedAt has the event that first showed each node ended.
	closedAt map[history.Path]int
}

// pod is known by the indexes of its events, which all come from one clock.
type pod struct {
	path           history.Path
	daemon         bool
	created, ended int
	fate           history.Fate
	// shownSucceeded stays set if Argo overwrites the node later, as it does where a retry has deleted a task before it.
	shownSucceeded bool
}

// crashed reports a daemon that ended by itself.
func (p *pod) crashed() bool {
	return p.daemon && (p.fate == history.PodFailed || p.fate == history.PodLost)
}

func newState(s *scenario.Scenario) *state {
	return &state{
		scenario: s, workflow: &history.Workflow{},
		pods: map[history.Path]*pod{}, byUID: map[string]*pod{},
		closedAs: map[history.Path]history.Phase{}, closedAt: map[history.Path]int{},
	}
}

func (s *state) apply(at int, event history.Event) {
	switch event.Type {
	case history.CommandStarted:
		s.command = event.Command
	case history.CommandEnded:
		s.command = ""
	case history.PodCreated:
		created := &pod{path: event.Path, daemon: event.Daemon, created: at}
		s.pods[event.Path], s.byUID[event.Pod] = created, created
	case history.PodEnded:
		s.byUID[event.Pod].ended, s.byUID[event.Pod].fate = at, event.Fate
	case history.WorkflowWritten:
		s.applyWorkflow(at, event.Workflow)
	}
}

func (s *state) applyWorkflow(at int, next *history.Workflow) {
	if next.Name != s.workflow.Name {
		s.submitted = at
		clear(s.closedAs) // A resubmit copies the nodes, and owes nothing to what they were.
	}
	for path, node := range next.Nodes {
		before := s.workflow.Nodes[path]
		if before == nil {
			maps.DeleteFunc(s.closedAs, func(group history.Path, _ history.Phase) bool { return path == group || path.Inside(group) })
		}
		if !node.Phase.Open() && (before == nil || before.Phase.Open()) {
			s.closedAt[path] = at
		}
	}
	for path, node := range next.Nodes {
		if !node.Phase.Open() && !marked(node) {
			s.closedAs[path] = node.Phase
		}
		if pod := s.pods[path]; pod != nil && node.Phase == history.Succeeded {
			pod.shownSucceeded = true
		}
	}
	s.workflow = next
}

func marked(node *history.Node) bool { return strings.HasPrefix(node.Message, v1alpha1.MessagePrefix) }

// byWfmend reports whether wfmend made the write that leads to this state. Each of its writes changes the ledger or
// marks a node, and Argo does neither, though it copies a failed member's message to a group.
func (s *state) byWfmend(next *history.Workflow) bool {
	if next.Name != s.workflow.Name {
		return false
	}
	if next.Ledger != s.workflow.Ledger {
		return true
	}
	for _, node := range s.changed(next) {
		if marked(node) && !s.hasMessage(node.Message) {
			return true
		}
	}
	return false
}

func (s *state) hasMessage(message string) bool {
	for _, node := range s.workflow.Nodes {
		if node.Message == message {
			return true
		}
	}
	return false
}

// changed returns the nodes that have another phase in the next state, in order.
func (s *state) changed(next *history.Workflow) []*history.Node {
	var nodes []*history.Node
	for _, node := range sorted(next) {
		if before := s.workflow.Nodes[node.Path]; before != nil && before.Phase != node.Phase {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// endsRed reports whether a change only ends a running Workflow as a failure.
func (s *state) endsRed(node *history.Node) bool {
	return node.Phase.Red() && !s.workflow.Completed && (node.Path == history.Root || node.Path == history.ExitHandler)
}

// commanded reports whether one of wfmend's commands is running.
func (s *state) commanded() bool { return strings.HasPrefix(s.command, "wfmend ") }

func sorted(workflow *history.Workflow) []*history.Node {
	var nodes []*history.Node
	for _, path := range slices.Sorted(maps.Keys(workflow.Nodes)) {
		nodes = append(nodes, workflow.Nodes[path])
	}
	return nodes
}

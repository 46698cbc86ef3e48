// Package engine models Argo's controller: which nodes it can reach, what its next pass does, and how failures
// decide the phase of a group. It follows dag.go, steps.go and operator.go of Argo 3.5 to 4.1, and is tested
// against recorded runs of those. No other package says what Argo would do.
package engine

import (
	"slices"
	"sync"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
)

// State is a Workflow's nodes with a phase for each, which need not be the stored one.
type State struct {
	graph      *argo.Graph
	definition *argo.Definition
	// phases is by Node.Index.
	phases []argo.Phase
	// preferred is the failure that a task passes on where it may pass on either.
	preferred argo.Phase
	// firstStarts has, by Node.Index, the oldest start of each node or of anything in it.
	firstStarts func() []time.Time
	// runStart is the start of the entrypoint, which each retry moves.
	runStart time.Time
}

// Past is what the nodes no longer show of the runs before a retry.
type Past struct {
	// FirstRunEnd is zero unless the Workflow's first run was seen.
	FirstRunEnd time.Time
	// ReopenedBy is the latest start that a retry can have given to a group.
	ReopenedBy time.Time
	// KeptParameters reports that no retry has changed the Workflow's parameters.
	KeptParameters bool
	// EditedTemplates reports that the templates are known to differ from those of an earlier run.
	EditedTemplates bool
	// Starts has the times at which reopened groups had begun.
	Starts map[*argo.Node]time.Time
	// PhaseSince has the time from which each ended group is known to have had the phase that it has now.
	PhaseSince map[*argo.Node]time.Time
	// EndedInFirstRun has the groups that were seen to end before any retry, and in which nothing has begun since.
	EndedInFirstRun map[*argo.Node]bool
	// ReplacedInItsRun has the attempts that are known to have begun in the same run as the next one.
	ReplacedInItsRun map[*argo.Node]bool
	// CutShort has the nodes whose failure may only be that their run was stopped.
	CutShort map[*argo.Node]bool
	// NewWork says, of each group that Argo has not closed, whether work in it began after Argo last did.
	NewWork map[*argo.Node]argo.Truth
	// StoppedDaemons has the daemons that have ended without a known crash.
	StoppedDaemons map[*argo.Node]bool
}

// NewState has the stored phases.
func NewState(graph *argo.Graph, definition *argo.Definition) *State {
	s := &State{
		graph: graph, definition: definition, phases: make([]argo.Phase, len(graph.Nodes)), preferred: argo.Failed,
		firstStarts: sync.OnceValue(func() []time.Time { return firstStarts(graph) }),
	}
	for _, node := range graph.Nodes {
		s.phases[node.Index] = node.Phase
		if node.Parent == nil && node.ID == node.Name {
			s.runStart = node.StartedAt
		}
	}
	return s
}

// With returns the state in which these nodes have other phases.
func (s *State) With(changes map[*argo.Node]argo.Phase) *State {
	changed := *s
	changed.phases = slices.Clone(s.phases)
	for node, phase := range changes {
		changed.phases[node.Index] = phase
	}
	return &changed
}

// Preferring returns the state in which a task passes this failure on, wherever its last steps may have had it.
func (s *State) Preferring(failure argo.Phase) *State {
	changed := *s
	changed.preferred = failure
	return &changed
}

func (s *State) phase(node *argo.Node) argo.Phase { return s.phases[node.Index] }

func (s *State) open(node *argo.Node) bool { return s.phase(node).Open() }

// unfulfilled is Argo's word for a node that others must wait for. A ready daemon is not one.
func (s *State) unfulfilled(node *argo.Node) bool {
	return (s.open(node) || !s.phase(node).Known()) && !node.Daemoned
}

// task returns the task of a DAG for which the node stands, or nil.
func (s *State) task(node *argo.Node) *argo.Task {
	if dag := s.definition.DAG(node.Parent); dag != nil && node.Role == argo.RoleStep {
		return dag.Task(node.Step)
	}
	return nil
}

func (s *State) flags() []bool { return make([]bool, len(s.graph.Nodes)) }

func firstStarts(graph *argo.Graph) []time.Time {
	starts := make([]time.Time, len(graph.Nodes))
	for _, node := range slices.Backward(graph.Nodes) {
		starts[node.Index] = argo.Earliest(starts[node.Index], node.StartedAt)
		if node.Parent != nil {
			starts[node.Parent.Index] = argo.Earliest(starts[node.Parent.Index], starts[node.Index])
		}
	}
	return starts
}

// wasReset reports a group to which a retry has given a later start than that of something in it.
func (s *State) wasReset(group *argo.Node) bool {
	return s.firstStarts()[group.Index].Before(group.StartedAt)
}

// replaced marks, by Node.Index, the attempts that another has followed, and all that is in them.
func (s *State) replaced() []bool {
	replaced := s.flags()
	for _, node := range s.graph.Nodes {
		replaced[node.Index] = node.NextAttempt() != nil || node.Parent != nil && replaced[node.Parent.Index]
	}
	return replaced
}

// unread marks, by Node.Index, the nodes whose phase can no longer decide that of a group: those in a replaced
// attempt, and those in any attempt of a Retry node that has ended. Damage checks what a template may still read.
func (s *State) unread() []bool {
	unread := s.replaced()
	for _, node := range s.graph.Nodes {
		if node.Parent != nil && (unread[node.Parent.Index] || node.Role == argo.RoleAttempt && !s.open(node.Parent)) {
			unread[node.Index] = true
		}
	}
	return unread
}

// FailureIsMoot marks, by Node.Index, the nodes that can be Failed without effect, even after another `argo retry`. That can
// make Argo read a last attempt again, so such an attempt and its step groups count only where their Retry node is Failed too.
func (s *State) FailureIsMoot() []bool {
	moot := s.replaced()
	for _, node := range s.graph.Nodes {
		attempt := node
		if node.Role == argo.RoleStepGroup {
			attempt = node.Parent
		}
		if attempt.Role == argo.RoleAttempt && s.phase(attempt.Parent) == argo.Failed {
			moot[node.Index] = true
		}
	}
	return moot
}

// AllReplaced reports that each of these nodes lies in an attempt that another has followed. No release of Argo
// returns to those.
func (s *State) AllReplaced(nodes []*argo.Node) bool {
	replaced := s.replaced()
	return !slices.ContainsFunc(nodes, func(node *argo.Node) bool { return !replaced[node.Index] })
}

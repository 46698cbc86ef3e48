package engine

import (
	"slices"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
)

// byMistake reports an attempt that an undamaged run would not have: one past the limit, or after a success.
func (s *State) byMistake(attempt *argo.Node) bool {
	if attempt.Role != argo.RoleAttempt {
		return false
	}
	before := s.graph.Member(attempt.Parent, argo.RoleAttempt, attempt.Number-1)
	return s.definition.PastRetryLimit(attempt) || before != nil && s.phase(before) == argo.Succeeded
}

// rightlyReplaced is like replaced, but leaves out an attempt that decided its Retry node before a mistaken one followed.
func (s *State) rightlyReplaced() []bool {
	replaced := s.flags()
	for _, node := range s.graph.Nodes {
		next := node.NextAttempt()
		replaced[node.Index] = next != nil && (s.byMistake(node) || !s.byMistake(next)) || node.Parent != nil && replaced[node.Parent.Index]
	}
	return replaced
}

// readsWrongAttempt reports a Retry node whose status or outputs are used, and whose last attempt is a mistake.
// Argo takes both from the last attempt, and not from the one that decided.
func (s *State) readsWrongAttempt(retry *argo.Node) bool {
	if retry.Type != argo.TypeRetry || retry.Boundary == nil || !slices.ContainsFunc(retry.Members, s.byMistake) {
		return false
	}
	template := s.definition.Template(retry.Boundary)
	return template == nil || template.MayRead(retry.Call().Step)
}

// stale marks, by Node.Index, the steps that Argo ran or left out before work that they follow began, and the groups
// around them. A retry kept that decision while it ran the work again, so its ground may no longer hold.
func (s *State) stale() []bool {
	started := s.lastStarts()
	// follows has the last start of the work that comes before each node.
	follows := make([]time.Time, len(s.graph.Nodes))
	stale := s.flags()
	for _, node := range s.graph.Nodes {
		if node.Role == argo.RoleHook {
			follows[node.Index] = time.Time{}
		}
		stale[node.Index] = !node.Type.Group() && !node.StartedAt.IsZero() && node.StartedAt.Before(follows[node.Index])
		for _, member := range node.Members {
			follows[member.Index] = follows[node.Index]
		}
		s.eachInOrder(node, func(before, after *argo.Node) {
			latest := argo.Latest(follows[before.Index], started[before.Index])
			follows[after.Index] = argo.Latest(follows[after.Index], latest)
		})
	}
	for _, node := range slices.Backward(s.graph.Nodes) {
		if stale[node.Index] && node.Parent != nil {
			stale[node.Parent.Index] = true
		}
	}
	return stale
}

// decidedAlike reports that Argo would now run the step if it ran, and leave it out if it did so.
func (s *State) decidedAlike(node *argo.Node) bool {
	dag := s.definition.DAG(node.Parent)
	switch {
	case s.phase(node) == argo.Skipped:
		return false
	case node.Role != argo.RoleStep || dag == nil || dag.Task(node.Step) == nil:
		return true
	case s.phase(node) == argo.Omitted:
		return s.runs(node) == argo.No
	}
	return s.runs(node) == argo.Yes && dag.Task(node.Step).When == ""
}

// lastStarts gives, by Node.Index, when the last work in each node began. A daemon may start again at any time, and
// neither a hook nor an attempt made by mistake changes an outcome, so those do not count.
func (s *State) lastStarts() []time.Time {
	started := make([]time.Time, len(s.graph.Nodes))
	for _, node := range slices.Backward(s.graph.Nodes) {
		if node.Type.Work() && !node.WasDaemon() {
			started[node.Index] = node.StartedAt
		}
		if node.Parent != nil && node.Parent.Type.Group() && node.Role != argo.RoleHook && !s.byMistake(node) {
			started[node.Parent.Index] = argo.Latest(started[node.Parent.Index], started[node.Index])
		}
	}
	return started
}

// eachInOrder visits each member of a group with one that it directly follows, earlier members first.
func (s *State) eachInOrder(group *argo.Node, visit func(before, after *argo.Node)) {
	for number := 1; group.Type == argo.TypeSteps; number++ {
		before, after := s.graph.Member(group, argo.RoleStepGroup, number-1), s.graph.Member(group, argo.RoleStepGroup, number)
		if before == nil || after == nil {
			return
		}
		visit(before, after)
	}
	dag := s.definition.DAG(group)
	if group.Type != argo.TypeDAG || dag == nil {
		return
	}
	for _, task := range dag.Required {
		for _, need := range task.Needs {
			if before, after := s.graph.Task(group, need.Name), s.graph.Task(group, task.Name); before != nil && after != nil {
				visit(before, after)
			}
		}
	}
}

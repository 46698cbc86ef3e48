package engine

import (
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// Due names work that an undamaged run could still start in these groups, whatever has failed in them, or gives "".
// That is a rollback, a hook, another attempt, or a branch that does not need what failed.
func (s *State) Due(groups []*argo.Node) string {
	failures := s.Failures()
	ruledOut := s.ruledOut(failures)
	stale, replaced := s.stale(nil), s.rightlyReplaced()
	for _, node := range s.graph.Nodes {
		if stale[node.Index] && !replaced[node.Index] && !ruledOut[node.Index] && !s.ranUndue(node) {
			return node.Label() // An undamaged run would have decided it again.
		}
	}
	for _, group := range groups {
		if ruledOut[group.Index] {
			continue
		}
		// What is missing from a group that is itself the failure is the failed work, and nothing beside it.
		if work := s.dueIn(group, failures); work != "" && failures[group.Index].Cause != group {
			return work
		}
		step := s.definition.Step(group)
		hooksRun := len(slices.DeleteFunc(group.MembersIn(argo.RoleHook), s.open))
		// The items of a loop have the hooks, and so does a Retry node for its attempts.
		if step != nil && hooksRun < step.HookCount() && group.Type != argo.TypeTaskGroup && group.Role != argo.RoleAttempt {
			return "a hook of " + group.Label()
		}
	}
	return ""
}

// ruledOut marks, by Node.Index, the step groups that follow a failed one, and all that is in them. A retry can leave
// those open, but Argo never comes to them.
func (s *State) ruledOut(failures Failures) []bool {
	ruledOut := s.flags()
	for _, node := range s.graph.Nodes {
		for _, member := range node.Members {
			ruledOut[member.Index] = ruledOut[node.Index]
		}
		if node.Type == argo.TypeSteps {
			s.eachInOrder(node, func(before, after *argo.Node) {
				ruledOut[after.Index] = ruledOut[before.Index] || failures[before.Index].Cause != nil
			})
		}
	}
	return ruledOut
}

func (s *State) dueIn(group *argo.Node, failures Failures) string {
	switch group.Type {
	case argo.TypeDAG:
		return s.dueTask(group, failures)
	case argo.TypeStepGroup, argo.TypeTaskGroup:
		if s.mayLackWork(group) {
			return "a step of " + group.Label()
		}
	case argo.TypeSteps:
		template, begun := s.definition.Template(group), len(group.MembersIn(argo.RoleStepGroup))
		if template != nil && begun < len(template.Steps) && failures[group.Index].Cause == nil {
			return "the rest of " + group.Label()
		}
	case argo.TypeRetry:
		if last := group.LastAttempt(); last != nil && failures[last.Index].Cause != nil && failures[group.Index].Cause == nil && !s.byMistake(last) {
			return "another attempt of " + group.Label()
		}
	default:
	}
	return ""
}

func (s *State) dueTask(group *argo.Node, failures Failures) string {
	dag := s.definition.DAG(group)
	if dag == nil {
		return "a task of " + group.Label()
	}
	_, phases := s.endsOfTasks(group, dag, failures)
	for _, task := range dag.Required {
		if s.graph.Task(group, task.Name) == nil && phases[task.Name] != argo.Omitted {
			return task.Name
		}
	}
	return ""
}

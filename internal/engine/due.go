package engine

import (
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// Due reports work that an undamaged run could still start in these groups, whatever has failed in them. That is a
// rollback, another attempt, or a branch that does not need what failed.
func (s *State) Due(groups []*argo.Node) bool {
	failures := s.Failures()
	ruledOut := s.ruledOut(failures)
	return slices.ContainsFunc(groups, func(group *argo.Node) bool {
		// What is missing from a group that is itself the failure is the failed work, and nothing beside it.
		return !ruledOut[group.Index] && failures[group.Index].Cause != group && s.dueIn(group, failures)
	})
}

// Misled reports that Argo may have decided something otherwise than a first run would.
func (s *State) Misled(past Past) bool {
	d := s.inspect(past)
	ruledOut := s.ruledOut(d.failures)
	return slices.ContainsFunc(s.graph.Nodes, func(node *argo.Node) bool {
		return !d.settled[node.Index] && !ruledOut[node.Index] && d.mayHaveMisled(node)
	})
}

// mayHaveMisled asks for the properties that bear on what Argo has decided, and not on how it would go on.
func (d inspection) mayHaveMisled(node *argo.Node) bool {
	// Argo never comes to the work that is left in a stranded group, although a first run would.
	stranded := !d.reach[node.Index] && d.ahead[node.Index] && !d.unread[node.Index]
	return stranded || slices.ContainsFunc(properties, func(p property) bool { return p.misleads && p.check(d, node) != "" })
}

// OwnFailures returns those of the groups that have failed over nothing that is still in them, and to which Argo can come.
func (s *State) OwnFailures(groups []*argo.Node) []*argo.Node {
	failures := s.Failures()
	ruledOut := s.ruledOut(failures)
	return slices.DeleteFunc(slices.Clone(groups), func(group *argo.Node) bool {
		return failures[group.Index].Cause != group || ruledOut[group.Index]
	})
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

func (s *State) dueIn(group *argo.Node, failures Failures) bool {
	failed := failures[group.Index].Cause != nil
	if !failed && s.mayErr(group) {
		return true
	}
	switch group.Type {
	case argo.TypeDAG:
		return s.taskIsDue(group, failures)
	case argo.TypeStepGroup, argo.TypeTaskGroup:
		return s.mayLackWork(group)
	case argo.TypeSteps:
		return !failed && s.mayLackWork(group)
	case argo.TypeRetry:
		last := group.LastAttempt()
		if failed || last == nil || s.byMistake(last) {
			return false
		}
		// An open attempt can yet fail over what its links pass on, which includes excused failures.
		return failures[last.Index].Cause != nil || s.open(last) && s.hasAttemptsLeft(group)
	default:
		return false
	}
}

// mayErr reports a template that ends in Error if one of its outputs has no value. Those that it has may be an earlier run's.
func (s *State) mayErr(group *argo.Node) bool {
	template := s.definition.Template(group)
	return (group.Type == argo.TypeSteps || group.Type == argo.TypeDAG) && template != nil && template.Outputs.Any()
}

func (s *State) taskIsDue(group *argo.Node, failures Failures) bool {
	dag := s.definition.DAG(group)
	if dag == nil {
		return true
	}
	_, phases := s.endsOfTasks(group, dag, failures)
	return slices.ContainsFunc(dag.Required, func(task *argo.Task) bool {
		return s.graph.Task(group, task.Name) == nil && phases[task.Name] != argo.Omitted
	})
}

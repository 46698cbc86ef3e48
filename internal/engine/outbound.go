package engine

import (
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// linkSources returns the nodes from which Argo links what follows this one. It is empty unless they include all that a
// first run would have, since a stored list shows no sign of what has dropped out of it.
func (s *State) linkSources(from *argo.Node) []*argo.Node {
	sources, listed := s.storedSources(from), map[*argo.Node]bool{}
	for _, source := range sources {
		listed[stepOf(source)] = true
	}
	due, isWhole := s.lastSteps(from)
	if !isWhole || slices.ContainsFunc(due, func(last *argo.Node) bool { return !listed[stepOf(last)] }) {
		return nil
	}
	return sources
}

// stepOf returns the step for which a container or an attempt stands.
func stepOf(node *argo.Node) *argo.Node {
	if node.Type == argo.TypeContainer && node.Parent != nil {
		node = node.Parent
	}
	if node.Role == argo.RoleAttempt {
		node = node.Parent
	}
	return node
}

// lastSteps finds the sources by the templates, and not by the stored lists. It reports false if a retry may have deleted one.
func (s *State) lastSteps(from *argo.Node) (last []*argo.Node, isWhole bool) {
	for stack := []*argo.Node{from}; len(stack) > 0; {
		node := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		// Argo looks into an attempt only for what follows the template around it.
		staysOutside := node.Type == argo.TypeRetry && node.Boundary == from.Boundary
		if !node.Type.Group() || node.Memoization.Hit || staysOutside {
			last = append(last, node)
			continue
		}
		// A steps template rightly lacks the step groups after a failed one.
		if node.Type != argo.TypeSteps && s.mayLackWork(node) {
			return nil, false
		}
		stack = append(stack, s.lastMembers(node)...)
	}
	return last, true
}

func (s *State) lastMembers(group *argo.Node) []*argo.Node {
	switch group.Type {
	case argo.TypeRetry:
		if attempt := s.decidingAttempt(group); attempt != nil {
			return []*argo.Node{attempt}
		}
		return nil
	case argo.TypeSteps:
		stepGroups := group.MembersIn(argo.RoleStepGroup)
		return stepGroups[max(0, len(stepGroups)-1):]
	}
	return slices.DeleteFunc(slices.Clone(group.Members), func(member *argo.Node) bool {
		task := s.task(member)
		return member.Role == argo.RoleHook || task != nil && !task.IsTarget
	})
}

// storedSources is Argo's getOutboundNodes. It is empty if a source is lost, or is an attempt that Argo made by mistake.
func (s *State) storedSources(from *argo.Node) (sources []*argo.Node) {
	for stack, seen := []*argo.Node{from}, map[*argo.Node]bool{}; len(stack) > 0; {
		node := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		switch {
		case node == nil:
			return nil
		case seen[node]:
		case node.Type == argo.TypeTaskGroup && len(node.Next) > 0:
			stack = append(stack, node.Next...)
		case node.Type == argo.TypeRetry && len(node.Next) == 0:
			return nil
		case node.Type == argo.TypeRetry:
			sources = append(sources, node.Next[len(node.Next)-1])
		case node.Type != argo.TypeSteps && node.Type != argo.TypeDAG || node.Memoization.Hit:
			sources = append(sources, node)
		case len(node.Outbound) == 0 || s.byMistake(node):
			return nil
		default:
			for _, id := range node.Outbound {
				stack = append(stack, s.graph.ByID[id])
			}
		}
		seen[node] = true
	}
	return sources
}

// outbound returns the nodes whose phases Argo hands to what follows this one. What it links from an attempt gets
// the phase of the Retry node.
func (s *State) outbound(from *argo.Node) []*argo.Node {
	last := s.linkSources(from)
	for i, source := range last {
		if source.Role == argo.RoleAttempt {
			last[i] = source.Parent
		}
	}
	return last
}

// handsOnPhase reports a group that has last steps, and if it has failed, a failure among them.
func (s *State) handsOnPhase(group *argo.Node, branches []argo.Phase) bool {
	return slices.ContainsFunc(s.outbound(group), func(last *argo.Node) bool {
		return !s.phase(group).Bad() || branches[last.Index].Bad()
	})
}

// followedBy marks, by Node.Index, the nodes whose last steps lead to such a dependent of a task.
func (s *State) followedBy(counts func(dag *argo.Node, dependent *argo.Task) bool) []bool {
	// Argo links a step's own successor from its last attempt. It links that of the template around it from the
	// steps inside that attempt, so endsTemplate has the last steps of the templates that are followed.
	followed, endsTemplate := s.flags(), s.flags()
	for _, node := range s.graph.Nodes {
		parent, task := node.Parent, s.task(node)
		switch {
		case parent == nil || node.Role == argo.RoleHook:
		case parent.Type == argo.TypeDAG && task != nil:
			hasDependent := slices.ContainsFunc(task.Dependents, func(dependent *argo.Task) bool { return counts(parent, dependent) })
			followed[node.Index] = followed[parent.Index] || hasDependent
			endsTemplate[node.Index] = followed[parent.Index] && task.IsTarget
		case parent.Type == argo.TypeDAG:
			followed[node.Index], endsTemplate[node.Index] = true, true
		case node.Role == argo.RoleStepGroup:
			followed[node.Index] = followed[parent.Index]
			endsTemplate[node.Index] = followed[parent.Index] && s.graph.Member(parent, argo.RoleStepGroup, node.Number+1) == nil
		case parent.Type == argo.TypeRetry:
			followed[node.Index] = endsTemplate[parent.Index]
		default:
			followed[node.Index], endsTemplate[node.Index] = followed[parent.Index], endsTemplate[parent.Index]
		}
	}
	return followed
}

// followed marks, by Node.Index, the nodes from whose last steps Argo must link what comes next in a DAG.
func (s *State) followed() []bool {
	return s.followedBy(func(*argo.Node, *argo.Task) bool { return true })
}

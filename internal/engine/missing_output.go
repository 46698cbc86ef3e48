package engine

import (
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// MissingOutput is one that a step uses, and that its source has ended without.
type MissingOutput struct {
	argo.OutputReference
	Source *argo.Node
}

// LacksOutput finds an output for which the step would wait for ever, or gives nil.
func (s Start) LacksOutput(graph *argo.Graph) *MissingOutput {
	for _, reference := range s.Step.References() {
		source := sourceOf(graph, s.Group, reference.Step)
		if source != nil && !source.Phase.Open() && !provides(source, reference) {
			return &MissingOutput{reference, source}
		}
	}
	return nil
}

// provides looks where Argo does. It takes a Retry node's outputs from the last attempt, even an abandoned
// one, and gathers a loop's from its items.
func provides(source *argo.Node, reference argo.OutputReference) bool {
	if last := source.LastAttempt(); last != nil {
		return last.Provides(reference)
	}
	if source.Type == argo.TypeTaskGroup {
		return slices.ContainsFunc(source.Members, func(item *argo.Node) bool { return item.Provides(reference) })
	}
	return source.Provides(reference)
}

// sourceOf finds the node of a task of the same DAG, or of a step in an earlier step group.
func sourceOf(graph *argo.Graph, group *argo.Node, name string) *argo.Node {
	switch group.Type {
	case argo.TypeDAG:
		return graph.Task(group, name)
	case argo.TypeTaskGroup:
		return graph.Task(group.Parent, name)
	default:
	}
	for _, earlier := range group.Parent.MembersIn(argo.RoleStepGroup) {
		if node := graph.Task(earlier, name); node != nil {
			return node
		}
	}
	return nil
}

package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts"
)

// missingOutput finds a step that needs an output which its source ended without. From 3.7 on, Argo
// waits for it to appear.
func missingOutput(in input) *stall {
	for _, start := range in.NextPass().Starts {
		if source, reference := lackingSource(in.Graph, start); source != nil {
			output := strings.TrimSuffix("outputs."+reference.Kind+"."+reference.Name, ".")
			return &stall{
				v1alpha1.ReasonMissingOutput,
				fmt.Sprintf("%q needs %s of %q, which ended as %s, and Argo does not have it", start.Step.Name, output, source.Label(), source.Phase),
				adviseMissingOutput(in, start),
			}
		}
	}
	return nil
}

// lackingSource finds a node that has ended without an output which the step uses, or gives nil.
func lackingSource(graph *argo.Graph, start facts.Start) (*argo.Node, argo.OutputReference) {
	for _, reference := range start.Step.References() {
		source := sourceOf(graph, start.Group, reference.Step)
		if source != nil && !source.Phase.Open() && !provides(source, reference) {
			return source, reference
		}
	}
	return nil, argo.OutputReference{}
}

// provides looks where Argo does. It takes a Retry node's outputs from the last attempt, even an abandoned
// one, and gathers a loop's from its items.
func provides(source *argo.Node, reference argo.OutputReference) bool {
	if last := source.LastAttempt(); last != nil {
		return last.Outputs.Has(reference)
	}
	if source.Type == argo.TypeTaskGroup {
		return slices.ContainsFunc(source.Members, func(item *argo.Node) bool { return item.Outputs.Has(reference) })
	}
	return source.Outputs.Has(reference)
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

func adviseMissingOutput(in input, start facts.Start) v1alpha1.Advice {
	group := start.Group
	switch {
	case group.Type != argo.TypeStepGroup:
		return v1alpha1.Advice{
			Text:    "The output will never come, so stop the Workflow. Its remaining steps do not run, and its exit handler does.",
			Command: argoCommand(in.Workflow, "stop"),
		}
	case !nodesAreInline(in.Workflow):
		return v1alpha1.Advice{Text: nodesOutOfReach + " Stopping it has no effect, so delete the Workflow and submit it again."}
	}
	operations := append([]operation{testPhase(group)}, closeAsError(in, group, "an output that it needs is missing")...)
	return v1alpha1.Advice{
		Text:    "The output will never come, so mark the step group Error. Its steps do not run, and the Workflow goes on as after any failure there.",
		Command: patchCommand(in.Workflow, operations...),
	}
}

package rules

import (
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts/outcomes"
)

func isProven(in input, group *argo.Node) bool {
	return in.Outcomes()[group.Index].Doubt == outcomes.NoDoubt
}

// seenWhole reports an inner group that was seen to succeed and has lost nothing.
func seenWhole(in input, group *argo.Node) bool {
	outcome := in.Outcomes()[group.Index]
	return group.Parent != nil && outcome.Witnessed && outcome.Intact && outcome.Phase == argo.Succeeded
}

// seenWholeThroughout asks that of the open groups in it too, since a group takes their seen success for its own.
func seenWholeThroughout(in input, group *argo.Node) bool {
	return !slices.ContainsFunc(in.Graph.Nodes[group.Index:group.End], func(node *argo.Node) bool {
		return node.Phase.Open() && !seenWhole(in, node)
	})
}

func seenToFail(in input, group *argo.Node) bool {
	outcome := in.Outcomes()[group.Index]
	return outcome.Witnessed && outcome.Phase.Bad()
}

// canCloseForArgo reports that closing a group leaves undone none of what Argo does when it closes one:
// to release its lock, stop its daemons, compute the outputs of new work, and name its last steps.
func canCloseForArgo(in input, group *argo.Node) bool {
	if group.Type == argo.TypeStepGroup {
		return true
	}
	template := in.Definition.Template(group)
	if template == nil || bool(template.Locks) {
		return false
	}
	hasDaemon := slices.ContainsFunc(in.Graph.Nodes[group.Index:group.End], func(node *argo.Node) bool { return node.Daemoned })
	newOutputs := template.Outputs.Any() && in.Lineage().WorkedThisRun(group) && !in.Outcomes()[group.Index].Phase.Bad()
	// Without last steps, what follows gets no link, and a DAG around it would not see that fail.
	cutsLinks := !bool(group.HasOutbound) && !in.Outcomes()[group.Index].Phase.Bad() && liesInDAG(group)
	return !hasDaemon && !newOutputs && !cutsLinks
}

func liesInDAG(node *argo.Node) bool {
	for around := node.Parent; around != nil; around = around.Parent {
		if around.Type == argo.TypeDAG {
			return true
		}
	}
	return false
}

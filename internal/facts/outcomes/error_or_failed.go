package outcomes

import (
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts/history"
)

// mayBeError reports a group that is deduced to have Failed, although the pod that the retry deleted from it may
// have ended in Error.
func mayBeError(lineage *history.Lineage, group *argo.Node, outcome Outcome) bool {
	// A repaired node does not show what its phase rests on.
	deduced := group.Repaired() || lineage.Reopened(group) && !outcome.Witnessed
	return outcome.Phase == argo.Failed && deduced && handsOnError(group)
}

// handsOnError reports a group that takes on a member's Error. Steps and step groups turn it into Failed.
func handsOnError(group *argo.Node) bool {
	return group.Type == argo.TypeDAG || group.Type == argo.TypeTaskGroup || group.Type == argo.TypeRetry
}

func excusesOnlyFailed(step *argo.Step) bool {
	return step != nil && step.Excuses(argo.Failed) && !step.Excuses(argo.Error)
}

// ExcusableError finds a group that may have ended in Error, and that Argo could excuse if it went on with these
// groups closed, because they would say Failed. It gives nil if there is none.
func ExcusableError(graph *argo.Graph, definition *argo.Definition, lineage *history.Lineage, outcomes Outcomes, closing []*argo.Node) *argo.Node {
	closed, doubtful := make([]bool, len(graph.Nodes)), make([]bool, len(graph.Nodes))
	for _, group := range closing {
		closed[group.Index] = true
		doubtful[group.Index] = mayBeError(lineage, group, outcomes[group.Index])
	}
	checked := map[*argo.Node]bool{}
	for _, node := range slices.Backward(graph.Nodes) {
		parent := node.Parent
		if !doubtful[node.Index] || parent == nil || !parent.Phase.Open() || closed[parent.Index] || node.NextAttempt() != nil {
			continue
		}
		if excusesOnlyFailed(definition.Step(node)) {
			return node
		}
		if parent.Type == argo.TypeDAG && !checked[parent] {
			checked[parent] = true
			if favoursFailed(graph, parent, definition.DAG(parent)) {
				return node
			}
		}
		doubtful[parent.Index] = handsOnError(parent)
	}
	return nil
}

// favoursFailed reports a DAG that may go on, or succeed, after a task has Failed where it would not after an Error.
func favoursFailed(graph *argo.Graph, group *argo.Node, dag *argo.DAG) bool {
	if dag == nil {
		return true
	}
	isUndecided := func(task *argo.Task) bool { return graph.Task(group, task.Name) == nil }
	return slices.ContainsFunc(dag.Required, func(task *argo.Task) bool {
		// A target that is left out takes the failure before it for its own, and its continueOn then applies.
		mayInherit := task.IsTarget && (isUndecided(task) || graph.Task(group, task.Name).Phase.LeftOut())
		handlesOnlyFailed := task.FailureExpected(argo.Failed) && !task.FailureExpected(argo.Error)
		return mayInherit && excusesOnlyFailed(task.Step) || handlesOnlyFailed && slices.ContainsFunc(task.Dependents, isUndecided)
	})
}

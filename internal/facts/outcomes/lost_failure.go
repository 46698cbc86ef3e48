package outcomes

import (
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/engine"
)

// LostFailure finds a failed task that Argo could overlook if it went on with these groups closed, or gives nil.
//
// Argo gives a DAG the phase of its targets, and a target that was left out takes that of the nodes that link
// to it. Those are the last steps inside the task before it. Where the retry has deleted the step that failed,
// only steps that succeeded are left to link, and Argo would end the DAG as Succeeded.
func LostFailure(graph *argo.Graph, definition *argo.Definition, outcomes Outcomes, closing []*argo.Node) *argo.Node {
	closed := make([]bool, len(graph.Nodes))
	// hidesFailure marks the groups that will fail without a link from them that shows it.
	hidesFailure := make([]bool, len(graph.Nodes))
	for _, group := range closing {
		closed[group.Index] = true
		hidesFailure[group.Index] = outcomes[group.Index].Phase.Bad()
	}
	inherits := engine.InheritsFailure(graph, func(node *argo.Node) argo.Phase { return outcomes[node.Index].Phase })
	for _, node := range slices.Backward(graph.Nodes) {
		parent := node.Parent
		if !hidesFailure[node.Index] || node.NextAttempt() != nil || parent == nil || !parent.Phase.Open() || closed[parent.Index] {
			continue
		}
		if outcomes[parent.Index].Phase == argo.Succeeded {
			continue // Its author allowed the failure, or Argo has passed it before.
		}
		if parent.Type != argo.TypeDAG {
			hidesFailure[parent.Index] = true
			continue
		}
		dag := definition.DAG(parent)
		if dag == nil || dag.Task(node.Step) == nil {
			return node
		}
		task := dag.Task(node.Step)
		mayOverlook := func(dependent *argo.Task) bool {
			next := graph.Task(parent, dependent.Name)
			return next == nil || next.Phase.LeftOut() && !inherits[next.Index]
		}
		switch {
		case task.IsTarget:
			hidesFailure[parent.Index] = true
		case node.Type == argo.TypeRetry:
			// The tasks right after a Retry node take that node's own phase. Those further out do not.
		case slices.ContainsFunc(task.Dependents, mayOverlook):
			return node
		}
	}
	return nil
}

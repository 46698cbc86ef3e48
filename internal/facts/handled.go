package facts

import (
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// DeadEnds has the failed tasks of Succeeded DAGs after which every task was omitted.
type DeadEnds map[*argo.Node]bool

// FindDeadEnds works back from each DAG's targets.
func FindDeadEnds(graph *argo.Graph, definition *argo.Definition) DeadEnds {
	deadEnds := DeadEnds{}
	for _, group := range graph.Nodes {
		dag := definition.DAG(group)
		if group.Type != argo.TypeDAG || group.Phase != argo.Succeeded || dag == nil {
			continue
		}
		// nothingAfter has the tasks whose dependents were all omitted, and theirs in turn.
		nothingAfter := map[*argo.Task]bool{}
		for _, task := range slices.Backward(dag.Required) {
			nothingAfter[task] = !slices.ContainsFunc(task.Dependents, func(dependent *argo.Task) bool {
				node := graph.Task(group, dependent.Name)
				return node == nil || node.Phase != argo.Omitted || !nothingAfter[dependent]
			})
			node := graph.Task(group, task.Name)
			if node != nil && node.Phase.Bad() && len(task.Dependents) > 0 && nothingAfter[task] {
				deadEnds[node] = true
			}
		}
	}
	return deadEnds
}

// Handled reports that the author provided for this failure of the node, with continueOn or with the
// `depends` of another task.
func (f *Facts) Handled(node *argo.Node, failure argo.Phase) bool {
	if step := f.Definition.Step(node); step != nil && step.Excuses(failure) {
		return true
	}
	call := node.Call()
	dag := f.Definition.DAG(call.Parent)
	return dag != nil && dag.Task(call.Step) != nil && dag.Task(call.Step).FailureExpected(failure)
}

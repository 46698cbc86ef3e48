package facts

import (
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// Unhandled has the failed tasks of Succeeded DAGs after which no task ran, and none would have.
type Unhandled map[*argo.Node]bool

// FindUnhandled works back from each DAG's targets.
func FindUnhandled(graph *argo.Graph, definition *argo.Definition) Unhandled {
	unhandled := Unhandled{}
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
			if node != nil && node.Phase.Bad() && len(task.Dependents) > 0 && nothingAfter[task] && !task.FailureExpected() {
				unhandled[node] = true
			}
		}
	}
	return unhandled
}

// Handled reports a task whose failure a `depends` of another task provides for.
func (f *Facts) Handled(node *argo.Node) bool {
	dag := f.Definition.DAG(node.Parent)
	return dag != nil && dag.Task(node.Step) != nil && dag.Task(node.Step).FailureExpected()
}

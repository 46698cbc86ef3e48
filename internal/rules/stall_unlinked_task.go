package rules

import (
	"fmt"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// unlinkedTask finds a task that Argo did not link to the one before it, because that ended without
// naming its last steps. Argo finds a DAG's phase by following those links.
func unlinkedTask(in input) *stall {
	if len(in.NextPass().Unlinked) == 0 {
		return nil
	}
	task := in.NextPass().Unlinked[0]
	found := &stall{
		v1alpha1.ReasonUnlinkedTask,
		fmt.Sprintf("the task %q is not linked to the tasks before it, so Argo cannot work out how %q ended", task.Label(), task.Parent.Label()),
		adviseStop(in, "No link can be added safely here."),
	}
	if operations := links(in, task); operations != nil && in.Workflow.NodesAreInline() {
		found.advice = v1alpha1.Advice{
			Text:    "Add the missing link. No step runs again, and Argo ends the DAG with the phase that its tasks give it, failures included.",
			Command: patchCommand(in.Workflow, operations...),
		}
	}
	return found
}

// links starts each edge at the dependency's own node. One from a pod inside it would hand on that pod's
// success, and hide the dependency's failure. The children of other nodes mean something else to Argo.
func links(in input, task *argo.Node) []operation {
	dag := task.Parent
	needs := in.Definition.DAG(dag).Task(task.Step).Needs
	if len(needs) == 0 {
		return nil
	}
	operations := []operation{testPhase(dag)}
	for _, need := range needs {
		node := in.Graph.Task(dag, need.Name)
		switch {
		case node == nil || node.Type != argo.TypeDAG && node.Type != argo.TypeSteps:
			return nil
		case len(node.Children) == 0:
			operations = append(operations, operation{"add", nodePath(node, "children"), []string{task.ID}})
		default:
			operations = append(operations, operation{"add", nodePath(node, "children/-"), task.ID})
		}
	}
	return operations
}

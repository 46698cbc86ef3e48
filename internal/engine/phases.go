package engine

import (
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// HandsOnError reports a group that takes on a member's Error. Steps and step groups turn it into Failed.
func HandsOnError(group *argo.Node) bool {
	return group.Type == argo.TypeDAG || group.Type == argo.TypeTaskGroup || group.Type == argo.TypeRetry
}

// FailsDAG reports whether a task fails its DAG if its branch ends in this phase. Only targets decide, and their
// continueOn also covers a failure that they inherit.
func FailsDAG(task *argo.Task, branch argo.Phase) bool {
	return task.IsTarget && branch.Bad() && !task.Excuses(branch)
}

// dagPhase is the end of Argo's assessDAGPhase. A target whose branch has no phase keeps the DAG Running, unless
// another has failed and the DAG fails fast. It also returns the target that decides a failure.
func dagPhase(dag *argo.DAG, branchOf func(*argo.Task) argo.Phase) (argo.Phase, *argo.Task) {
	failFast := dag.FailFast == nil || *dag.FailFast
	phase := argo.Succeeded
	var decisive *argo.Task
	for _, task := range dag.Targets() {
		switch branch := branchOf(task); {
		case branch == "" && !failFast:
			return argo.Running, nil
		case branch == "":
			phase = argo.Running
		case FailsDAG(task, branch) && failFast:
			return branch, task
		case FailsDAG(task, branch):
			phase, decisive = branch, task
		}
	}
	return phase, decisive
}

// FailsFast reports a DAG or steps node whose template has failFast. Argo then fails it over any pod, DAG or steps
// node in it that has failed, whether that is an attempt, a hook, or excused.
func FailsFast(definition *argo.Definition, boundary *argo.Node) bool {
	template := definition.Template(boundary)
	return template != nil && template.FailFast && (boundary.Type == argo.TypeSteps || boundary.Type == argo.TypeDAG)
}

// CountsInTemplate reports a node that counts for its template's failFast and parallelism.
func CountsInTemplate(node *argo.Node) bool {
	return node.Type == argo.TypePod || node.Type == argo.TypeSteps || node.Type == argo.TypeDAG
}

func (s *State) tripsFailFast(node *argo.Node) bool {
	return CountsInTemplate(node) && s.phase(node).Bad() && FailsFast(s.definition, node.Boundary)
}

// Handled reports that the author provided for this failure of the node, with continueOn or with the
// `depends` of another task.
func Handled(definition *argo.Definition, node *argo.Node, failure argo.Phase) bool {
	if step := definition.Step(node); step != nil && step.Excuses(failure) {
		return true
	}
	call := node.Call()
	dag := definition.DAG(call.Parent)
	return dag != nil && dag.Task(call.Step) != nil && dag.Task(call.Step).FailureExpected(failure)
}

// branches gives, by Node.Index, the phase that Argo's assessment of a DAG carries on from each node. It follows
// links: a node that was left out takes a failure that links to it, and what follows an attempt that of its Retry node.
// It never sees a failure to which no link leads.
func (s *State) branches() []argo.Phase {
	branches, linked := slices.Clone(s.phases), s.flags()
	for _, node := range s.graph.Flow {
		linked[node.Index] = node.Boundary == nil || slices.ContainsFunc(node.Previous, func(before *argo.Node) bool { return linked[before.Index] })
		if !s.phase(node).LeftOut() {
			continue
		}
		branches[node.Index] = argo.Succeeded
		for _, before := range node.Previous {
			if before.Role == argo.RoleAttempt && before.Parent.Role != argo.RoleHook {
				before = before.Parent
			}
			if linked[before.Index] && branches[before.Index].Bad() && !branches[node.Index].Bad() {
				branches[node.Index] = branches[before.Index]
			}
		}
	}
	return branches
}

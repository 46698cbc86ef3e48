package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// tallyDAG follows Argo: only the targets decide, and a task that was left out inherits the failure
// that came before it.
func (q *inquiry) tallyDAG(t *tally, group *argo.Node) {
	dag := q.definition.DAG(group)
	for _, member := range group.Members {
		if member.Role == argo.RoleStep && (dag == nil || dag.Task(member.Step) == nil) {
			q.tallyUnplanned(t, member)
		}
	}
	if dag == nil {
		t.add(incomplete(lacksTemplate))
		return
	}
	branches := make(map[*argo.Task]outcome, len(dag.Required))
	atBest := make(map[string]argo.Phase, len(dag.Required))
	for _, task := range dag.Required {
		node := q.Graph.Task(group, task.Name)
		own := missing(strconv.Quote(task.Name), false)
		atBest[task.Name] = argo.Succeeded
		if node != nil {
			own = q.said(node)
			atBest[task.Name] = cmp.Or(own.phase, argo.Succeeded)
		} else if dag.Decide(task, func(name string) argo.Phase { return atBest[name] }).Runs() != argo.Yes {
			// A retry deletes omitted tasks too.
			own = incomplete(fmt.Sprintf("%q is missing, and may have been omitted", task.Name))
			atBest[task.Name] = argo.Omitted
		}
		branch := inherit(own, node, task, branches)
		branches[task] = branch
		switch {
		case task.IsTarget && branch.phase.Bad() && !task.Excuses(branch.phase) && (node != nil || !task.MayFail()):
			t.add(branch)
		case node == nil && own.incomplete:
			t.add(own)
		case node == nil && (task.MayFail() || q.tolerated(group, dag, task, argo.Failed)):
			t.add(missing(strconv.Quote(task.Name), true))
		case node == nil:
			t.add(unproven(own.why))
		default:
			t.add(q.undecisiveTask(own, node, dag, task))
		}
	}
}

// inherit gives a skipped, omitted or missing task the failure of one that it needs.
func inherit(own outcome, node *argo.Node, task *argo.Task, branches map[*argo.Task]outcome) outcome {
	if node == nil || own.phase.Passed() {
		for _, need := range task.Needs {
			if branches[need].phase.Bad() {
				return branches[need]
			}
		}
	}
	return own
}

// undecisiveTask is what a task says that exists and does not fail its DAG outright.
func (q *inquiry) undecisiveTask(own outcome, node *argo.Node, dag *argo.DAG, task *argo.Task) outcome {
	group := node.Parent
	switch {
	case own.phase.Bad() && (task.Excuses(own.phase) || q.tolerated(group, dag, task, own.phase)):
		return outcome{phase: argo.Succeeded}
	case own.phase.Bad():
		return unproven(own.why + ", and nothing excuses that")
	case own.hold == v1alpha1.ReasonUnproven && (task.MayFail() || q.tolerated(group, dag, task, argo.Failed)):
		return incomplete(own.why)
	case own.phase.Passed() && slices.ContainsFunc(node.Previous, func(n *argo.Node) bool { return n.Phase.Bad() && n.Parent != group }):
		// Argo inherits along `children`, and so from the last step inside a task that succeeded.
		return incomplete(fmt.Sprintf("%q was left out after a failure", node.Label()))
	}
	return own
}

// tolerated reports whether a dependent ran that may follow this failure of the task.
func (q *inquiry) tolerated(group *argo.Node, dag *argo.DAG, task *argo.Task, failure argo.Phase) bool {
	return slices.ContainsFunc(task.Dependents, func(dependent *argo.Task) bool {
		node := q.Graph.Task(group, dependent.Name)
		if node == nil || node.Phase == argo.Omitted {
			return false
		}
		if q.blindDecisions[dependent] == nil {
			q.blindDecisions[dependent] = dag.Decide(dependent, func(string) argo.Phase { return "" })
		}
		return q.blindDecisions[dependent].If(task.Name, failure) != argo.No
	})
}

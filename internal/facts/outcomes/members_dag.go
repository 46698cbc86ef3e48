package outcomes

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/engine"
)

// tallyDAG follows Argo: only the targets decide, and a task that was left out inherits the failure
// that came before it.
func (m *members) tallyDAG(t *tally, group *argo.Node) {
	dag := m.definition.DAG(group)
	for _, member := range group.Members {
		if member.Role == argo.RoleStep && (dag == nil || dag.Task(member.Step) == nil) {
			m.tallyUnplanned(t, member)
		}
	}
	if dag == nil {
		t.add(lacksProof(lacksTemplate))
		return
	}
	branches := make(map[*argo.Task]Outcome, len(dag.Required))
	atBest := make(map[string]argo.Phase, len(dag.Required))
	for _, task := range dag.Required {
		node := m.graph.Task(group, task.Name)
		own := m.missing(group, "its task "+strconv.Quote(task.Name), false)
		if len(task.Needs) == 0 {
			own = m.missingFirst(group, "its task "+strconv.Quote(task.Name), false, m.definition.AlwaysWorks(task.Step))
		}
		t.lacksWork = t.lacksWork || node == nil
		atBest[task.Name] = argo.Succeeded
		if node != nil {
			own = m.memberOutcome(node)
			atBest[task.Name] = cmp.Or(own.Phase, argo.Succeeded)
		} else if dag.Decide(task, func(name string) argo.Phase { return atBest[name] }).Runs() != argo.Yes && !m.abandoned(group) {
			// A retry deletes omitted tasks too.
			own = lacksProof(fmt.Sprintf("%q is missing, and may have been omitted", task.Name))
			atBest[task.Name] = argo.Omitted
		}
		branch := m.inherit(own, node, dag, task, branches)
		// A target that may fail in one way is excused if the failure before it was of that kind.
		branch.mayHaveSucceeded = branch.mayHaveSucceeded || task.IsTarget && task.MayFail() && m.lineage.Reopened(group)
		branches[task] = branch
		switch {
		case engine.FailsDAG(task, branch.Phase) && (node != nil || !task.MayFail()):
			t.add(branch)
		case node == nil && (own.lacksProof() || m.abandoned(group)):
			t.add(own)
		case node == nil && (task.MayFail() || m.tolerated(group, dag, task, argo.Failed)):
			t.add(m.missing(group, "its task "+strconv.Quote(task.Name), true))
		case node == nil:
			t.add(contradicted(own.Why))
		default:
			if own.Phase.Bad() {
				t.excuse(node)
			}
			t.add(m.undecisiveTask(own, node, dag, task))
		}
	}
}

// inherit gives a skipped, omitted or missing task the failure of one that it needs, and prefers a sure one.
func (m *members) inherit(own Outcome, node *argo.Node, dag *argo.DAG, task *argo.Task, branches map[*argo.Task]Outcome) Outcome {
	if node != nil && !own.Phase.LeftOut() {
		return own
	}
	var inherited Outcome
	for _, need := range task.Needs {
		branch := branches[need]
		if !branch.Phase.Bad() || inherited.Phase.Bad() && !inherited.mayHaveSucceeded {
			continue
		}
		// A missing task that may follow the failure may have run, and have made up for it.
		mayFollow := slices.ContainsFunc([]argo.Phase{argo.Failed, argo.Error, argo.Omitted}, func(phase argo.Phase) bool {
			return m.decision(dag, task).If(need.Name, phase) != argo.No
		})
		branch.mayHaveSucceeded = branch.mayHaveSucceeded || node == nil && mayFollow && m.lineage.Retried()
		if !inherited.Phase.Bad() || !branch.mayHaveSucceeded {
			inherited = branch
		}
	}
	if inherited.Phase.Bad() {
		return inherited
	}
	return own
}

func (m *members) decision(dag *argo.DAG, task *argo.Task) *argo.Decision {
	if m.blindDecisions[task] == nil {
		m.blindDecisions[task] = dag.Decide(task, func(string) argo.Phase { return "" })
	}
	return m.blindDecisions[task]
}

// undecisiveTask is what a task says that exists and does not fail its DAG outright.
func (m *members) undecisiveTask(own Outcome, node *argo.Node, dag *argo.DAG, task *argo.Task) Outcome {
	group := node.Parent
	switch {
	case own.Phase.Bad() && m.ranDespite(group, dag, task, own.Phase):
		return contradicted(own.Why + ", and a task that needs its success is left from an earlier run")
	case own.Phase.Bad() && (task.Excuses(own.Phase) || m.tolerated(group, dag, task, own.Phase)):
		return Outcome{Phase: argo.Succeeded}
	case own.Phase.Bad():
		return contradicted(own.Why + ", and nothing excuses that")
	case own.unproven() && (task.MayFail() || m.tolerated(group, dag, task, argo.Failed)):
		return lacksProof(own.Why)
	case own.Phase.LeftOut() && slices.ContainsFunc(node.Previous, func(n *argo.Node) bool { return n.Phase.Bad() && n.Parent != group }):
		// Argo inherits along `children`, and so from the last step inside a task that succeeded.
		return lacksProof(fmt.Sprintf("%q was left out after a failure", node.Label()))
	}
	return own
}

// tolerated reports whether a dependent ran that may follow this failure of the task.
func (m *members) tolerated(group *argo.Node, dag *argo.DAG, task *argo.Task, failure argo.Phase) bool {
	return slices.ContainsFunc(task.Dependents, func(dependent *argo.Task) bool {
		node := m.graph.Task(group, dependent.Name)
		if node == nil || node.Phase == argo.Omitted {
			return false
		}
		return m.decision(dag, dependent).If(task.Name, failure) != argo.No
	})
}

// ranDespite reports whether a dependent ran that cannot follow this failure of the task. A retry has kept it.
func (m *members) ranDespite(group *argo.Node, dag *argo.DAG, task *argo.Task, failure argo.Phase) bool {
	return m.lineage.Retried() && slices.ContainsFunc(task.Dependents, func(dependent *argo.Task) bool {
		node := m.graph.Task(group, dependent.Name)
		return node != nil && node.Phase != argo.Omitted && m.decision(dag, dependent).If(task.Name, failure) == argo.No
	})
}

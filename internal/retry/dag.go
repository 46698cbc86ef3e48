package retry

import (
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// dagOf returns the group's tasks, with any parameters in its target filled in, or nil.
func (p *planner) dagOf(group *argo.Node) *argo.DAG {
	template := p.definition.Template(group)
	if template == nil || template.DAG == nil {
		return nil
	}
	return template.DAG.WithTarget(p.changes.fill(template.DAG.Target, group))
}

func (p *planner) dagCauses(group *argo.Node, dag *argo.DAG) (causes selection) {
	decisions := p.decide(group, dag)
	targets := targetsInheriting(dag, func(task *argo.Task) bool {
		if node := p.Graph.Task(group, task.Name); node != nil {
			return p.phase(node).LeftOut()
		}
		return decisions[task].Runs() == argo.No
	})
	fails := map[*argo.Task]bool{}
	for _, task := range slices.Backward(dag.Required) {
		if node := p.Graph.Task(group, task.Name); node != nil && p.phase(node).Bad() {
			fails[task] = p.failsDAG(group, task, node, targets[task]) || p.keptPast(group, dag, task) || p.handlerFails(group, task, fails, decisions)
		}
	}
	for _, task := range dag.Required {
		node := p.Graph.Task(group, task.Name)
		switch {
		case node == nil:
			causes.addMissing(task.Name, task.MayFail() || task.FailureExpected(argo.Failed))
		case p.due(node), fails[task]:
			causes.resume(node, p.ownReason(node))
		case node.Phase == argo.Omitted && decisions[task].Runs() == argo.Yes:
			causes.restart(node, Reason{Cause: Due})
		}
	}
	return causes
}

// decide evaluates the `depends` of the tasks that have not succeeded.
func (p *planner) decide(group *argo.Node, dag *argo.DAG) map[*argo.Task]*argo.Decision {
	decisions := map[*argo.Task]*argo.Decision{}
	phases := make(map[string]argo.Phase, len(dag.Required))
	for _, task := range dag.Required {
		node := p.Graph.Task(group, task.Name)
		if node == nil || node.Phase == argo.Omitted || p.phase(node).Bad() {
			decisions[task] = dag.Decide(task, func(name string) argo.Phase { return phases[name] })
		}
		switch {
		case node == nil && decisions[task].Runs() == argo.No:
			phases[task.Name] = argo.Omitted
		case node != nil && !p.open(node) && !p.isDaemon(node): // A daemon's phase has changed since it counted.
			phases[task.Name] = p.phase(node)
		}
	}
	return decisions
}

// inheritance says what the targets that were left out make of a task's failure, which Argo hands on to them.
type inheritance struct {
	reachesTarget bool
	// These report a target whose continueOn does not cover the phase.
	failsIfFailed, failsIfError bool
}

func targetsInheriting(dag *argo.DAG, leftOut func(*argo.Task) bool) map[*argo.Task]inheritance {
	all := make(map[*argo.Task]inheritance, len(dag.Required))
	for _, task := range slices.Backward(dag.Required) {
		if !leftOut(task) {
			continue
		}
		own := all[task]
		for _, need := range task.Needs {
			sum := all[need]
			sum.reachesTarget = sum.reachesTarget || own.reachesTarget || task.IsTarget
			sum.failsIfFailed = sum.failsIfFailed || own.failsIfFailed || task.IsTarget && !task.Excuses(argo.Failed)
			sum.failsIfError = sum.failsIfError || own.failsIfError || task.IsTarget && !task.Excuses(argo.Error)
			all[need] = sum
		}
	}
	return all
}

// failsDAG reports a failure that decides the DAG's outcome, or that Argo hides although its author did not.
func (p *planner) failsDAG(group *argo.Node, task *argo.Task, node *argo.Node, targets inheritance) bool {
	phase, succeeded := p.phase(node), p.phase(group) == argo.Succeeded
	if succeeded && p.isDaemon(node) {
		return false
	}
	excused := p.excused(group, task.Step, node)
	if task.IsTarget && !excused {
		return true
	}
	if targets.reachesTarget && !excused && !task.FailureExpected(phase) {
		return true
	}
	return !succeeded && (phase == argo.Failed && targets.failsIfFailed || phase == argo.Error && targets.failsIfError)
}

// keptPast reports a failure that nothing shows, because an earlier retry kept a task that needs its success.
func (p *planner) keptPast(group *argo.Node, dag *argo.DAG, task *argo.Task) bool {
	failure := p.phase(p.Graph.Task(group, task.Name))
	return slices.ContainsFunc(task.Dependents, func(dependent *argo.Task) bool {
		node := p.Graph.Task(group, dependent.Name)
		if node == nil || !p.outdated[node.Index] {
			return false
		}
		return dag.Decide(dependent, func(string) argo.Phase { return "" }).If(task.Name, failure) == argo.No
	})
}

// handlerFails reports a failure that is not handled after all: a task that ran only because of it has failed the
// DAG, and none has succeeded after it.
func (p *planner) handlerFails(group *argo.Node, task *argo.Task, fails map[*argo.Task]bool, decisions map[*argo.Task]*argo.Decision) bool {
	failed := false
	for _, dependent := range task.Dependents {
		if node := p.Graph.Task(group, dependent.Name); node != nil && p.phase(node) == argo.Succeeded {
			return false
		}
		failed = failed || fails[dependent] && decisions[dependent].If(task.Name, argo.Succeeded) == argo.No
	}
	return failed
}

func (p *planner) cutDAG(group *argo.Node) (selection, bool) {
	dag := p.dagOf(group)
	if dag == nil {
		return selection{}, false
	}
	chosen := p.dagCauses(group, dag)
	explained := !chosen.empty()
	for _, task := range dag.Required {
		node := p.Graph.Task(group, task.Name)
		if node == nil {
			continue
		}
		if reason, found := p.obstacle(node, task.IsTarget); found {
			chosen.resume(node, reason)
		}
	}
	spread := &spread{planner: p, group: group, dag: dag, chosen: &chosen, runs: map[*argo.Task]bool{}, needed: map[*argo.Task]bool{}}
	spread.fromChosen()
	explained = spread.resumeInherited() || explained
	// A DAG that no task has failed lacks an output, which a failed one may have owed it.
	for _, task := range dag.Required {
		if node := p.Graph.Task(group, task.Name); !explained && p.phase(group).Bad() && node != nil && p.phase(node).Bad() {
			chosen.resume(node, p.ownReason(node))
		}
	}
	spread.fromChosen()
	return chosen, true
}

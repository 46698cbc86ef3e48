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
		return decisions[task] == argo.No
	})
	for _, task := range dag.Required {
		node := p.Graph.Task(group, task.Name)
		switch {
		case node == nil:
			causes.missing = append(causes.missing, task.Name)
		case p.due(node), p.failsDAG(group, task, node, targets[task]):
			causes.resume(node, p.ownReason(node))
		case node.Phase == argo.Omitted && decisions[task] == argo.Yes:
			causes.restart(node, Reason{Cause: Due})
		}
	}
	return causes
}

// decide evaluates the `depends` of the tasks that are omitted or have no node.
func (p *planner) decide(group *argo.Node, dag *argo.DAG) map[*argo.Task]argo.Truth {
	decisions := map[*argo.Task]argo.Truth{}
	phases := make(map[string]argo.Phase, len(dag.Required))
	for _, task := range dag.Required {
		node := p.Graph.Task(group, task.Name)
		if node == nil || node.Phase == argo.Omitted {
			decisions[task] = dag.Decide(task, func(name string) argo.Phase { return phases[name] }).Runs()
		}
		switch {
		case node == nil && decisions[task] == argo.No:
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
	if !phase.Bad() || succeeded && p.isDaemon(node) {
		return false
	}
	excused := task.Excuses(phase)
	if task.IsTarget && !excused {
		return true
	}
	if targets.reachesTarget && !excused && !task.FailureExpected(phase) {
		return true
	}
	return !succeeded && (phase == argo.Failed && targets.failsIfFailed || phase == argo.Error && targets.failsIfError)
}

func (p *planner) cutDAG(group *argo.Node) (selection, bool) {
	dag := p.dagOf(group)
	if dag == nil {
		return selection{}, false
	}
	chosen := p.dagCauses(group, dag)
	unexplained := chosen.empty() && p.phase(group).Bad()
	for _, task := range dag.Required {
		node := p.Graph.Task(group, task.Name)
		if node == nil {
			continue
		}
		if reason, found := p.obstacle(node, task.IsTarget); found {
			chosen.resume(node, reason)
		} else if unexplained && p.failedOrHookFailed(node) {
			chosen.resume(node, p.ownReason(node))
		}
	}
	spread := &spread{planner: p, group: group, dag: dag, chosen: &chosen, runs: map[*argo.Task]bool{}, needed: map[*argo.Task]bool{}}
	spread.fromChosen()
	return chosen, true
}

// failedOrHookFailed includes the hooks of a Retry node, since Argo links the next task from the last of those.
func (p *planner) failedOrHookFailed(node *argo.Node) bool {
	if p.phase(node).Bad() {
		return true
	}
	return node.Type == argo.TypeRetry && slices.ContainsFunc(node.MembersIn(argo.RoleHook), func(hook *argo.Node) bool {
		return p.phase(hook).Bad() && p.leadsOn(hook)
	})
}

// spread adds to a DAG's selection all that follows it, and the daemons and outputs that it needs.
type spread struct {
	*planner
	group  *argo.Node
	dag    *argo.DAG
	chosen *selection
	// runs has the tasks that Argo comes to again, and needed those that they depend on, however far back.
	runs, needed map[*argo.Task]bool
	queue        []*argo.Task
}

func (s *spread) fromChosen() {
	for _, choice := range s.chosen.picks {
		s.add(s.dag.Task(choice.node.Step))
	}
	for _, name := range s.chosen.missing {
		s.add(s.dag.Task(name))
	}
	if len(s.queue) == 0 {
		return
	}
	// Any task may use a daemon that none depends on, through a Service.
	for _, task := range s.dag.Required {
		if len(task.Dependents) == 0 {
			s.restartIfDaemon(task)
		}
	}
	for i := 0; i < len(s.queue); i++ {
		s.restartDependents(s.queue[i])
		s.resumeSources(s.queue[i])
		s.restartDaemonsBefore(s.queue[i])
	}
}

func (s *spread) add(task *argo.Task) {
	if !s.runs[task] {
		s.runs[task] = true
		s.queue = append(s.queue, task)
	}
}

func (s *spread) restartDependents(task *argo.Task) {
	for _, dependent := range task.Dependents {
		if node := s.Graph.Task(s.group, dependent.Name); node != nil {
			s.chosen.restart(node, Reason{Cause: Follows, Step: task.Name})
			s.add(dependent)
		}
	}
}

func (s *spread) resumeSources(task *argo.Task) {
	if node := s.Graph.Task(s.group, task.Name); node != nil && node.Type != argo.TypeSkipped {
		return // Argo has filled in its arguments before.
	}
	for _, reference := range task.References() {
		source, node := s.dag.Task(reference.Step), s.Graph.Task(s.group, reference.Step)
		if source != nil && s.lacksOutput(node, reference) {
			s.chosen.resume(node, Reason{Cause: MissingOutput, Step: task.Name})
			s.add(source)
		}
	}
}

func (s *spread) restartDaemonsBefore(task *argo.Task) {
	for stack := []*argo.Task{task}; len(stack) > 0; {
		last := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for _, need := range last.Needs {
			if !s.needed[need] {
				s.needed[need] = true
				s.restartIfDaemon(need)
				stack = append(stack, need)
			}
		}
	}
}

func (s *spread) restartIfDaemon(task *argo.Task) {
	if node := s.Graph.Task(s.group, task.Name); node != nil && s.isDaemon(node) {
		s.chosen.restart(node, Reason{Cause: Daemon})
		s.add(task)
	}
}

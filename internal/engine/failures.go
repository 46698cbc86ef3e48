package engine

import (
	"cmp"
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// Failure is a node's failure, with the innermost node from which it comes.
type Failure struct {
	Phase argo.Phase
	Cause *argo.Node
}

// Failures says, by Node.Index, which nodes have failed or are bound to. It goes by the templates and not by the
// links, so it is what an undamaged run would come to. Work that is missing or open counts for nothing.
type Failures []Failure

// Failures works from the inside out.
func (s *State) Failures() Failures {
	failures := make(Failures, len(s.graph.Nodes))
	for _, node := range slices.Backward(s.graph.Nodes) {
		inner := s.failureInside(node, failures)
		switch phase := s.phase(node); {
		case phase.Bad() && inner.Cause == nil:
			failures[node.Index] = Failure{phase, node}
		case phase.Bad():
			failures[node.Index] = Failure{phase, inner.Cause}
		case inner.Cause != nil && !HandsOnError(node):
			failures[node.Index] = Failure{argo.Failed, inner.Cause}
		default:
			failures[node.Index] = inner
		}
	}
	return failures
}

func (s *State) failureInside(group *argo.Node, failures Failures) Failure {
	switch {
	case !group.Type.Group() || group.Memoization.Hit:
		return Failure{}
	case group.Type == argo.TypeDAG:
		return s.failureOfDAG(group, failures)
	case group.Type == argo.TypeRetry:
		return s.failureOfRetry(group, failures)
	}
	for _, member := range group.Members {
		failure, step := failures[member.Index], s.definition.Step(member)
		// In a DAG, continueOn excuses the whole loop and not its items.
		excused := group.Type == argo.TypeStepGroup && (step == nil || step.Excuses(failure.Phase))
		if failure.Cause != nil && member.Role != argo.RoleHook && !excused && !dropped(s.definition, member) {
			return failure
		}
	}
	return Failure{}
}

// failureOfRetry is that of the last attempt, unless Argo may make another, or has closed the node before it made that one.
func (s *State) failureOfRetry(retry *argo.Node, failures Failures) Failure {
	last := retry.LastAttempt()
	if last == nil || s.phase(retry) == argo.Succeeded {
		return Failure{}
	}
	failure := failures[last.Index]
	if s.open(retry) && s.definition.MayRetry(last, failure.Phase) {
		return Failure{}
	}
	return failure
}

func (s *State) failureOfDAG(group *argo.Node, failures Failures) Failure {
	dag := s.definition.DAG(group)
	if dag == nil {
		return Failure{}
	}
	branches, _ := s.endsOfTasks(group, dag, failures)
	_, decisive := dagPhase(dag, func(task *argo.Task) argo.Phase { return cmp.Or(branches[task].Phase, argo.Succeeded) })
	return branches[decisive]
}

// endsOfTasks gives each task's failure, and by name the phase that it has or is bound to get. A task that is left
// out inherits the failure of one that it needs.
func (s *State) endsOfTasks(group *argo.Node, dag *argo.DAG, failures Failures) (branches map[*argo.Task]Failure, phases map[string]argo.Phase) {
	branches, phases = map[*argo.Task]Failure{}, map[string]argo.Phase{}
	for _, task := range dag.Required {
		node := s.graph.Task(group, task.Name)
		switch {
		case node != nil && failures[node.Index].Cause != nil:
			branches[task], phases[task.Name] = failures[node.Index], failures[node.Index].Phase
		case node != nil && !s.open(node):
			phases[task.Name] = s.phase(node)
		case node == nil && dag.Decide(task, func(name string) argo.Phase { return phases[name] }).Runs() == argo.No:
			phases[task.Name] = argo.Omitted
		}
		if at := slices.IndexFunc(task.Needs, func(need *argo.Task) bool { return branches[need].Cause != nil }); at >= 0 && phases[task.Name].LeftOut() {
			branches[task] = branches[task.Needs[at]]
		}
	}
	return branches, phases
}

// WithErrorsHandedOn returns the state in which each task that failed over an Error inside it is Error itself. That is
// how its dependents can see it, since Argo links them from the task's last step.
func (s *State) WithErrorsHandedOn() *State {
	errors := map[*argo.Node]argo.Phase{}
	for index, failure := range s.Failures() {
		node := s.graph.Nodes[index]
		if failure.Cause != nil && s.phase(failure.Cause) == argo.Error && node.Role == argo.RoleStep && node.Parent.Type == argo.TypeDAG {
			errors[node] = argo.Error
		}
	}
	return s.With(errors)
}

// FirstMissing names the first step or task that a step group or a DAG has no node for, or gives "".
func (s *State) FirstMissing(group *argo.Node) string {
	if dag := s.definition.DAG(group); dag != nil && group.Type == argo.TypeDAG {
		for _, task := range dag.Required {
			if s.graph.Task(group, task.Name) == nil {
				return task.Name
			}
		}
	}
	steps, _ := s.definition.Steps(group)
	if lacking := s.lacking(group, steps); len(lacking) > 0 {
		return lacking[0].Name
	}
	return ""
}

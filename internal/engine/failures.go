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
	// passedOn is the phase that a task which is left out after the node inherits. Argo links that from the node's
	// last steps, so an Error comes through although it has made the steps around it Failed.
	passedOn argo.Phase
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
			failures[node.Index] = Failure{Phase: phase, Cause: node}
		case phase.Bad():
			failures[node.Index] = Failure{phase, inner.Cause, inner.passedOn}
		case inner.Cause != nil && !HandsOnError(node):
			failures[node.Index] = Failure{argo.Failed, inner.Cause, inner.passedOn}
		default:
			failures[node.Index] = inner
		}
		if failure := &failures[node.Index]; failure.Cause != nil {
			failure.passedOn = s.passedOn(node, failures)
		}
	}
	return failures
}

func (s *State) passedOn(node *argo.Node, failures Failures) argo.Phase {
	failure := failures[node.Index]
	mayPassPreferred := func(member *argo.Node) bool {
		own := failures[member.Index]
		return member.Role != argo.RoleHook && (own.passedOn == s.preferred || member.Type == argo.TypeRetry && own.Phase == s.preferred)
	}
	switch {
	case node.IsLeaf() || node.Type == argo.TypeRetry && !retriesGroup(node):
		return failure.Phase
	case failure.Cause == node && failure.Phase == argo.Error:
		return argo.Error
	case failure.Cause == node: // The retry has deleted the step that failed.
		return s.preferred
	case node.Type != argo.TypeSteps && node.Type != argo.TypeRetry && slices.ContainsFunc(node.Members, mayPassPreferred):
		return s.preferred
	}
	return failure.passedOn
}

// OfOneKind reports that the failures which count are all Failed or all Error, as the groups around them are. Otherwise a DAG
// takes whichever its search of the links finds first, even an excused one, and a condition or a retryStrategy may go by that.
func (s *State) OfOneKind() bool {
	kinds, replaced := map[argo.Phase]bool{}, s.rightlyReplaced()
	for at, failure := range s.Failures() {
		if failure.Cause != nil && !replaced[at] {
			kinds[failure.Phase] = true
		}
	}
	return len(kinds) <= 1
}

func retriesGroup(retry *argo.Node) bool {
	last := retry.LastAttempt()
	return last != nil && !last.IsLeaf()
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
	members := slices.All(group.Members)
	if group.Type == argo.TypeTaskGroup {
		members = slices.Backward(group.Members) // A loop of a DAG takes the phase of its last failed item.
	}
	for _, member := range members {
		failure, step := failures[member.Index], s.definition.Step(member)
		// In a DAG, continueOn excuses the whole loop and not its items.
		excused := group.Type == argo.TypeStepGroup && (step == nil || step.Excuses(failure.Phase))
		if failure.Cause != nil && member.Role != argo.RoleHook && !excused && !dropped(s.definition, member) {
			return failure
		}
	}
	return Failure{}
}

// failureOfRetry is that of the last attempt that Argo did not make by mistake, unless it may make another.
func (s *State) failureOfRetry(retry *argo.Node, failures Failures) Failure {
	last := s.decidingAttempt(retry)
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
		if phases[task.Name].LeftOut() {
			branches[task] = s.inherited(group, task, branches)
		}
	}
	return branches, phases
}

// inherited is the failure that a task gets if it is left out. Argo takes whichever its search of the links finds
// first, so that may be any of those before it.
func (s *State) inherited(group *argo.Node, task *argo.Task, branches map[*argo.Task]Failure) (failure Failure) {
	for _, need := range task.Needs {
		before := branches[need]
		// Only what follows the template around a Retry node is linked from inside its attempt.
		if node := s.graph.Task(group, need.Name); node != nil && node.Type == argo.TypeRetry {
			before.passedOn = before.Phase
		}
		if before.Cause != nil && (failure.Cause == nil || failure.Phase != s.preferred && before.passedOn == s.preferred) {
			failure = Failure{before.passedOn, before.Cause, before.passedOn}
		}
	}
	return failure
}

// OnlyWorkFailed reports that each failure which counts comes from a leaf, even one that a retry has deleted. Any other may
// be an error of a group's own. No link carries that, so a first run can lose it and go on.
func (s *State) OnlyWorkFailed() bool {
	replaced := s.rightlyReplaced()
	for at, failure := range s.Failures() {
		if failure.Cause != nil && !replaced[at] && !s.comesFromWork(failure.Cause) {
			return false
		}
	}
	return true
}

func (s *State) comesFromWork(cause *argo.Node) bool {
	switch {
	case !cause.Type.Group():
		return true
	case cause.ClosedByArgo():
		return false
	}
	return s.phase(cause) != argo.Error || HandsOnError(cause) && !s.mayErr(cause)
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

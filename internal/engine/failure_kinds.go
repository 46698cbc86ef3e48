package engine

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// A DAG that has both a Failed and an Error in it takes whichever its search of the links finds first. A retry changes
// the order of the links, since Argo adds each node that it makes again after those that were kept.

// failsAlike holds for an open DAG in which that order cannot decide what runs.
func (d inspection) failsAlike(node *argo.Node) string {
	if d.unfulfilled(node) && d.mayFailEitherWay[node.Index] && d.goesByLinkOrder(node) {
		return fmt.Sprintf("the order of its links may decide whether %q ends as Failed or as Error", node.Label())
	}
	return ""
}

// passesOnAlike holds unless a task has both kinds of failure in it, and a retry has made one of them again.
func (d inspection) passesOnAlike(node *argo.Node) string {
	ranAgain := node.Type.Group() && d.mayBeKept(node) && !d.past.EndedInFirstRun[node]
	if ranAgain && d.task(node) != nil && d.phase(node).Bad() && d.mayFailEitherWay[node.Index] && d.toldApart[node.Parent.Index] {
		return fmt.Sprintf("the order of the links in %q may decide between Failed and Error", node.Label())
	}
	return ""
}

// goesByLinkOrder reports a DAG that a retry may have kept, and whose kind of failure is inherited and matters.
func (d inspection) goesByLinkOrder(node *argo.Node) bool {
	return node.Type == argo.TypeDAG && d.mayBeKept(node) && d.toldApart[node.Index] && d.mayInherit(node)
}

// mayInherit reports a DAG with a target that is or may be left out. Any other target has a phase of its own.
func (s *State) mayInherit(group *argo.Node) bool {
	dag := s.definition.DAG(group)
	return dag == nil || slices.ContainsFunc(dag.Targets(), func(target *argo.Task) bool {
		node := s.graph.Task(group, target.Name)
		return node == nil || s.phase(node).LeftOut()
	})
}

// mayFailEitherWay marks, by Node.Index, the nodes that have or may yet get both kinds of failure in them, excused or not.
func (s *State) mayFailEitherWay(failures Failures, ahead []bool) []bool {
	failed, errored, either := s.flags(), s.flags(), s.flags()
	replaced := s.rightlyReplaced()
	for _, node := range slices.Backward(s.graph.Nodes) {
		at := node.Index
		failed[at] = failed[at] || failures[at].Phase == argo.Failed
		errored[at] = errored[at] || failures[at].Phase == argo.Error || s.unfulfilled(node) && s.mayErr(node)
		either[at] = ahead[at] || failed[at] && errored[at]
		if node.Parent != nil && node.Role != argo.RoleHook && (node.Role != argo.RoleAttempt || !replaced[at]) {
			failed[node.Parent.Index] = failed[node.Parent.Index] || failed[at]
			errored[node.Parent.Index] = errored[node.Parent.Index] || errored[at]
		}
	}
	return either
}

// toldApart marks, by Node.Index, the groups after which Argo may run other steps for a Failed than for an Error.
// byExitHandler says whether that goes for the entrypoint, and mayRetry which Retry nodes count.
func (s *State) toldApart(byExitHandler bool, mayRetry func(*argo.Node) bool) []bool {
	apart := s.flags()
	for _, node := range s.graph.Nodes {
		if node.Parent == nil || node.Role == argo.RoleHook {
			apart[node.Index] = node.Parent == nil && byExitHandler
		} else {
			apart[node.Index] = apart[node.Parent.Index]
		}
		apart[node.Index] = apart[node.Index] || node.Type.Group() && s.tellsApart(node, mayRetry)
	}
	return apart
}

func (s *State) tellsApart(group *argo.Node, mayRetry func(*argo.Node) bool) bool {
	if group.Type == argo.TypeRetry && mayRetry(group) && (len(s.definition.RetriedPhases(group)) == 1 || !s.definition.RetriesByPhaseAlone(group)) {
		return true
	}
	if step := s.definition.Step(group); step != nil && step.ExcusesOneKind() {
		return true
	}
	if task := s.task(group); task != nil && slices.ContainsFunc(task.Dependents, (*argo.Task).TellsFailuresApart) {
		return true
	}
	// A target's continueOn also covers a failure that it inherits.
	dag := s.definition.DAG(group)
	return dag != nil && slices.ContainsFunc(dag.Targets(), func(target *argo.Task) bool { return target.ExcusesOneKind() })
}

package engine

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// isLinked holds for a node that has the links which Argo makes, as far as a DAG has yet to follow them. A DAG finds
// its phase by those links, and overlooks a failure to which none leads.
func (d inspection) isLinked(node *argo.Node) string {
	if node.Dangling {
		return fmt.Sprintf("%q links to a node that does not exist", node.Label())
	}
	if d.unfulfilled(node) && node.Type == argo.TypeDAG {
		return d.tasksAreLinked(node)
	}
	if !d.linksFrom(node) {
		return ""
	}
	if !d.unfulfilled(node) {
		last := d.outbound(node)
		if len(last) == 0 || slices.ContainsFunc(last, func(end *argo.Node) bool { return !d.assessed[end.Index] }) {
			return fmt.Sprintf("%q has lost its last steps, so nothing would link what follows it", node.Label())
		}
		if !d.handsOnPhase(node, d.branch) {
			return fmt.Sprintf("no link would pass the failure of %q on to what follows it", node.Label())
		}
	}
	return ""
}

func (d inspection) tasksAreLinked(group *argo.Node) string {
	for _, task := range d.definition.DAG(group).Required {
		node := d.graph.Task(group, task.Name)
		if node != nil && !d.assessed[node.Index] {
			return fmt.Sprintf("the link to the task %q is cut", node.Label())
		}
		for _, need := range task.Needs {
			if before := d.graph.Task(group, need.Name); before != nil && d.hidesFailure(before, need, node) {
				return fmt.Sprintf("no link would pass the failure of %q on to %q", before.Label(), task.Name)
			}
		}
	}
	return ""
}

// isLinkedTo holds for a node to which a link leads. Without one, the DAGs around it overlook the node and all that follows
// it, however deep it lies.
func (d inspection) isLinkedTo(node *argo.Node) string {
	if d.inOpenDAG[node.Index] && len(node.Previous) == 0 {
		return fmt.Sprintf("no link leads to %q", node.Label())
	}
	return ""
}

// wasLinkedTo is isLinkedTo where a DAG has ended already.
func (d inspection) wasLinkedTo(node *argo.Node) string {
	if d.inReclosedDAG[node.Index] && len(node.Previous) == 0 {
		return fmt.Sprintf("a DAG has ended although no link leads to %q", node.Label())
	}
	return ""
}

// insideDAG marks, by Node.Index, the nodes that lie in such a DAG, however deep.
func (s *State) insideDAG(counts func(dag *argo.Node) bool) []bool {
	inside := s.flags()
	for _, node := range s.graph.Nodes {
		if parent := node.Parent; parent != nil {
			inside[node.Index] = inside[parent.Index] || parent.Type == argo.TypeDAG && counts(parent)
		}
	}
	return inside
}

// linksItsFailure holds for a task whose failures reach its dependents, where a DAG around it, however far out, has
// yet to follow those links, or its own was closed without that.
func (d inspection) linksItsFailure(node *argo.Node) string {
	group := node.Parent
	if group == nil || !d.inOpenDAG[node.Index] && (group.ClosedByArgo() || d.past.EndedInFirstRun[group]) {
		return ""
	}
	return d.lostLink(node)
}

// lostLink names a skipped or omitted dependent that has no link from this task, if there is a failure in the task. It
// would inherit even an excused one that way, and can fail the DAG with it.
func (d inspection) lostLink(node *argo.Node) string {
	task := d.task(node)
	if task == nil || !d.hasFailure[node.Index] {
		return ""
	}
	for _, dependent := range task.Dependents {
		after := d.graph.Task(node.Parent, dependent.Name)
		if after != nil && d.phase(after).LeftOut() && !d.isLinkedFrom(after, node) && d.mayInherit(node.Parent) {
			return fmt.Sprintf("no link would pass the failure in %q on to %q", node.Label(), after.Label())
		}
	}
	return ""
}

// hasItsHooks holds unless a kept task lacks one of its hooks, and Argo has skipped a dependent since the retry. That
// would have inherited the hook's failure.
func (d inspection) hasItsHooks(node *argo.Node) string {
	task := d.task(node)
	if task == nil || len(node.MembersIn(argo.RoleHook)) >= len(task.AllHooks()) {
		return ""
	}
	retriedAt := node.Parent.StartedAt
	wasKept := d.firstStarts()[node.Index].Before(retriedAt)
	skippedSince := slices.ContainsFunc(task.Dependents, func(dependent *argo.Task) bool {
		after := d.graph.Task(node.Parent, dependent.Name)
		return after != nil && d.phase(after) == argo.Skipped && !after.StartedAt.Before(retriedAt)
	})
	if wasKept && skippedSince {
		return fmt.Sprintf("a failed hook of %q may have been deleted", node.Label())
	}
	return ""
}

func (s *State) isLinkedFrom(node, before *argo.Node) bool {
	sources := s.linkSources(before)
	return len(sources) > 0 && !slices.ContainsFunc(sources, func(source *argo.Node) bool { return !slices.Contains(source.Next, node) })
}

// failureWithin marks, by Node.Index, the nodes that have failed, excused or not, and those around them. It leaves out
// what another attempt has replaced, and the attempts that Argo made by mistake.
func (s *State) failureWithin() []bool {
	has, replaced := s.flags(), s.rightlyReplaced()
	for _, node := range slices.Backward(s.graph.Nodes) {
		has[node.Index] = has[node.Index] || s.phase(node).Bad()
		counts := node.Role != argo.RoleAttempt || !replaced[node.Index] && !s.byMistake(node)
		if node.Parent != nil && has[node.Index] && counts {
			has[node.Parent.Index] = true
		}
	}
	return has
}

// hidesFailure reports a failed task whose dependent, which has no node or was left out, would not inherit that failure.
func (d inspection) hidesFailure(failed *argo.Node, task *argo.Task, dependent *argo.Node) bool {
	switch {
	case !d.phase(failed).Bad() || task.Excuses(d.phase(failed)):
		return false
	case dependent != nil:
		return d.phase(dependent).LeftOut() && d.branch[dependent.Index] != d.phase(failed)
	}
	return !slices.ContainsFunc(d.outbound(failed), func(last *argo.Node) bool { return d.branch[last.Index] == d.phase(failed) })
}

// linksFrom reports a step, a task or a last attempt from which Argo has yet to link something that a DAG must see.
func (d inspection) linksFrom(node *argo.Node) bool {
	if node.Role == argo.RoleAttempt {
		return node.Type.Group() && node.NextAttempt() == nil && d.followed[node.Index] && node.Boundary != nil && d.open(node.Boundary)
	}
	if node.Role != argo.RoleStep && node.Role != argo.RoleItem || !node.Type.Group() {
		return false
	}
	around := node.Parent
	if around.Type == argo.TypeStepGroup {
		around = around.Parent
	}
	if around == nil || !d.open(around) || !d.followed[node.Index] {
		return false
	}
	dag := d.definition.DAG(around)
	if dag == nil || dag.Task(node.Step) == nil || dag.Task(node.Step).IsTarget {
		return true
	}
	return slices.ContainsFunc(dag.Task(node.Step).Dependents, func(task *argo.Task) bool { return d.graph.Task(around, task.Name) == nil })
}

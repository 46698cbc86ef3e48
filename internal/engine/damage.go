package engine

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// Damage says how the state differs from any that an undamaged run could have left, or gives "". In a damaged one
// Argo can lose a failure, skip work or repeat it, so it must not be made to go on there.
func (s *State) Damage(starts Starts) string {
	d := inspection{pass: s.run(), failures: s.Failures(), stale: s.stale(starts)}
	reach, replaced := s.Reach(), s.rightlyReplaced()
	needsLink := s.flags()
	for _, node := range s.graph.Nodes {
		needsLink[node.Index] = d.isFollowed(node, needsLink)
		var damage string
		switch {
		case node.Odd():
			damage = fmt.Sprintf("the node %q %s", node.Label(), node.Oddity)
		case s.unfulfilled(node) && !reach[node.Index]:
			damage = fmt.Sprintf("%q is open where Argo never comes", node.Label())
		case replaced[node.Index]:
		case node.Dangling:
			damage = fmt.Sprintf("%q links to a node that does not exist", node.Label())
		case s.unfulfilled(node):
			damage = d.inOpen(node)
		default:
			damage = d.inClosed(node, needsLink[node.Index])
		}
		if damage != "" {
			return damage
		}
	}
	return ""
}

type inspection struct {
	*pass
	failures Failures
	stale    []bool
}

// isFollowed reports a node from whose last steps Argo must link what comes next, since a DAG finds its phase by those links.
func (d inspection) isFollowed(node *argo.Node, followed []bool) bool {
	parent := node.Parent
	switch {
	case parent == nil || node.Role == argo.RoleHook:
		return false
	case parent.Type == argo.TypeDAG:
		dag := d.definition.DAG(parent)
		return followed[parent.Index] || dag == nil || dag.Task(node.Step) == nil || len(dag.Task(node.Step).Dependents) > 0
	}
	// What follows a Retry node is linked from its last attempt, and not from the steps in that.
	return followed[parent.Index] && parent.Type != argo.TypeRetry
}

// inOpen checks a node that Argo is in the middle of.
func (d inspection) inOpen(node *argo.Node) string {
	if group := node.PartOf(); group != nil && !d.open(group) {
		return fmt.Sprintf("%q is open in %q, which has ended", node.Label(), group.Label())
	}
	if node.IsExitHook() && d.unfulfilled(node.Parent) {
		return fmt.Sprintf("%q has begun although %q has not ended", node.Label(), node.Parent.Label())
	}
	if FailsFast(d.definition, node) && d.failed[node] {
		return fmt.Sprintf("failFast would end %q without linking what follows it", node.Label())
	}
	switch node.Type {
	case argo.TypeSteps:
		return d.inSteps(node)
	case argo.TypeDAG:
		return d.inDAG(node)
	case argo.TypeRetry:
		return d.inRetry(node)
	}
	return ""
}

func (d inspection) inSteps(steps *argo.Node) string {
	for _, group := range steps.MembersIn(argo.RoleStepGroup) {
		before := d.graph.Member(steps, argo.RoleStepGroup, group.Number-1)
		if group.Number > 0 && (before == nil || d.phase(before) != argo.Succeeded) {
			return fmt.Sprintf("%s has begun although the steps before it have not succeeded", group.Label())
		}
	}
	return ""
}

func (d inspection) inRetry(retry *argo.Node) string {
	if slices.ContainsFunc(retry.Members, d.byMistake) {
		return fmt.Sprintf("%q has an attempt that Argo made by mistake", retry.Label())
	}
	return ""
}

func (d inspection) inDAG(group *argo.Node) string {
	dag := d.definition.DAG(group)
	if dag == nil {
		return fmt.Sprintf("the template of %q cannot be found", group.Label())
	}
	for _, task := range dag.Required {
		node := d.graph.Task(group, task.Name)
		if node != nil && !d.assessed[node.Index] {
			return fmt.Sprintf("the link to the task %q is cut", node.Label())
		}
		for _, need := range task.Needs {
			before := d.graph.Task(group, need.Name)
			if node != nil && (before == nil || d.unfulfilled(before)) {
				return fmt.Sprintf("the task %q has been decided although %q, which it needs, has not ended", node.Label(), need.Name)
			}
			if before != nil && d.hidesFailure(before, need, node) {
				return fmt.Sprintf("no link would pass the failure of %q on to %q", before.Label(), task.Name)
			}
		}
	}
	return ""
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

// inClosed checks a node that Argo has gone past, or will.
func (d inspection) inClosed(node *argo.Node, followed bool) string {
	if failure := d.failures[node.Index]; failure.Cause != nil && !d.phase(node).Bad() {
		return fmt.Sprintf("%q is Succeeded although %q in it failed", node.Label(), failure.Cause.Label())
	}
	if d.omittedRuns(node) != argo.No && d.mayHaveChanged(node) {
		return fmt.Sprintf("the task %q is Omitted although it may be due", node.Label())
	}
	if d.stale[node.Index] {
		return fmt.Sprintf("%q was decided before the work that it follows ran again", node.Label())
	}
	if node.Type.Work() && d.phase(node).Bad() && node.StoppedByShutdown() {
		return fmt.Sprintf("%q was cut short by a stop, and the retry did not run it again", node.Label())
	}
	if d.readsWrongAttempt(node) {
		return fmt.Sprintf("what follows %q would read an attempt that Argo made by mistake", node.Label())
	}
	if d.phase(node) == argo.Succeeded && !node.Memoization.Hit && d.mayLackWork(node) {
		return fmt.Sprintf("the retry may have deleted work in %q, which Argo would not run again", node.Label())
	}
	if node.Role == argo.RoleItem && d.phase(node).Bad() && dropped(d.definition, node) {
		return fmt.Sprintf("%q has failed, and is no item of its loop any more", node.Label())
	}
	if d.linksFrom(node, followed) {
		last := d.outbound(node)
		if len(last) == 0 || slices.ContainsFunc(last, func(end *argo.Node) bool { return !d.assessed[end.Index] }) {
			return fmt.Sprintf("%q has lost its last steps, so nothing would link what follows it", node.Label())
		}
	}
	return ""
}

// mayHaveChanged reports an Omitted task that is due, or that needs one which has no final phase. Argo's own
// decision stands where the `depends` only cannot be evaluated here.
func (d inspection) mayHaveChanged(omitted *argo.Node) bool {
	task := d.definition.DAG(omitted.Parent).Task(omitted.Step)
	return d.omittedRuns(omitted) == argo.Yes || slices.ContainsFunc(task.Needs, func(need *argo.Task) bool {
		node := d.graph.Task(omitted.Parent, need.Name)
		return node == nil || d.unfulfilled(node)
	})
}

// linksFrom reports a step or task from which Argo has yet to link something that a DAG must see.
func (d inspection) linksFrom(node *argo.Node, followed bool) bool {
	if node.Role != argo.RoleStep && node.Role != argo.RoleItem || !node.Type.Group() {
		return false
	}
	around := node.Parent
	if around.Type == argo.TypeStepGroup {
		around = around.Parent
	}
	if around == nil || !d.open(around) || !followed {
		return false
	}
	dag := d.definition.DAG(around)
	if dag == nil || dag.Task(node.Step) == nil || dag.Task(node.Step).IsTarget {
		return true
	}
	return slices.ContainsFunc(dag.Task(node.Step).Dependents, func(task *argo.Task) bool { return d.graph.Task(around, task.Name) == nil })
}

// outbound returns the nodes whose phases Argo hands to what follows this one, as its getOutboundNodes finds them.
// It is empty if any of them is lost.
func (d inspection) outbound(from *argo.Node) (last []*argo.Node) {
	for stack, seen := []*argo.Node{from}, map[*argo.Node]bool{}; len(stack) > 0; {
		node := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		switch {
		case node == nil:
			return nil
		case seen[node]:
		case node.Role == argo.RoleAttempt:
			last = append(last, node.Parent)
		case node.Type == argo.TypeTaskGroup && len(node.Next) > 0:
			stack = append(stack, node.Next...)
		case node.Type != argo.TypeSteps && node.Type != argo.TypeDAG || node.Memoization.Hit:
			last = append(last, node)
		case len(node.Outbound) == 0:
			return nil
		default:
			for _, id := range node.Outbound {
				stack = append(stack, d.graph.ByID[id])
			}
		}
		seen[node] = true
	}
	return last
}

package engine

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// A state is sound if a first run could have left it. Argo makes each node in the same way, so that is so when each
// node that counts has all of these properties. Each says how a node falls short of it, or gives "", and
// passes only what it knows.
var properties = []func(inspection, *argo.Node) string{
	inspection.hasPlace,
	inspection.canEnd,
	inspection.hasTime,
	inspection.endsAfresh,
	inspection.cameInOrder,
	inspection.wasDue,
	inspection.addsUp,
	inspection.isLinked,
	inspection.readsTrue,
	inspection.failsAlike,
	inspection.endedOverItsWork,
	inspection.endedAlike,
	inspection.excusesAlike,
}

// Damage says how the state differs from any that a first run could have left, or gives "". In a damaged one
// Argo can lose a failure, skip work or repeat it, so it must not be made to go on there. The properties cover only
// Workflows in which argo.Definition.Unsupported finds nothing.
func (s *State) Damage(past Past) string {
	if damage := s.limitInPlay(); damage != "" {
		return damage
	}
	d, settled := s.inspect(past), s.settled(past)
	for _, node := range s.graph.Nodes {
		// All that Argo still asks of such an attempt is whether it has ended.
		if settled[node.Index] && !node.Odd() && !s.unfulfilled(node) {
			continue
		}
		for _, property := range properties {
			if damage := property(d, node); damage != "" {
				return damage
			}
		}
	}
	return s.undueAttempt(past)
}

// inspection has what the properties share. Its slices are by Node.Index.
type inspection struct {
	*pass
	past                           Past
	reach                          Reach
	failures                       Failures
	stale, followed, ahead, unread []bool
	mayFailEitherWay, toldApart    []bool
	hasFailure, lacksWork          []bool
}

func (s *State) inspect(past Past) inspection {
	d := inspection{pass: s.run(), past: past, reach: s.Reach(), failures: s.Failures(), stale: s.stale(past), followed: s.followed(), unread: s.Unread()}
	d.ahead = s.workAhead(d.failures)
	d.mayFailEitherWay, d.toldApart = s.mayFailEitherWay(d.failures, d.ahead), s.toldApart()
	d.hasFailure, d.lacksWork = s.failureWithin(), s.lacksWorkWithin()
	return d
}

// hasPlace holds for a node that its template calls for, where wfmend knows all that the template says.
func (d inspection) hasPlace(node *argo.Node) string {
	if node.Odd() {
		return fmt.Sprintf("the node %q %s", node.Label(), node.Oddity)
	}
	if !d.calledFor(node) {
		return fmt.Sprintf("no template calls for %q", node.Label())
	}
	if node.Type == argo.TypeDAG && d.definition.DAG(node) == nil || node.Type == argo.TypeSteps && d.definition.Template(node) == nil {
		return fmt.Sprintf("the template of %q cannot be found", node.Label())
	}
	if field := d.definition.UnknownField(node); field != "" {
		return fmt.Sprintf("the template of %q has the field %s, whose effect wfmend does not know", node.Label(), field)
	}
	return ""
}

func (d inspection) calledFor(node *argo.Node) bool {
	step := d.definition.Step(node)
	switch node.Role {
	case argo.RoleRoot:
		return node.ID == node.Name
	case argo.RoleStepGroup:
		_, known := d.definition.Steps(node)
		return known
	case argo.RoleStep:
		return step != nil || node.Type == argo.TypeContainer
	case argo.RoleItem:
		// Argo no longer looks at an item that its loop has lost, and so would overlook its failure.
		return step != nil && (!dropped(d.definition, node) || !d.phase(node).Bad())
	case argo.RoleAttempt, argo.RoleHook:
		return true
	default:
		return false
	}
}

// canEnd holds for a node that has ended, or that Argo will end in the ordinary way.
func (d inspection) canEnd(node *argo.Node) string {
	group := node.PartOf()
	switch {
	case !d.unfulfilled(node):
		return ""
	case !d.reach[node.Index]:
		return fmt.Sprintf("%q is open where Argo never comes", node.Label())
	case group != nil && !d.open(group):
		return fmt.Sprintf("%q is open in %q, which has ended", node.Label(), group.Label())
	}
	return ""
}

// wasDue holds for a node that Argo would make again as it is, given how the nodes before it now stand.
func (d inspection) wasDue(node *argo.Node) string {
	if d.omittedRuns(node) == argo.Yes {
		return fmt.Sprintf("the task %q is Omitted although it may be due", node.Label())
	}
	if d.ranUndue(node) {
		return fmt.Sprintf("%q was decided before the work that it follows ran again", node.Label())
	}
	if d.unfulfilled(node) && slices.ContainsFunc(node.Members, d.byMistake) {
		return fmt.Sprintf("%q has an attempt that Argo made by mistake", node.Label())
	}
	return ""
}

// addsUp holds for a node whose phase is what its own work came to.
func (d inspection) addsUp(node *argo.Node) string {
	cause := d.failures[node.Index].Cause
	switch {
	case d.unfulfilled(node):
		return ""
	case cause != nil && !d.phase(node).Bad():
		return fmt.Sprintf("%q is Succeeded although %q in it failed", node.Label(), cause.Label())
	case cause == node && node.Type.Group() && !d.mayFailByItself(node):
		return fmt.Sprintf("%q is %s although nothing in it failed", node.Label(), d.phase(node))
	case d.past.CutShort[node]:
		return fmt.Sprintf("%q may have been cut short by a stop, and the retry did not run it again", node.Label())
	case d.phase(node) == argo.Succeeded && !node.Memoization.Hit && d.mayLackWork(node):
		return fmt.Sprintf("the retry may have deleted work in %q, which Argo would not run again", node.Label())
	}
	return ""
}

// mayFailByItself reports a group from which a retry may have deleted the failure, or that could not gather its outputs.
func (s *State) mayFailByItself(group *argo.Node) bool {
	template := s.definition.Template(group)
	return s.mayLackWork(group) || s.phase(group) == argo.Error && template != nil && template.Outputs.Any()
}

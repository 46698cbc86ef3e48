package engine

import (
	"fmt"

	"github.com/wfmend/wfmend/internal/argo"
)

// Damage says how the state differs from any that a first run could have left, or gives "". In a damaged one
// Argo can lose a failure, skip work or repeat it, so it must not be made to go on there. The properties cover only
// Workflows in which argo.Definition.Unsupported finds nothing.
func (s *State) Damage(past Past) string {
	d := s.inspect(past)
	for _, node := range s.graph.Nodes {
		// All that Argo still asks of such an attempt is whether it has ended.
		if d.settled[node.Index] && !node.Odd() && !s.unfulfilled(node) {
			continue
		}
		for _, property := range properties {
			if damage := property.check(d, node); damage != "" {
				return damage
			}
		}
	}
	return ""
}

// Fault is a property that a node lacks, and that cutting the graph around the node does not bring back.
type Fault struct {
	Node *argo.Node
	Why  string
	Cure Cure
}

// Faults finds what an earlier retry has spoilt, so that another does not build on it. It leaves out hooks and mistaken
// attempts, which a retry deletes or Argo no longer reads.
func (s *State) Faults(past Past) (faults []Fault) {
	d, ignored := s.asArgoWentPast(past).inspect(past), s.flags()
	for _, node := range s.graph.Nodes {
		inIgnored := node.Parent != nil && ignored[node.Parent.Index]
		ignored[node.Index] = inIgnored || d.settled[node.Index] || node.Role == argo.RoleHook || s.byMistake(node)
		for _, property := range properties {
			if ignored[node.Index] || property.cure == Cutting {
				continue
			}
			if why := property.check(d, node); why != "" {
				faults = append(faults, Fault{node, why, property.cure})
			}
		}
	}
	return faults
}

// asArgoWentPast gives stopped daemons, and replaced attempts that are open again, the phases with which Argo went on.
func (s *State) asArgoWentPast(past Past) *State {
	phases := map[*argo.Node]argo.Phase{}
	for daemon := range past.StoppedDaemons {
		phases[daemon] = argo.Succeeded
	}
	for _, attempt := range s.graph.Nodes {
		if s.open(attempt) && attempt.NextAttempt() != nil {
			phases[attempt] = s.definition.RetriedPhases(attempt)[0]
		}
	}
	return s.With(phases)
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

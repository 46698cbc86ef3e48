package outcomes

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/engine"
	"github.com/wfmend/wfmend/internal/facts/history"
)

// surroundings works out what the rest of the Workflow says about a group. That comes first because a
// retry deletes the member that failed, and the survivors alone would say Succeeded.
type surroundings struct {
	graph      *argo.Graph
	definition *argo.Definition
	lineage    *history.Lineage
	// decisions has the `depends` of tasks' nodes, as Argo saw it.
	decisions map[*argo.Node]*argo.Decision
}

// constraint is what its surroundings say about one group.
type constraint struct {
	// possible has the phases that the group can have had; nil rules out none.
	possible []argo.Phase
	why      string
}

var finalPhases = []argo.Phase{argo.Succeeded, argo.Failed, argo.Error}

func succeeded(why string) constraint { return constraint{finalPhases[:1], why} }

func (c constraint) allows(phase argo.Phase) bool {
	return c.possible == nil || slices.Contains(c.possible, phase)
}

func (c constraint) provesSuccess() bool { return slices.Equal(c.possible, finalPhases[:1]) }

// weigh gives a group its outcome. Where surroundings and members disagree, neither is proof.
func weigh(around constraint, members Outcome) Outcome {
	switch {
	case members.Doubt == PodUnknown || around.possible == nil:
		return members
	case len(around.possible) == 0:
		return contradicted("the tasks that depend on it contradict each other")
	case members.Phase == argo.Succeeded && !around.allows(argo.Succeeded), members.Phase.Bad() && around.provesSuccess():
		return contradicted(fmt.Sprintf("%s, yet %s", around.why, members.Why))
	case around.provesSuccess() && (members.Phase == argo.Succeeded || members.lacksProof()):
		return proven(argo.Succeeded, around.why)
	case around.allows(argo.Succeeded):
		return members
	case members.Phase.Bad() && around.allows(members.Phase):
		return proven(members.Phase, around.why)
	case members.Doubt == LacksOutputs && around.allows(argo.Error):
		return proven(argo.Error, around.why)
	default:
		return proven(around.possible[0], around.why)
	}
}

// constraints works from the outside in, since a group's success can prove that of those in it.
func (s *surroundings) constraints() []constraint {
	constraints := make([]constraint, len(s.graph.Nodes))
	for _, node := range s.graph.Nodes {
		if !node.Type.Group() || !node.Phase.Open() || node.Parent == nil {
			continue
		}
		c := s.fromFollowers(node)
		parentSucceeded := s.succeededAround(node) || constraints[node.Parent.Index].provesSuccess()
		if c.allows(argo.Succeeded) && !c.provesSuccess() && parentSucceeded && s.parentNeeds(node) {
			c = succeeded(fmt.Sprintf("%q succeeded, which it could not have if this group had failed", node.Parent.Label()))
		}
		constraints[node.Index] = c
	}
	return constraints
}

// succeededAround reports a parent that Argo closed as Succeeded in the run in which the group ran. One
// that it closed after a retry proves nothing: Argo cannot have looked at a group that is still open.
func (s *surroundings) succeededAround(group *argo.Node) bool {
	parent := group.Parent
	return parent.Phase == argo.Succeeded && parent.ClosedByArgo() && !parent.Odd() &&
		!s.lineage.RanBefore(parent, parent.StartedAt) && parent.FinishedAt.Before(group.StartedAt)
}

// fromFollowers asks what Argo went on to do after the group had ended.
func (s *surroundings) fromFollowers(group *argo.Node) constraint {
	switch group.Role {
	case argo.RoleAttempt:
		return s.fromNextAttempt(group)
	case argo.RoleStepGroup:
		next := s.graph.Member(group.Parent, argo.RoleStepGroup, group.Number+1)
		if next != nil && s.lineage.Followed(next, group) {
			return succeeded("the next steps ran before the retry")
		}
	case argo.RoleStep:
		if dag := s.definition.DAG(group.Parent); dag != nil && dag.Task(group.Step) != nil {
			return s.fromDependents(group, dag)
		}
	default:
	}
	return constraint{}
}

// fromDependents rules out each phase under which a dependent would not have fared as it did.
func (s *surroundings) fromDependents(group *argo.Node, dag *argo.DAG) constraint {
	var c constraint
	possible := slices.Clone(finalPhases)
	for _, task := range dag.Task(group.Step).Dependents {
		dependent := s.graph.Task(group.Parent, task.Name)
		if dependent == nil || !s.lineage.Followed(dependent, group) {
			continue
		}
		contrary, fared := argo.No, "ran"
		if dependent.Phase == argo.Omitted {
			contrary, fared = argo.Yes, "was omitted"
		}
		if s.decisions[dependent] == nil {
			s.decisions[dependent] = dag.Decide(task, func(name string) argo.Phase {
				return s.phaseSeenBy(dependent, s.graph.Task(group.Parent, name))
			})
		}
		left := len(possible)
		possible = slices.DeleteFunc(possible, func(phase argo.Phase) bool {
			return s.decisions[dependent].If(group.Step, phase) == contrary
		})
		if len(possible) < left {
			c = constraint{possible, fmt.Sprintf("%q %s before the retry, which needs this group to be %s",
				task.Name, fared, either(possible))}
		}
	}
	return c
}

// phaseSeenBy is the phase that a task had when its dependent was decided, or "" if it may have changed.
func (s *surroundings) phaseSeenBy(dependent, task *argo.Node) argo.Phase {
	if task == nil || task.Odd() || !task.ClosedByArgo() || task.WasDaemon() || task.Type == argo.TypeRetry ||
		task.FinishedAt.IsZero() || s.lineage.RanBefore(dependent, task.FinishedAt) {
		return ""
	}
	return task.Phase
}

func either(phases []argo.Phase) string {
	text := ""
	for _, phase := range phases {
		if text != "" {
			text += " or "
		}
		text += string(phase)
	}
	return text
}

// parentNeeds reports whether the group's parent can only succeed if the group does.
func (s *surroundings) parentNeeds(group *argo.Node) bool {
	parent := group.Parent
	switch group.Role {
	case argo.RoleStepGroup:
		return true
	case argo.RoleAttempt:
		// An attempt that the retry started, or that follows a success, is not the one that counted.
		return s.lineage.RanBefore(group, group.StartedAt) && slices.Contains(group.Previous, parent) &&
			!slices.ContainsFunc(parent.MembersIn(argo.RoleAttempt), func(n *argo.Node) bool { return n.Phase == argo.Succeeded })
	case argo.RoleStep, argo.RoleItem:
		step := s.definition.Step(group)
		if step == nil {
			return false
		}
		// A retry with other parameters can drop an item, and Argo then closes the loop without it.
		if _, fixed := step.Items(); group.Role == argo.RoleItem && !fixed {
			return false
		}
		if parent.Type == argo.TypeTaskGroup {
			return true
		}
		if dag := s.definition.DAG(parent); dag != nil {
			task := dag.Task(group.Step)
			return task != nil && engine.FailsDAG(task, argo.Failed) && engine.FailsDAG(task, argo.Error)
		}
		return parent.Type == argo.TypeStepGroup && !step.MayFail()
	default:
		return false
	}
}

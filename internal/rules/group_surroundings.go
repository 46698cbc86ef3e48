package rules

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// testimony is what the rest of the Workflow says about a group. It is asked first because a retry
// deletes the member that failed, and the survivors alone would say Succeeded.
type testimony struct {
	// possible has the phases that the group can have had; nil rules out none.
	possible []argo.Phase
	why      string
}

var finalPhases = []argo.Phase{argo.Succeeded, argo.Failed, argo.Error}

func succeeded(why string) testimony { return testimony{finalPhases[:1], why} }

func (t testimony) allows(phase argo.Phase) bool {
	return t.possible == nil || slices.Contains(t.possible, phase)
}

func (t testimony) provesSuccess() bool { return slices.Equal(t.possible, finalPhases[:1]) }

// weigh gives a group its outcome. Where surroundings and members disagree, neither is proof.
func weigh(around testimony, members outcome) outcome {
	switch {
	case members.hold == v1alpha1.ReasonPodUnknown || around.possible == nil:
		return members
	case len(around.possible) == 0:
		return unproven("the tasks that depend on it contradict each other")
	case members.phase == argo.Succeeded && !around.allows(argo.Succeeded), members.phase.Bad() && around.provesSuccess():
		return unproven(fmt.Sprintf("%s, yet %s", around.why, members.why))
	case around.provesSuccess() && (members.phase == argo.Succeeded || members.incomplete):
		return proven(argo.Succeeded, around.why)
	case around.allows(argo.Succeeded):
		return members
	case members.phase.Bad() && around.allows(members.phase):
		return proven(members.phase, around.why)
	case members.why == lacksOutputs && around.allows(argo.Error):
		return proven(argo.Error, around.why)
	default:
		return proven(around.possible[0], around.why)
	}
}

// askSurroundings works from the outside in, since a group's success can prove that of those in it.
func (q *inquiry) askSurroundings() []testimony {
	testimonies := make([]testimony, len(q.Graph.Nodes))
	for _, node := range q.Graph.Nodes {
		if !node.Type.Group() || !node.Phase.Open() || node.Parent == nil {
			continue
		}
		t := q.askFollowers(node)
		parentSucceeded := node.Parent.Phase == argo.Succeeded || testimonies[node.Parent.Index].provesSuccess()
		if t.allows(argo.Succeeded) && !t.provesSuccess() && parentSucceeded && q.parentNeeds(node) {
			t = succeeded(fmt.Sprintf("%q succeeded, which needs this group to", node.Parent.Label()))
		}
		testimonies[node.Index] = t
	}
	return testimonies
}

// askFollowers asks what Argo went on to do after the group had ended.
func (q *inquiry) askFollowers(group *argo.Node) testimony {
	switch group.Role {
	case argo.RoleAttempt:
		if next := nextAttempt(group); next != nil {
			return testimony{finalPhases[1:], fmt.Sprintf("the attempt %q replaced it", next.Label())}
		}
	case argo.RoleStepGroup:
		next := q.Graph.Member(group.Parent, argo.RoleStepGroup, group.Number+1)
		if next != nil && q.ranBefore(next, group.StartedAt) {
			return succeeded("the next steps ran before the retry")
		}
	case argo.RoleStep:
		if dag := q.definition.DAG(group.Parent); dag != nil && dag.Task(group.Step) != nil {
			return q.askDependents(group, dag)
		}
	default:
	}
	return testimony{}
}

// askDependents rules out each phase under which a dependent would not have fared as it did.
func (q *inquiry) askDependents(group *argo.Node, dag *argo.DAG) testimony {
	var t testimony
	possible := slices.Clone(finalPhases)
	for _, task := range dag.Task(group.Step).Dependents {
		dependent := q.Graph.Task(group.Parent, task.Name)
		if dependent == nil || !q.ranBefore(dependent, group.StartedAt) {
			continue
		}
		contrary, fared := argo.No, "ran"
		if dependent.Phase == argo.Omitted {
			contrary, fared = argo.Yes, "was omitted"
		}
		if q.decisions[dependent] == nil {
			q.decisions[dependent] = dag.Decide(task, func(name string) argo.Phase {
				return q.phaseSeenBy(dependent, q.Graph.Task(group.Parent, name))
			})
		}
		left := len(possible)
		possible = slices.DeleteFunc(possible, func(phase argo.Phase) bool {
			return q.decisions[dependent].If(group.Step, phase) == contrary
		})
		if len(possible) < left {
			t = testimony{possible, fmt.Sprintf("%q %s before the retry, which needs this group to be %s",
				task.Name, fared, either(possible))}
		}
	}
	return t
}

// phaseSeenBy is the phase that a task had when its dependent was decided, or "" if it may have changed.
func (q *inquiry) phaseSeenBy(dependent, task *argo.Node) argo.Phase {
	if task == nil || !closedByArgo(task) || task.WasDaemon() || task.Type == argo.TypeRetry ||
		task.FinishedAt.IsZero() || q.ranBefore(dependent, task.FinishedAt) {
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
func (q *inquiry) parentNeeds(group *argo.Node) bool {
	parent := group.Parent
	switch group.Role {
	case argo.RoleStepGroup:
		return true
	case argo.RoleAttempt:
		// An attempt that the retry started, or that follows a success, is not the one that counted.
		return q.ranBefore(group, group.StartedAt) && slices.Contains(group.Previous, parent) &&
			!slices.ContainsFunc(attempts(parent), func(n *argo.Node) bool { return n.Phase == argo.Succeeded })
	case argo.RoleStep, argo.RoleItem:
		if parent.Type == argo.TypeTaskGroup {
			return true
		}
		if dag := q.definition.DAG(parent); dag != nil {
			task := dag.Task(group.Step)
			return task != nil && task.IsTarget && !task.MayFail()
		}
		step := q.definition.Step(group)
		return parent.Type == argo.TypeStepGroup && step != nil && !step.MayFail()
	default:
		return false
	}
}

func attempts(retry *argo.Node) []*argo.Node {
	return slices.DeleteFunc(slices.Clone(retry.Members), func(node *argo.Node) bool { return node.Role != argo.RoleAttempt })
}

// nextAttempt looks past gaps in the numbers, which Argo leaves when it counts a hook as an attempt.
func nextAttempt(attempt *argo.Node) *argo.Node {
	siblings := attempt.Parent.Members
	at, _ := slices.BinarySearchFunc(siblings, attempt, func(a, b *argo.Node) int { return a.Index - b.Index })
	for _, sibling := range siblings[at+1:] {
		if sibling.Role == argo.RoleAttempt {
			return sibling
		}
	}
	return nil
}

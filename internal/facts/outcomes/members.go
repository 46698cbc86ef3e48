package outcomes

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/engine"
	"github.com/wfmend/wfmend/internal/facts/history"
)

const lacksTemplate = "its template cannot be found, so its work cannot be counted"

// members works out a group's outcome from what is in it.
type members struct {
	graph      *argo.Graph
	definition *argo.Definition
	lineage    *history.Lineage
	// outcomes must have those of the group's members.
	outcomes Outcomes
	// blindDecisions has the `depends` of tasks, evaluated with no phase known.
	blindDecisions map[*argo.Task]*argo.Decision
	// progressAtRetry is by Node.Index.
	progressAtRetry []argo.Progress
}

// tally keeps the weightiest thing that a group's members say.
type tally struct {
	Outcome
	// excused is a member that failed, and was allowed to.
	excused *argo.Node
}

func (t *tally) excuse(member *argo.Node) {
	if t.excused == nil || member.StoppedByShutdown() {
		t.excused = member
	}
}

func (t *tally) add(o Outcome) {
	lacksWork := t.lacksWork || o.lacksWork
	surer := o.Phase.Bad() && t.Phase.Bad() && t.mayHaveSucceeded && !o.mayHaveSucceeded
	if weight(o) > weight(t.Outcome) || surer {
		t.Outcome = o
	}
	t.lacksWork = lacksWork
}

// weight puts an unknown pod above a failure: the groups around such a pod wait for it.
func weight(o Outcome) int {
	switch {
	case o.Doubt == PodUnknown:
		return 4
	case o.Phase.Bad():
		return 3
	case o.Doubt == Contradicted:
		return 2
	case o.lacksProof():
		return 1
	}
	return 0
}

// outcome holds what is in a group against what its template requires.
func (m *members) outcome(group *argo.Node) Outcome {
	if group.Memoization.Hit {
		return proven(argo.Succeeded, "its result came from the cache")
	}
	if m.lostSuccesses(group) {
		lost := contradicted("the retry deleted work in or after it that had succeeded, so what is missing may not have failed")
		lost.lacksWork = true
		return lost
	}
	t := &tally{Outcome: proven(argo.Succeeded, "all its work is there and succeeded")}
	switch group.Type {
	case argo.TypeSteps:
		m.tallySteps(t, group)
	case argo.TypeStepGroup:
		m.tallyStepGroup(t, group)
	case argo.TypeDAG:
		m.tallyDAG(t, group)
	case argo.TypeTaskGroup:
		m.tallyLoop(t, group, m.definition.Step(group), group.MembersIn(argo.RoleItem), group.Label())
	default:
		m.tallyAttempts(t, group)
	}
	m.tallyExtras(t, group)
	m.tallyTemplate(t, group)
	if t.Phase == argo.Error && !engine.HandsOnError(group) {
		t.Phase = argo.Failed
	}
	return t.Outcome
}

// lostSuccesses reports that --restart-successful, or a stopped daemon's restart, emptied a group.
// Argo keeps the old progress of a group that has nothing left to count.
func (m *members) lostSuccesses(group *argo.Node) bool {
	progress, _ := argo.ParseProgress(group.Progress)
	onlyHooks := !slices.ContainsFunc(group.Members, func(member *argo.Node) bool { return !member.RunsOutside() })
	return (m.lineage.FirstStart(group).IsZero() || onlyHooks) && progress.Done > 0 && !m.abandoned(group)
}

// tallyExtras looks at what no template accounts for.
func (m *members) tallyExtras(t *tally, group *argo.Node) {
	if odd := m.oddAfter(group); odd != nil && t.Doubt != PodUnknown {
		// It may stand for work that seems missing, so not even a failure is proven.
		t.Outcome = oddMember(odd)
	}
	if group.Dangling {
		t.add(contradicted("it lists a member that does not exist"))
	}
	for _, member := range group.Members {
		o := m.memberOutcome(member)
		switch {
		case o.Doubt == PodUnknown:
			t.add(o)
		case member.Role == argo.RoleStray:
			// Required work may only seem missing, so not even a failure is proven.
			if t.Doubt != PodUnknown {
				t.Outcome = contradicted(fmt.Sprintf("%q lies in it under a name that fits no step", member.Label()))
			}
		case m.excusedOnlyIfFailed(member):
			t.add(lacksProof(fmt.Sprintf("%q was allowed to fail, but may have ended in Error, which is not allowed", member.Label())))
		case member.Role == argo.RoleHook && weight(o) > 0:
			t.add(lacksProof(fmt.Sprintf("its hook %q did not succeed", member.Label())))
		case m.awaitsHook(member):
			t.add(lacksProof(fmt.Sprintf("a hook of %q may be due, and never ran", member.Label())))
		}
	}
}

// awaitsHook reports a step whose Workflow ended before Argo came to its hook. Once its group is closed, `argo retry`
// would run the next steps before that hook.
func (m *members) awaitsHook(member *argo.Node) bool {
	step, phase := m.definition.Step(member), m.outcomes.Of(member)
	isCall := member.Role == argo.RoleStep || member.Role == argo.RoleItem
	if step == nil || !isCall || phase.LeftOut() || member.Type == argo.TypeTaskGroup || m.lineage.Reopened(member.Parent) {
		return false
	}
	for name, hook := range step.AllHooks() {
		fired := slices.ContainsFunc(member.MembersIn(argo.RoleHook), func(node *argo.Node) bool { return node.HookName() == name })
		if !fired && hook.FiresAt(step.Name, phase) != argo.No {
			return true
		}
	}
	return false
}

// excusedOnlyIfFailed reports a member that is deduced to have Failed, which its step allows, although the pod that
// the retry deleted from it may have ended in Error, which its step does not.
func (m *members) excusedOnlyIfFailed(member *argo.Node) bool {
	outcome, step := m.outcomes[member.Index], m.definition.Step(member)
	// A repaired node does not show what its phase rests on.
	deduced := member.Repaired() || m.lineage.Reopened(member) && !outcome.Witnessed
	mayBeError := outcome.Phase == argo.Failed && deduced && engine.HandsOnError(member)
	return mayBeError && member.Role != argo.RoleAttempt && step != nil && step.Excuses(argo.Failed) && !step.Excuses(argo.Error)
}

// oddAfter finds an odd node among the group's members, or one without a place that follows them.
func (m *members) oddAfter(group *argo.Node) *argo.Node {
	for _, node := range append([]*argo.Node{group}, group.Members...) {
		if node.Odd() {
			return node
		}
		if at := slices.IndexFunc(node.Next, func(next *argo.Node) bool { return next.Odd() && next.Parent == nil }); at >= 0 {
			return node.Next[at]
		}
	}
	return nil
}

// memberOutcome is a member's outcome, in the words of the group around it.
func (m *members) memberOutcome(member *argo.Node) Outcome {
	if m.mayHaveBeenRewritten(member) {
		return contradicted(fmt.Sprintf("%q may have been Failed, and not an Error, when the group ended", member.Label()))
	}
	inner := m.outcomes[member.Index]
	o := Outcome{Phase: inner.Phase, Doubt: inner.Doubt, Why: inner.Why, mayHaveSucceeded: inner.mayHaveSucceeded}
	switch {
	case o.Doubt == PodUnknown:
		o.Why = fmt.Sprintf("it waits for %q, whose pod's outcome is unknown", member.Label())
	case o.Doubt != NoDoubt:
		o.Why = fmt.Sprintf("the outcome of %q in it is unproven", member.Label())
	case o.Phase.Bad():
		o.Why = fmt.Sprintf("%q in it ended as %s", member.Label(), o.Phase)
	}
	return o
}

// mayHaveBeenRewritten reports a kept pod that Argo can have turned from Failed into an Error after its group had ended, as it
// does with an evicted one. A step group ends alike either way, unless it excuses only one of those.
func (m *members) mayHaveBeenRewritten(member *argo.Node) bool {
	if member.Type != argo.TypePod || !member.CalledDeleted() || !m.lineage.Reopened(member.Parent) || m.lineage.WorkedThisRun(member.Parent) {
		return false
	}
	step := m.definition.Step(member)
	return member.Parent.Type != argo.TypeStepGroup || step == nil || step.ExcusesOneKind()
}

// abandoned reports a group that this run started and Argo then left. No retry has deleted anything from
// it, so whatever it lacks never ran.
func (m *members) abandoned(group *argo.Node) bool {
	started := group.StartedAt.Sub(m.lineage.RunStart())
	return m.lineage.Retried() && !m.lineage.Reopened(group) && (started > history.ResetSlack || started >= 0 && m.lineage.WorkedThisRun(group))
}

// missing is what it means that a group lacks some of its work.
func (m *members) missing(group *argo.Node, what string, mayFail bool) Outcome {
	o := proven(argo.Failed, what+" never ran")
	switch {
	case m.abandoned(group):
	case mayFail:
		o = lacksProof(what + " is missing, and was allowed to fail")
	case m.lineage.Reopened(group):
		o.Why, o.mayHaveSucceeded = what+" did not succeed: it never ran, or `argo retry` removed it", true
	}
	o.lacksWork = true
	return o
}

// missingFirst is missing for a step that follows no other in its group. A retry deleted that for its own sake,
// so it had failed if no work had succeeded, unless it can succeed without any.
func (m *members) missingFirst(group *argo.Node, what string, mayFail, alwaysWorks bool) Outcome {
	o := m.missing(group, what, mayFail)
	if progress := m.progressAtRetry[group.Index]; alwaysWorks && progress.Valid() && progress.Done == 0 {
		o.mayHaveSucceeded = false
	}
	return o
}

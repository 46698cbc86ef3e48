package outcomes

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// phaseSet is a set of final phases.
type phaseSet uint8

const (
	success phaseSet = 1 << iota
	failure
	erring
	anyFailure = failure | erring
	anyPhase   = success | anyFailure
)

func setOf(phases ...argo.Phase) (set phaseSet) {
	for _, phase := range phases {
		switch phase {
		case argo.Failed:
			set |= failure
		case argo.Error:
			set |= erring
		default:
			set |= success
		}
	}
	return set
}

func (s phaseSet) phases() []argo.Phase {
	return slices.DeleteFunc(slices.Clone(finalPhases), func(phase argo.Phase) bool { return s&setOf(phase) == 0 })
}

// possibilities works out which phases fit what is left of each group. A retry deletes the pod that failed, and with
// --restart-successful also work that succeeded, so the most probable phase is often not the only one.
type possibilities struct {
	Evidence
	outcomes Outcomes
	// sets is by Node.Index.
	sets []phaseSet
}

// narrow gives a node the phases that its members and its surroundings allow. Its members must have theirs.
func (p *possibilities) narrow(node *argo.Node, around constraint) {
	outcome := &p.outcomes[node.Index]
	set := setOf(outcome.Phase)
	switch {
	case outcome.Doubt != NoDoubt:
		set = anyPhase
	case !node.Phase.Open() || !node.Type.Group() || outcome.Witnessed:
	case outcome.Phase == argo.Succeeded:
		p.inheritLikelySuccess(node)
	default:
		set = p.failures(node)
		if outcome.mayHaveSucceeded && !p.LeftOpen[node] {
			set |= success
		}
		// A dependent shows how a task ended in one run. In a later one it may have succeeded, with work that is gone.
		mayBeOutdated := node.Role == argo.RoleStep && outcome.mayHaveSucceeded
		if around.possible != nil && !mayBeOutdated {
			set &= setOf(around.possible...)
		}
	}
	p.sets[node.Index] = set
	outcome.mayHaveSucceeded = outcome.Phase.Bad() && set&success != 0
}

func (p *possibilities) hadEnded(group *argo.Node) bool {
	return p.outcomes[group.Index].Witnessed || p.Lineage.Reopened(group) && !p.LeftOpen[group]
}

func (p *possibilities) inheritLikelySuccess(group *argo.Node) {
	for _, member := range group.Members {
		if inner := p.outcomes[member.Index]; inner.Phase == argo.Succeeded && inner.Likely != "" && !member.RunsOutside() {
			p.outcomes[group.Index].Likely = fmt.Sprintf("the success of %q in it is only likely, so it may have failed", member.Label())
		}
	}
}

// failures gives the phases in which a group can have failed. One that Argo never closed had none, and so gets
// that of its members.
func (p *possibilities) failures(group *argo.Node) phaseSet {
	outcome := p.outcomes[group.Index]
	if !p.hadEnded(group) {
		return setOf(outcome.Phase)
	}
	switch group.Type {
	case argo.TypeSteps:
		if len(group.Members) == 0 || p.mayLackOutputs(group) {
			return anyFailure
		}
		return failure
	case argo.TypeStepGroup:
		if p.mayHaveErred(group) {
			return anyFailure
		}
		return failure
	}
	suspects := p.suspects(group)
	if outcome.lacksWork || p.mayLackOutputs(group) || len(suspects) == 0 {
		return anyFailure
	}
	var set phaseSet
	for _, member := range suspects {
		if !p.handsOnOwnPhase(member) {
			return anyFailure
		}
		set |= p.sets[member.Index] & anyFailure
	}
	return set
}

// mayLackOutputs reports a template whose work may have succeeded, and which then ends in Error if it cannot
// gather its outputs.
func (p *possibilities) mayLackOutputs(group *argo.Node) bool {
	template, outcome := p.Definition.Template(group), p.outcomes[group.Index]
	boundary := group.Type == argo.TypeSteps || group.Type == argo.TypeDAG
	return boundary && (template == nil || template.Outputs.Any() && (outcome.mayHaveSucceeded || outcome.Phase == argo.Error))
}

// mayHaveErred reports a step group that may have ended in Error. It does so only where Argo itself cannot go
// on with a step, so Failed is proven by each step having had a pod that ran, which the group's stale resources show.
func (p *possibilities) mayHaveErred(group *argo.Node) bool {
	if p.outcomes[group.Index].lacksWork && !p.deletedPodRan(group) {
		return true
	}
	return slices.ContainsFunc(group.Members, func(member *argo.Node) bool {
		if member.Type == argo.TypeRetry && member.LastAttempt() != nil {
			member = member.LastAttempt()
		}
		if member.Phase.Open() {
			return p.sets[member.Index]&erring != 0 && p.mayLackOutputs(member)
		}
		_, ran := member.Outputs.ExitCode.Value()
		return member.Phase == argo.Error && !ran
	})
}

// deletedPodRan reports a step group that lacks one pod at most, and counts more resources than what is left of it.
func (p *possibilities) deletedPodRan(group *argo.Node) bool {
	steps, _ := p.Definition.Steps(group)
	planned := 0
	for i := range steps {
		items, fixed := steps[i].Items()
		if !fixed && (steps[i].WithParam != "" || steps[i].WithSequence != nil) {
			return false
		}
		planned += max(items, 1)
	}
	if planned-len(group.Members) != 1 || group.ResourcesDuration == nil {
		return false
	}
	var total, left int64
	for _, seconds := range group.ResourcesDuration {
		total += seconds
	}
	for _, member := range group.Members {
		for _, seconds := range member.ResourcesDuration {
			left += seconds
		}
	}
	return total > left || len(group.Members) == 0
}

// suspects are the members over which the group may have failed.
func (p *possibilities) suspects(group *argo.Node) []*argo.Node {
	return slices.DeleteFunc(slices.Clone(group.Members), func(member *argo.Node) bool {
		return member.RunsOutside() || member.NextAttempt() != nil || p.sets[member.Index]&anyFailure == 0
	})
}

// handsOnOwnPhase reports a member whose failure becomes its group's as it is. A DAG takes that of a task before
// its targets from the last steps inside that task.
func (p *possibilities) handsOnOwnPhase(member *argo.Node) bool {
	switch member.Parent.Type {
	case argo.TypeTaskGroup, argo.TypeRetry:
		return member.Role == argo.RoleItem || member.Role == argo.RoleAttempt
	case argo.TypeDAG:
		dag := p.Definition.DAG(member.Parent)
		return dag != nil && member.Role == argo.RoleStep && dag.Task(member.Step) != nil && dag.Task(member.Step).IsTarget
	}
	return false
}

// blame works from the outside in: a group that had failed, and lacks no work, did so over its only suspect.
func (p *possibilities) blame(group *argo.Node) {
	set := p.sets[group.Index]
	if !p.hadEnded(group) || set&success != 0 || p.outcomes[group.Index].lacksWork || set&erring != 0 && p.mayLackOutputs(group) {
		return
	}
	suspects, template := p.suspects(group), p.Definition.Template(group)
	if len(suspects) != 1 || !suspects[0].Phase.Open() || template != nil && bool(template.Timeout || template.PendingTimeout) {
		return
	}
	blamed := anyFailure
	if p.handsOnOwnPhase(suspects[0]) {
		blamed = set
	}
	if narrowed := p.sets[suspects[0].Index] & blamed; narrowed != 0 {
		p.sets[suspects[0].Index] = narrowed
	}
}

// settle gives a failed group the only phase that is left, or says what else it may have been.
func (p *possibilities) settle(group *argo.Node) {
	outcome, set := &p.outcomes[group.Index], p.sets[group.Index]
	if p.hadEnded(group) {
		outcome.EndedAs = set.phases()
	}
	if !outcome.Phase.Bad() || outcome.Witnessed {
		return
	}
	switch set {
	case 0:
		*outcome = contradicted("what is in it and what Argo did after it contradict each other")
	case failure, erring:
		outcome.Phase = set.phases()[0]
	default:
		outcome.Likely = "the run before the retry was not seen, and the retry deleted what would show it, so this may have been " +
			either((set &^ setOf(outcome.Phase)).phases())
	}
}

// progressAtRetry gives, by Node.Index, the progress that each group had when a retry deleted all the work in and after
// it. Argo keeps the old progress of a group that leads to no work. It is not valid for any other node.
func progressAtRetry(graph *argo.Graph) []argo.Progress {
	leadsToWork, kept := make([]bool, len(graph.Nodes)), make([]argo.Progress, len(graph.Nodes))
	for _, node := range slices.Backward(graph.Flow) {
		leadsToWork[node.Index] = node.Type.Work() || slices.ContainsFunc(node.Next, func(next *argo.Node) bool { return leadsToWork[next.Index] })
		if !leadsToWork[node.Index] && node.Phase.Open() {
			kept[node.Index], _ = argo.ParseProgress(node.Progress)
		}
	}
	return kept
}

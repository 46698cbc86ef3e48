package retry

import (
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/engine"
)

// obstacle says why Argo could not go on past a step of a reopened template, were that step kept.
// last marks a step from which Argo links what follows the template.
func (p *planner) obstacle(step *argo.Node, last bool) (Reason, bool) {
	switch {
	case p.tripsFailFast(step):
		return Reason{Cause: FailFast}, true
	case p.insideDAG[step.Index] && (len(step.Previous) == 0 || lacksExit(step, last)):
		return Reason{Cause: Unlinked}, true
	}
	return Reason{}, false
}

// tripsFailFast reports a failure in the step that its template's failFast counts. Argo counts excused
// failures and earlier attempts too, and would end the template before it has started anything.
func (p *planner) tripsFailFast(step *argo.Node) bool {
	if template := p.definition.Template(step.Boundary); template == nil || !template.FailFast {
		return false
	}
	if step.Type == argo.TypeRetry || step.Type == argo.TypeTaskGroup {
		return slices.ContainsFunc(step.Members, func(member *argo.Node) bool {
			return member.Role != argo.RoleHook && p.tripsFailFast(member)
		})
	}
	return engine.CountsInTemplate(step) && (p.phase(step).Bad() || p.phase(step).Open())
}

// lacksExit reports a step from which Argo could link nothing, so that a DAG would never see what follows.
// Argo links the next step from an attempt itself, but what follows the whole template from inside it.
func lacksExit(step *argo.Node, last bool) bool {
	switch step.Type {
	case argo.TypeSteps, argo.TypeDAG:
		return len(step.Outbound) == 0 && !step.Memoization.Hit
	case argo.TypeRetry:
		attempt := step.LastAttempt()
		return !step.Memoization.Hit && (attempt == nil || last && lacksExit(attempt, last))
	case argo.TypeTaskGroup:
		return slices.ContainsFunc(step.MembersIn(argo.RoleItem), func(item *argo.Node) bool { return lacksExit(item, last) })
	}
	return false
}

// lacksOutput reports a failed step without an output that another needs. Argo would wait for it for ever.
func (p *planner) lacksOutput(source *argo.Node, reference argo.OutputReference) bool {
	return source != nil && p.phase(source).Bad() && !source.Outputs.Has(reference)
}

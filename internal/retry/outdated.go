package retry

import (
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/engine"
)

// markOutdated finds the steps that an earlier `argo retry` kept, although it ran again what they follow.
func (p *planner) markOutdated() {
	if p.isFirstRun() {
		return
	}
	for _, node := range p.state().Outdated() {
		if p.counts(node) {
			p.outdated[stepAround(node).Index] = true
		}
	}
}

// state has the phases as they really stand.
func (p *planner) state() *engine.State {
	phases := map[*argo.Node]argo.Phase{}
	for _, node := range p.Graph.Nodes {
		phases[node] = p.phase(node)
	}
	return engine.NewState(p.Graph, p.definition).With(phases)
}

// counts is false for what lies in an attempt with which the retry does not go on.
func (p *planner) counts(node *argo.Node) bool {
	for ; node.Parent != nil; node = node.Parent {
		if node.Role == argo.RoleAttempt && node != p.decidingAttempt(node.Parent) {
			return false
		}
	}
	return true
}

func (p *planner) isFirstRun() bool { return !p.retried() && !p.Workflow.RetriedInPlace() }

// retried goes by the times of the nodes, since a retry moves the Workflow's start past those that it keeps.
func (p *planner) retried() bool {
	return slices.ContainsFunc(p.Graph.Nodes, func(node *argo.Node) bool {
		return !node.StartedAt.IsZero() && node.StartedAt.Before(p.Workflow.Status.StartedAt)
	})
}

// decidedAgain reports an outdated step that has no success to lose, so that Argo can simply come to it again.
func (p *planner) decidedAgain(node *argo.Node) bool {
	return p.outdated[node.Index] && p.phase(node) != argo.Succeeded
}

package retry

import (
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/engine"
)

// markOutdated finds the steps that an earlier `argo retry` kept, although it ran again what they follow.
func (p *planner) markOutdated() {
	if !p.retried() && !p.Workflow.RetriedInPlace() {
		return
	}
	phases := map[*argo.Node]argo.Phase{}
	for _, node := range p.Graph.Nodes {
		phases[node] = p.phase(node)
	}
	for _, node := range engine.NewState(p.Graph, p.definition).With(phases).Outdated() {
		if p.counts(node) {
			p.outdated[stepAround(node).Index] = true
		}
	}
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

// refuseOutdated leaves it to the user whether an outdated success is repeated. Nothing proves that it still holds,
// nor that it does not.
func (p *planner) refuseOutdated() error {
	var names, flags []string
	for _, node := range p.Graph.Nodes {
		if p.outdated[node.Index] && p.fates[node.Index] != remove {
			names = append(names, p.name(node))
		}
	}
	if len(names) == 0 {
		return nil
	}
	for _, name := range names[:min(len(names), maxFlags)] {
		flags = append(flags, "--from "+shellescape.Quote(name))
	}
	return fmt.Errorf("an earlier retry kept the success of %s, but ran again what came before; to repeat that too, add %s",
		argo.ListNames(names), strings.Join(flags, " "))
}

// maxFlags keeps the message short. What follows a named step is repeated with it.
const maxFlags = 5

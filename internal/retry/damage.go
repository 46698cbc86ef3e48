package retry

import (
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// Damage is what the last retry of a Workflow got wrong, and the plan would put right.
type Damage struct {
	// Lost names the steps that it deleted, and that Argo never came back to.
	Lost []string
	// Daemons names those that it did not start again, and Victims has the steps that then failed without them.
	Daemons []string
	Victims []*argo.Node
	// AtRisk names the daemons that the next `argo retry` would not start again, although the failed work may use them.
	AtRisk []string
}

// Damage goes by the times of the nodes, since a retry moves the Workflow's start past those that it keeps.
func (p *Plan) Damage() (damage Damage) {
	since := p.in.Workflow.Status.StartedAt
	earlier := func(node *argo.Node) bool { return !node.StartedAt.IsZero() && node.StartedAt.Before(since) }
	// A daemon lives as long as its template, so this has the templates that went on without theirs.
	withoutDaemon := map[*argo.Node][]string{}
	// Argo restarts only a daemon that is Failed, and after which nothing has succeeded.
	repeats := slices.ContainsFunc(p.Runs, func(step Step) bool { return step.Repeats })
	for _, step := range p.Runs {
		if step.Reason.Cause == Daemon && repeats {
			damage.AtRisk = append(damage.AtRisk, step.Name)
		}
		switch {
		case step.Reason.Cause == Daemon && step.Node != nil && earlier(step.Node):
			withoutDaemon[step.Node.Boundary] = append(withoutDaemon[step.Node.Boundary], step.Name)
		case step.group != nil && p.abandoned[step.group]:
			damage.Lost = append(damage.Lost, step.Name)
		}
	}
	for _, step := range p.Runs {
		if step.Reason.Cause != Failed || step.Node == nil || earlier(step.Node) {
			continue
		}
		for around := step.Node.Boundary; around != nil; around = around.Boundary {
			if daemons, found := withoutDaemon[around]; found {
				damage.Daemons = append(damage.Daemons, daemons...)
				damage.Victims = append(damage.Victims, step.Node)
				withoutDaemon[around] = nil // Each is named once.
			}
		}
	}
	damage.Victims = slices.Compact(damage.Victims)
	return damage
}

// abandonedGroups finds the groups with missing steps that the last retry reopened, and in which nothing has
// started since. Argo did not close them: they are still open, or wfmend has.
func (p *planner) abandonedGroups() map[*argo.Node]bool {
	since := p.Workflow.Status.StartedAt
	if !p.retried() || p.definition.Shutdown != "" {
		return nil
	}
	moved := make([]bool, len(p.Graph.Nodes))
	for _, node := range slices.Backward(p.Graph.Nodes) {
		if around := node.PartOf(); around != nil && (moved[node.Index] || node.Type.Work() && !node.StartedAt.Before(since)) {
			moved[around.Index] = true
		}
	}
	abandoned := map[*argo.Node]bool{}
	for group := range p.missing {
		abandoned[group] = group.Parent != nil && !group.ClosedByArgo() && !moved[group.Index]
	}
	return abandoned
}

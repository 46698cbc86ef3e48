package retry

import (
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/wfmend/wfmend/internal/argo"
)

// groundsToRepeat are the causes for which a success no longer holds, or for which its user has asked.
var groundsToRepeat = []Cause{Follows, Daemon, Named, NewList}

// refuseRepeats leaves it to the user whether a success that still holds is repeated, only because Argo could
// not go on around it.
func (p *planner) refuseRepeats(plan *Plan) error {
	var repeated []string
	var restarted []*argo.Node
	var first Reason
	for _, step := range plan.Runs {
		if !step.Repeats || slices.Contains(groundsToRepeat, step.Reason.Cause) {
			continue
		}
		if len(repeated) == 0 {
			first = step.Reason
		}
		repeated = append(repeated, step.Name)
		restarted = append(restarted, p.outermostRemoved(step.Node))
	}
	if len(repeated) == 0 {
		return nil
	}
	return fmt.Errorf("a retry would repeat the success of %s, since %s; to allow that, add %s",
		argo.ListNames(repeated), first, p.fromFlags(slices.Compact(restarted)))
}

func (p *planner) outermostRemoved(node *argo.Node) *argo.Node {
	for node.Parent != nil && p.fates[node.Parent.Index] == remove {
		node = node.Parent
	}
	return node
}

// refuseOutdated leaves it to the user whether an outdated success is repeated. Nothing proves that it still holds,
// nor that it does not.
func (p *planner) refuseOutdated() error {
	var names []string
	var kept []*argo.Node
	for _, node := range p.Graph.Nodes {
		if p.outdated[node.Index] && p.fates[node.Index] != remove {
			names = append(names, p.name(node))
			kept = append(kept, node)
		}
	}
	if len(kept) == 0 {
		return nil
	}
	return fmt.Errorf("an earlier retry kept the success of %s, but ran again what came before; to repeat that too, add %s",
		argo.ListNames(names), p.fromFlags(kept))
}

// maxFlags keeps a message short. What follows a named step is repeated with it.
const maxFlags = 5

func (p *planner) fromFlags(steps []*argo.Node) string {
	var flags []string
	for _, step := range steps[:min(len(steps), maxFlags)] {
		flags = append(flags, "--from "+shellescape.Quote(p.name(step)))
	}
	return strings.Join(flags, " ")
}

package retry

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/engine"
)

// refuseFaults keeps the retry from building on what an earlier one has spoilt. To mend that can repeat a success, so
// the user must ask for it.
func (p *planner) refuseFaults() error {
	if p.isFirstRun() {
		return nil
	}
	var steps []*argo.Node
	var reasons []string
	for _, found := range p.state().Faults(p.Past) {
		fate, step := p.fates[found.Node.Index], p.stepToRepeat(found.Node)
		if fate == remove || fate == reopen && found.Cure == engine.Reopening || slices.ContainsFunc(steps, func(named *argo.Node) bool { return named.Contains(step) }) {
			continue
		}
		steps, reasons = append(steps, step), append(reasons, found.Why)
	}
	if len(steps) == 0 {
		return nil
	}
	return fmt.Errorf("an earlier retry has left steps that must start over, since %s; to allow that, add %s", reasons[0], p.fromFlags(steps))
}

// refuseReordering keeps the order of a DAG's links from choosing between Failed and Error where that matters. Argo adds
// each link that it makes again after the kept ones, so only a fresh start restores the order.
func (p *planner) refuseReordering() error {
	dags := p.state().Reordered(engine.Cut{Reopened: p.having(reopen), Deleted: p.having(remove), FollowsRetry: !p.isFirstRun()})
	if len(dags) == 0 {
		return nil
	}
	return fmt.Errorf("%q must start over, since the Workflow tells a Failed of it from an Error, and a retry reorders the links that decide which it gets; "+
		"to allow that, add %s", p.name(dags[0]), p.fromFlags([]*argo.Node{p.stepToRepeat(dags[0])}))
}

// having marks, by Node.Index, the nodes with this fate.
func (p *planner) having(wanted fate) []bool {
	marked := make([]bool, len(p.fates))
	for at, fate := range p.fates {
		marked[at] = fate == wanted
	}
	return marked
}

// stepToRepeat returns the innermost step that --from can name to be rid of the node.
func (p *planner) stepToRepeat(node *argo.Node) *argo.Node {
	step := stepAround(node)
	for step.Parent != nil && (step.Type == argo.TypeStepGroup || !p.counts(step)) {
		step = stepAround(step.Parent)
	}
	return step
}

package retry

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// refuseMisjudged keeps the retry from building on what an earlier one has spoilt. To mend that can repeat a success, so
// the user must ask for it.
func (p *planner) refuseMisjudged() error {
	if p.isFirstRun() {
		return nil
	}
	var steps []*argo.Node
	var reasons []string
	for _, found := range p.state().Misjudged(p.Past) {
		fate, step := p.fates[found.Node.Index], p.stepToRepeat(found.Node)
		if fate == remove || fate == reopen && !found.Lasts || slices.ContainsFunc(steps, func(named *argo.Node) bool { return named.Contains(step) }) {
			continue
		}
		steps, reasons = append(steps, step), append(reasons, found.Why)
	}
	if len(steps) == 0 {
		return nil
	}
	return fmt.Errorf("an earlier retry has left steps that must start over, since %s; to allow that, add %s", reasons[0], p.fromFlags(steps))
}

// stepToRepeat returns the innermost step that --from can name to be rid of the node.
func (p *planner) stepToRepeat(node *argo.Node) *argo.Node {
	step := stepAround(node)
	for step.Parent != nil && (step.Type == argo.TypeStepGroup || !p.counts(step)) {
		step = stepAround(step.Parent)
	}
	return step
}

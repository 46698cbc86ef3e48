package engine

import (
	"fmt"

	"github.com/wfmend/wfmend/internal/argo"
)

// endedAlike holds for a group that has ended as it would have in a first run. Argo may have closed it after a retry, and
// then went by the links and the times that the retry left.
func (d inspection) endedAlike(node *argo.Node) string {
	if d.unfulfilled(node) || !d.mayBeKept(node) || d.past.EndedInFirstRun[node] {
		return ""
	}
	failed := d.phase(node).Bad()
	// The work that a later retry has deleted may have failed either way.
	bothKinds := d.mayFailEitherWay[node.Index] || d.lacksWork[node.Index]
	switch {
	case bothKinds && d.goesByLinkOrder(node):
		return fmt.Sprintf("the order of its links may have decided that %q ended as %s", node.Label(), d.phase(node))
	case failed && d.definition.LimitsRetryTime(node):
		return fmt.Sprintf("the time before the retry may have counted against the attempts of %q", node.Label())
	case node.Type == argo.TypeRetry && d.endedByMistake(node):
		return fmt.Sprintf("%q is %s over an attempt that Argo made by mistake", node.Label(), d.phase(node))
	case !failed && node.Type == argo.TypeDAG:
		for _, task := range node.Members {
			if lost := d.lostLink(task); lost != "" {
				return lost
			}
		}
	}
	return ""
}

// excusesAlike holds for a step that continueOn excuses as it would in a first run. An error of the controller's own, such
// as an output without a value, fails the step group all the same, but only in the pass in which it happens.
func (d inspection) excusesAlike(node *argo.Node) string {
	group, step := node.Parent, d.definition.Step(node)
	if group == nil || group.Type != argo.TypeStepGroup || !d.mayBeKept(group) || step == nil || !step.Excuses(d.phase(node)) {
		return ""
	}
	if d.failedByItsWork(node) || d.past.EndedInFirstRun[group] && d.phase(group) == argo.Succeeded {
		return ""
	}
	return fmt.Sprintf("%q may have had an error that continueOn excuses only after a retry", node.Label())
}

// failedByItsWork reports a failed pod, or a group that has only passed a failure on.
func (d inspection) failedByItsWork(node *argo.Node) bool {
	if last := node.LastAttempt(); last != nil {
		return d.failedByItsWork(last)
	}
	if !node.Type.Group() {
		return node.Type == argo.TypePod
	}
	return d.phase(node) != argo.Error || d.failures[node.Index].Cause != node
}

// mayBeKept is false for a group that Argo has made since the last retry.
func (d inspection) mayBeKept(group *argo.Node) bool {
	return !group.StartedAt.After(d.past.ReopenedBy)
}

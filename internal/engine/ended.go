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
	case failed && bothKinds && d.goesByLinkOrder(node):
		return fmt.Sprintf("the order of its links may have decided that %q ended as %s", node.Label(), d.phase(node))
	case failed && d.definition.LimitsRetryTime(node):
		return fmt.Sprintf("the time before the retry may have counted against the attempts of %q", node.Label())
	case !failed && node.Type == argo.TypeDAG:
		return d.leftOutAreLinked(node)
	}
	return ""
}

// mayBeKept is false for a group that Argo has made since the last retry.
func (d inspection) mayBeKept(group *argo.Node) bool {
	return !group.StartedAt.After(d.past.ReopenedBy)
}

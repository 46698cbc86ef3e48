package rules

import (
	"slices"
	"strings"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
)

// quietFor reports whether the Workflow has not moved for this long.
func (q *inquiry) quietFor(d time.Duration) bool {
	return !q.lastMoved.IsZero() && !q.now.Before(q.lastMoved.Add(d))
}

// stallsAt counts a repair as a move, which gives Argo time to act on it.
func (q *inquiry) stallsAt() time.Time {
	moved := q.lastMoved
	if !q.RepairedAt.After(q.now) {
		moved = argo.Latest(moved, q.RepairedAt)
	}
	return moved.Add(q.options.StalledAfter)
}

func (q *inquiry) nextCheck() time.Time {
	var next time.Time
	if !q.Workflow.Running() || q.lastMoved.IsZero() {
		return next
	}
	for _, due := range []time.Time{q.lastMoved.Add(q.options.BlockingAfter), q.stallsAt()} {
		if due.After(q.now) {
			next = earliest(next, due)
		}
	}
	return next
}

// waiting reports whether anything could still move a running Workflow.
func (q *inquiry) waiting() bool {
	return q.definition.Suspended ||
		q.definition.Locks && q.Workflow.QueuedForLock() ||
		slices.ContainsFunc(q.Graph.Nodes, nodeWaits) ||
		slices.ContainsFunc(q.Pods, q.podRuns)
}

func nodeWaits(node *argo.Node) bool {
	switch {
	case !node.Phase.Open():
		return false
	case node.Phase == argo.Pending || node.Lock.Waiting != "":
		return true
	case node.Type == argo.TypeRetry:
		return strings.HasPrefix(node.Message, "Backoff for")
	case node.Type == argo.TypeContainer:
		return node.Parent == nil || !node.Parent.WasDaemon()
	default:
		return node.Type.Work() && !node.Daemoned
	}
}

// podRuns catches a pod that the status does not show yet.
func (q *inquiry) podRuns(pod *argo.Pod) bool {
	node := q.Graph.ByID[pod.NodeID]
	return pod.Of(q.Workflow) && !pod.Finished() && (node == nil || !node.WasDaemon())
}

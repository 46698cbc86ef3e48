package rules

import (
	"slices"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
)

// resetSlack is how far apart `argo retry` stamps the run and the groups that it reopens.
const resetSlack = 2 * time.Second

// history is what can be trusted of the past of a node and everything in it.
type history struct {
	// firstStart leaves out the start of groups that are open or repaired: a retry may have overwritten
	// the one, and we made up the other. It is zero if nothing else is there.
	firstStart time.Time
	// workedThisRun reports work that started no earlier than the run.
	workedThisRun bool
	// replacedAt is the start of the attempt that replaced this open group, or one around it.
	replacedAt time.Time
	// lastBefore and lastSince are the steps in it that were the last to succeed, of those that started
	// before this run and since. Daemons and the node's own hooks, which outlast it, are left out.
	lastBefore, lastSince *argo.Node
}

func (q *inquiry) traceHistory() {
	run := q.Workflow.Status.StartedAt
	q.history = make([]history, len(q.Graph.Nodes))
	for _, node := range slices.Backward(q.Graph.Nodes) {
		h := &q.history[node.Index]
		if !node.Type.Group() || closedByArgo(node) {
			h.firstStart = node.StartedAt
		}
		h.workedThisRun = node.Type.Work() && !node.StartedAt.Before(run)
		for _, member := range node.Members {
			if !runsOutside(member) {
				q.noteSuccesses(h, member)
			}
			h.firstStart = earliest(h.firstStart, q.history[member.Index].firstStart)
			h.workedThisRun = h.workedThisRun || q.history[member.Index].workedThisRun
		}
		q.retried = q.retried || q.ranBefore(node, run)
	}
	for _, node := range q.Graph.Nodes {
		if node.Phase.Open() && node.Parent != nil {
			q.history[node.Index].replacedAt = q.replacedAt(node)
		}
	}
}

func (q *inquiry) noteSuccesses(h *history, member *argo.Node) {
	inner := q.history[member.Index]
	h.lastBefore, h.lastSince = lastToEnd(h.lastBefore, inner.lastBefore), lastToEnd(h.lastSince, inner.lastSince)
	switch {
	case member.Type != argo.TypePod || member.WasDaemon() || member.Phase != argo.Succeeded || member.Repaired():
	case member.StartedAt.Before(q.Workflow.Status.StartedAt):
		h.lastBefore = lastToEnd(h.lastBefore, member)
	default:
		h.lastSince = lastToEnd(h.lastSince, member)
	}
}

func lastToEnd(a, b *argo.Node) *argo.Node {
	if a == nil || b != nil && b.FinishedAt.After(a.FinishedAt) {
		return b
	}
	return a
}

// runsOutside reports a hook of its parent, which is no part of the parent's work.
func runsOutside(node *argo.Node) bool {
	return node.Role == argo.RoleHook && node.Boundary != node.Parent
}

func (q *inquiry) replacedAt(node *argo.Node) time.Time {
	if node.Role == argo.RoleAttempt {
		if next := nextAttempt(node); next != nil && q.ranBefore(next, node.StartedAt) {
			return q.history[next.Index].firstStart
		}
	}
	return q.history[node.Parent.Index].replacedAt
}

// reopened reports whether a manual retry reset this group. A group that only holds work of this run
// was started by it, as the extra attempt is that a retry abandons on Argo 3.7 and later.
func (q *inquiry) reopened(node *argo.Node) bool {
	if node.Phase != argo.Running || !node.Type.Group() || !q.retried {
		return false
	}
	if q.ranBefore(node, node.StartedAt) {
		return true // This also finds a group that an earlier retry than the last one reset.
	}
	h := q.history[node.Index]
	sinceRun := node.StartedAt.Sub(q.Workflow.Status.StartedAt)
	return sinceRun.Abs() <= resetSlack && !h.workedThisRun || h.firstStart.IsZero() && sinceRun < 0
}

// ranBefore reports whether the node, or something in it, had started by the given time.
func (q *inquiry) ranBefore(node *argo.Node, t time.Time) bool {
	first := q.history[node.Index].firstStart
	return !first.IsZero() && first.Before(t)
}

func closedByArgo(node *argo.Node) bool { return !node.Phase.Open() && !node.Repaired() }

// earliest ignores a zero time.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

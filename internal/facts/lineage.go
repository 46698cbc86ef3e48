package facts

import (
	"slices"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
)

// resetSlack is how far apart `argo retry` stamps the run and the groups that it reopens.
const resetSlack = 2 * time.Second

// Lineage says which run each node belongs to, and which groups a manual retry reopened.
type Lineage struct {
	runStart time.Time
	// retried reports that some node started before the run did, or has been emptied.
	retried bool
	// resubmitted reports that nodes may have been copied from another Workflow.
	resubmitted bool
	// retries has the times at which groups were reset, in order. A later retry may have overwritten some.
	retries []time.Time
	history []history
}

// history is what can be trusted of the past of a node and everything in it.
type history struct {
	// firstStart leaves out the start of groups that are open or repaired: a retry may have overwritten
	// the one, and we made up the other. It is zero if nothing else is there.
	firstStart time.Time
	// lastStart is when the newest work in it started.
	lastStart time.Time
	// workedThisRun reports work that started no earlier than the run.
	workedThisRun bool
	// replacedAt is the start of the attempt that replaced this open group, or one around it.
	replacedAt time.Time
	// lastBefore and lastSince are the steps in it that were the last to succeed, of those that started
	// before this run and since. Daemons and the node's own hooks, which outlast it, are left out.
	lastBefore, lastSince *argo.Node
}

// TraceLineage reads the timestamps that a retry leaves.
func TraceLineage(workflow *argo.Workflow, graph *argo.Graph) *Lineage {
	run := workflow.Status.StartedAt
	l := &Lineage{runStart: run, resubmitted: workflow.Resubmitted(), history: make([]history, len(graph.Nodes))}
	for _, node := range slices.Backward(graph.Nodes) {
		h := &l.history[node.Index]
		if !node.Type.Group() || node.ClosedByArgo() {
			h.firstStart = began(node)
		}
		if node.Type.Work() {
			h.lastStart = began(node)
		}
		if node.Type.Work() && !began(node).Before(run) {
			h.workedThisRun = true
		}
		for _, member := range node.Members {
			if !member.RunsOutside() {
				l.noteSuccesses(h, member)
				h.lastStart = argo.Latest(h.lastStart, l.history[member.Index].lastStart)
			}
			h.firstStart = argo.Earliest(h.firstStart, l.history[member.Index].firstStart)
		}
		if group := node.PartOf(); group != nil && h.workedThisRun {
			l.history[group.Index].workedThisRun = true
		}
		l.retried = l.retried || l.ranBefore(node, run) || emptied(node)
	}
	for _, node := range graph.Nodes {
		if node.Phase.Open() && node.Parent != nil {
			l.history[node.Index].replacedAt = l.replacedAt(node)
		}
		if l.Reopened(node) || node.Type.Group() && !node.Repaired() && l.ranBefore(node, node.StartedAt) {
			l.retries = append(l.retries, node.StartedAt)
		}
	}
	slices.SortFunc(l.retries, time.Time.Compare)
	return l
}

// emptied reports a group whose progress counts work although nothing follows it. Argo keeps the old sum
// when a retry has deleted all that it was made of.
func emptied(node *argo.Node) bool {
	_, counted := argo.ParseProgress(node.Progress)
	return node.Type.Group() && len(node.Children) == 0 && counted
}

func (l *Lineage) noteSuccesses(h *history, member *argo.Node) {
	inner := l.history[member.Index]
	h.lastBefore, h.lastSince = lastToEnd(h.lastBefore, inner.lastBefore), lastToEnd(h.lastSince, inner.lastSince)
	switch {
	case member.Type != argo.TypePod || member.WasDaemon() || member.Phase != argo.Succeeded || member.Repaired():
	case member.StartedAt.Before(l.runStart):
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

func (l *Lineage) replacedAt(node *argo.Node) time.Time {
	if node.Role == argo.RoleAttempt {
		if next := node.NextAttempt(); next != nil && l.ranBefore(next, node.StartedAt) {
			return l.history[next.Index].firstStart
		}
	}
	return l.history[node.Parent.Index].replacedAt
}

// Reopened reports whether a manual retry reset this group. A group that only holds work of this run
// was started by it, as the extra attempt is that a retry abandons on Argo 3.7 and later.
func (l *Lineage) Reopened(node *argo.Node) bool {
	if node.Phase != argo.Running || !node.Type.Group() || !l.retried {
		return false
	}
	if l.ranBefore(node, node.StartedAt) {
		return true // This also finds a group that an earlier retry than the last one reset.
	}
	h := l.history[node.Index]
	sinceRun := node.StartedAt.Sub(l.runStart)
	return sinceRun.Abs() <= resetSlack && !h.workedThisRun || h.firstStart.IsZero() && sinceRun < 0
}

// ranBefore reports whether the node, or something in it, had started by the given time.
func (l *Lineage) ranBefore(node *argo.Node, t time.Time) bool {
	first := l.history[node.Index].firstStart
	return !first.IsZero() && first.Before(t)
}

// followed reports that a node came after the group's work, and before the retry that reopened the group.
func (l *Lineage) followed(follower, group *argo.Node) bool {
	return !follower.Odd() && l.ranBefore(follower, group.StartedAt) && !l.ranBefore(follower, l.history[group.Index].lastStart)
}

// retriedBetween reports signs of a manual retry after one moment, and no later than another.
func (l *Lineage) retriedBetween(after, until time.Time) bool {
	at, _ := slices.BinarySearchFunc(l.retries, after.Add(time.Nanosecond), time.Time.Compare)
	return at < len(l.retries) && !l.retries[at].After(until)
}

// began stands in for the start that a memoized resubmit leaves out of an attempt that it runs again.
func began(node *argo.Node) time.Time {
	if node.StartedAt.IsZero() {
		return node.FinishedAt
	}
	return node.StartedAt
}

// Retried reports signs of a manual retry. A memoized resubmit can leave the same, so there it takes a reopened group.
func (l *Lineage) Retried() bool { return l.retried && (!l.resubmitted || len(l.retries) > 0) }

// WorkedThisRun reports whether work in the node has started since the run did.
func (l *Lineage) WorkedThisRun(node *argo.Node) bool { return l.history[node.Index].workedThisRun }

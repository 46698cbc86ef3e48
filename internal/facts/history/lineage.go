// Package history tells the runs of a retried Workflow apart: by its timestamps, and by records of how
// earlier runs ended.
package history

import (
	"slices"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
)

// ResetSlack is how far apart `argo retry` stamps the run and the groups that it reopens.
const ResetSlack = 2 * time.Second

// Lineage says which run each node belongs to, and which groups a manual retry reopened.
type Lineage struct {
	runStart time.Time
	// retried reports that some node started before the run did, or has been emptied.
	retried bool
	// resubmitted reports that nodes may have been copied from another Workflow.
	resubmitted bool
	// retries has the times at which groups were reset, in order. A later retry may have overwritten some.
	retries []time.Time
	// hasRepairs reports that wfmend has closed a group, and so may have overwritten such a time.
	hasRepairs bool
	past       []past
}

// past is what can be trusted of the past of a node and everything in it.
type past struct {
	// firstStart leaves out the start of groups that are open or repaired: a retry may have overwritten
	// the one, and we made up the other. It is zero if nothing else is there.
	firstStart time.Time
	// lastStart is when the newest work in it started.
	lastStart time.Time
	// workedThisRun reports work that started no earlier than the run.
	workedThisRun bool
	// replacedAt is the start of the attempt that replaced this open group, or one around it.
	replacedAt time.Time
}

// TraceLineage reads the timestamps that a retry leaves.
func TraceLineage(workflow *argo.Workflow, graph *argo.Graph) *Lineage {
	run := workflow.Status.StartedAt
	l := &Lineage{runStart: run, resubmitted: workflow.Resubmitted(), past: make([]past, len(graph.Nodes))}
	for _, node := range slices.Backward(graph.Nodes) {
		p := &l.past[node.Index]
		if !node.Type.Group() || node.ClosedByArgo() {
			p.firstStart = began(node)
		}
		if node.Type.Work() {
			p.lastStart = began(node)
		}
		if node.Type.Work() && !began(node).Before(run) {
			p.workedThisRun = true
		}
		for _, member := range node.Members {
			if !member.RunsOutside() {
				p.lastStart = argo.Latest(p.lastStart, l.past[member.Index].lastStart)
			}
			p.firstStart = argo.Earliest(p.firstStart, l.past[member.Index].firstStart)
		}
		if group := node.PartOf(); group != nil && p.workedThisRun {
			l.past[group.Index].workedThisRun = true
		}
		l.retried = l.retried || l.RanBefore(node, run) || Emptied(node)
	}
	for _, node := range graph.Nodes {
		if node.Phase.Open() && node.Parent != nil {
			l.past[node.Index].replacedAt = l.findReplacement(node)
		}
		if l.Reopened(node) || node.Type.Group() && !node.Repaired() && l.RanBefore(node, node.StartedAt) {
			l.retries = append(l.retries, node.StartedAt)
		}
		l.hasRepairs = l.hasRepairs || node.Type.Group() && node.Repaired()
	}
	slices.SortFunc(l.retries, time.Time.Compare)
	return l
}

// Emptied reports a group whose progress counts work although nothing follows it. Argo keeps the old sum
// when a retry has deleted all that it was made of.
func Emptied(node *argo.Node) bool {
	_, counted := argo.ParseProgress(node.Progress)
	return node.Type.Group() && len(node.Children) == 0 && counted
}

func (l *Lineage) findReplacement(node *argo.Node) time.Time {
	if node.Role == argo.RoleAttempt {
		if next := node.NextAttempt(); next != nil && l.RanBefore(next, node.StartedAt) {
			return l.past[next.Index].firstStart
		}
	}
	return l.past[node.Parent.Index].replacedAt
}

// Reopened reports whether a manual retry reset this group. A group that only holds work of this run
// was started by it, as the extra attempt is that a retry abandons on Argo 3.7 and later.
func (l *Lineage) Reopened(node *argo.Node) bool {
	if node.Phase != argo.Running || !node.Type.Group() || !l.retried {
		return false
	}
	if l.RanBefore(node, node.StartedAt) {
		return true // This also finds a group that an earlier retry than the last one reset.
	}
	p := l.past[node.Index]
	sinceRun := node.StartedAt.Sub(l.runStart)
	return sinceRun.Abs() <= ResetSlack && !p.workedThisRun || p.firstStart.IsZero() && sinceRun < 0
}

// RanBefore reports whether the node, or something in it, had started by the given time.
func (l *Lineage) RanBefore(node *argo.Node, t time.Time) bool {
	first := l.past[node.Index].firstStart
	return !first.IsZero() && first.Before(t)
}

// Followed reports that a node came after the group's work, and before the retry that reopened the group.
func (l *Lineage) Followed(follower, group *argo.Node) bool {
	return !follower.Odd() && l.RanBefore(follower, group.StartedAt) && !l.RanBefore(follower, l.past[group.Index].lastStart)
}

// RetriedBetween reports signs of a manual retry after one moment, and no later than another.
func (l *Lineage) RetriedBetween(after, until time.Time) bool {
	at, _ := slices.BinarySearchFunc(l.retries, after.Add(time.Nanosecond), time.Time.Compare)
	return at < len(l.retries) && !l.retries[at].After(until)
}

// MayHideRetries reports that a repair may have overwritten the only sign of a retry.
func (l *Lineage) MayHideRetries() bool { return l.hasRepairs }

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
func (l *Lineage) WorkedThisRun(node *argo.Node) bool { return l.past[node.Index].workedThisRun }

// RunStart is when the current run began.
func (l *Lineage) RunStart() time.Time { return l.runStart }

// Resubmitted reports that nodes may have been copied from another Workflow.
func (l *Lineage) Resubmitted() bool { return l.resubmitted }

// HasOlderNodes reports nodes from before the run, which a retry or a memoized resubmit leaves.
func (l *Lineage) HasOlderNodes() bool { return l.retried }

// FirstStart is the oldest start in the node that no retry can have overwritten, or zero.
func (l *Lineage) FirstStart(node *argo.Node) time.Time { return l.past[node.Index].firstStart }

// ReplacedAt is the start of the attempt that replaced this open group, or one around it, or zero.
func (l *Lineage) ReplacedAt(node *argo.Node) time.Time { return l.past[node.Index].replacedAt }

// LastStart is when the newest work in the node began, or zero.
func (l *Lineage) LastStart(node *argo.Node) time.Time { return l.past[node.Index].lastStart }

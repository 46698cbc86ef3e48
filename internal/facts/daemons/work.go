package daemons

import (
	"slices"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
)

// work sums up the steps in a node, but for daemons and the node's own hooks, which outlast it.
type work struct {
	// lastEnd is when the last of them ended, and endless reports one whose end is not known.
	lastEnd time.Time
	endless bool
	// running reports one whose pod runs.
	running bool
	// lastBefore and lastSince are the last to succeed, of those that started before this run and since.
	lastBefore, lastSince *argo.Node
}

// sumUpWork gives the work in each node, by Node.Index.
func (j *Judge) sumUpWork() []work {
	all := make([]work, len(j.Graph.Nodes))
	for _, node := range slices.Backward(j.Graph.Nodes) {
		if node.Type.Work() && node.Type != argo.TypeContainer && !node.WasDaemon() {
			all[node.Index].add(j.ownWork(node))
		}
		if group := node.PartOf(); group != nil {
			all[group.Index].add(all[node.Index])
		}
	}
	return all
}

func (j *Judge) ownWork(node *argo.Node) work {
	w := work{lastEnd: node.FinishedAt, endless: node.FinishedAt.IsZero()}
	if pod := j.Pods[node]; pod != nil {
		w.running = pod.Healthy()
		if end := pod.LastEnd(); !end.IsZero() {
			w.lastEnd, w.endless = argo.Latest(w.lastEnd, end.Add(skewOf(node, pod).behind)), false
		}
	}
	switch {
	case node.Type != argo.TypePod || node.Phase != argo.Succeeded || node.Repaired():
	case node.StartedAt.Before(j.Lineage.RunStart()):
		w.lastBefore = node
	default:
		w.lastSince = node
	}
	return w
}

func (w *work) add(other work) {
	w.lastEnd = argo.Latest(w.lastEnd, other.lastEnd)
	w.endless, w.running = w.endless || other.endless, w.running || other.running
	w.lastBefore, w.lastSince = lastToEnd(w.lastBefore, other.lastBefore), lastToEnd(w.lastSince, other.lastSince)
}

func lastToEnd(a, b *argo.Node) *argo.Node {
	if a == nil || b != nil && b.FinishedAt.After(a.FinishedAt) {
		return b
	}
	return a
}

// boundaryEnd is when Argo stopped the daemon, or zero if that is not known.
func (j *Judge) boundaryEnd(daemon *argo.Node) time.Time {
	if hasOwnTimes(daemon) {
		return daemon.Boundary.FinishedAt
	}
	for _, group := range j.earlierEnds[daemon.BoundaryID] {
		if ranIn(daemon, group.StartedAt, group.FinishedAt) {
			return group.FinishedAt
		}
	}
	return time.Time{}
}

// hasOwnTimes reports a boundary that still has the times of the daemon's run. A retry moves its start past
// the daemon's, a repair rebuilds them, and a memoized resubmit gives it an end before the daemon was ready.
func hasOwnTimes(daemon *argo.Node) bool {
	boundary := daemon.Boundary
	return boundary.ClosedByArgo() && ranIn(daemon, boundary.StartedAt, boundary.FinishedAt)
}

// ranIn goes by the daemon's finishedAt, which is when it became ready.
func ranIn(daemon *argo.Node, start, end time.Time) bool {
	return !end.IsZero() && !start.After(daemon.StartedAt) && !end.Before(daemon.FinishedAt)
}

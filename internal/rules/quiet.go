package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts/history"
)

// quietSince is when the Workflow last moved or was deleted. One that Argo has not started has no other
// time than that of its creation.
func (s subject) quietSince() time.Time {
	if s.lastMoved.IsZero() {
		return argo.Latest(s.Workflow.CreatedAt(), s.Workflow.DeletedAt())
	}
	return argo.Latest(s.lastMoved, s.Workflow.DeletedAt())
}

// mayStall reports a Workflow that Argo should be moving, or letting go.
func (s subject) mayStall() bool {
	if s.Workflow.Completed() {
		return !s.Workflow.DeletedAt().IsZero() && len(s.Workflow.Finalizers) > 0
	}
	phase := s.Workflow.Status.Phase
	return !s.quietSince().IsZero() && (phase.Open() || s.Workflow.Running())
}

// reactionTime lets Argo's answer to a repair arrive before more is closed. It need not be a whole quiet
// time: if the repair has given Argo anything to do, the Workflow is no longer at a standstill.
const reactionTime = 10 * time.Second

// blocksAt is when a group may be closed in a Workflow that does not move until then.
func (s subject) blocksAt() time.Time {
	return argo.Latest(s.lastMoved.Add(s.options.BlockingAfter), s.lastRepair().Add(reactionTime))
}

// mayBlock reports a running Workflow with a sign of a retry, so that no other is read again after so short a time.
func (s subject) mayBlock() bool {
	if !s.Workflow.Running() || s.lastMoved.IsZero() {
		return false
	}
	return len(s.Earlier) > 0 || slices.ContainsFunc(s.Graph.Nodes, func(node *argo.Node) bool {
		return history.Emptied(node) || !node.StartedAt.IsZero() && node.StartedAt.Before(s.Workflow.Status.StartedAt)
	})
}

// lastMoved is when the Workflow last moved, and the newest of its timestamps that lies in the future, if any. A retry
// in place leaves no timestamp, so the last write to the object stands in for it. A file may lack even that.
func lastMoved(snapshot Snapshot, now time.Time) (last, ahead time.Time) {
	last, ahead = snapshot.Graph.LastMovedBy(snapshot.Workflow, now)
	if snapshot.Workflow.RetriedInPlace() {
		last = argo.Latest(last, argo.Earliest(snapshot.Workflow.WrittenAt(), now))
	}
	return last, ahead
}

// stillSince counts a repair or a command as a move, which gives Argo time to act on it.
func (s subject) stillSince() time.Time { return argo.Latest(s.quietSince(), s.lastRepair()) }

// firstStallsAt is the earliest time at which any stall counts.
func (s subject) firstStallsAt() time.Time {
	return s.stillSince().Add(min(s.options.StalledAfter, s.options.ProvenStallAfter))
}

// lastRepair ignores a time in the future, since tenants can edit the ledger.
func (s subject) lastRepair() time.Time {
	if s.RepairedAt.After(s.now) {
		return time.Time{}
	}
	return s.RepairedAt
}

// futureWarnings tells of the timestamp that lies furthest ahead, if any does.
func futureWarnings(graph *argo.Graph, ahead time.Time) []string {
	if ahead.IsZero() {
		return nil
	}
	owner := "the Workflow"
	for _, node := range graph.Nodes {
		if node.StartedAt.Equal(ahead) || node.FinishedAt.Equal(ahead) {
			owner = fmt.Sprintf("the node %q", node.Label())
		}
	}
	return []string{fmt.Sprintf("%s has the timestamp %s, which lies in the future, so the Workflow is judged by its other timestamps",
		owner, argo.FormatTime(ahead))}
}

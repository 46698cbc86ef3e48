package rules

import (
	"fmt"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts"
)

// quietSince is when the Workflow last moved. One that waits for a lock from the start has no other time
// than that of its creation.
func (s subject) quietSince() time.Time {
	if s.lastMoved.IsZero() && s.Workflow.Status.Phase == argo.Pending {
		return s.Workflow.CreatedAt()
	}
	return s.lastMoved
}

// mayStall reports a Workflow that Argo should be moving.
func (s subject) mayStall() bool {
	status := s.Workflow.Status
	queuedForFreeLock := status.Phase == argo.Pending && facts.FreeLock(status.Message) != ""
	return !s.quietSince().IsZero() && (status.Phase == argo.Running || s.Workflow.Running() || queuedForFreeLock)
}

// blocksAt is when a group may be closed in a Workflow that does not move until then.
func (s subject) blocksAt() time.Time { return s.lastChange().Add(s.options.BlockingAfter) }

// mayBlock reports a Workflow in which a group could be in Argo's way.
func (s subject) mayBlock() bool { return s.Workflow.Running() && !s.lastMoved.IsZero() }

func (s subject) stallsAt() time.Time { return s.lastChange().Add(s.options.StalledAfter) }

// lastChange counts a repair as a move, which gives Argo time to act on it.
func (s subject) lastChange() time.Time {
	if s.RepairedAt.After(s.now) {
		return s.quietSince()
	}
	return argo.Latest(s.quietSince(), s.RepairedAt)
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
		owner, facts.FormatTime(ahead))}
}

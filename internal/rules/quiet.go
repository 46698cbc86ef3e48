package rules

import (
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// blocksAt is when a group may be closed in a Workflow that does not move until then.
func (s subject) blocksAt() time.Time { return s.lastMoved.Add(s.options.BlockingAfter) }

// stallsAt counts a repair as a move, which gives Argo time to act on it.
func (s subject) stallsAt() time.Time {
	moved := s.lastMoved
	if !s.RepairedAt.After(s.now) {
		moved = argo.Latest(moved, s.RepairedAt)
	}
	return moved.Add(s.options.StalledAfter)
}

// runningPast reports a running Workflow whose quiet time ended at this moment.
func (s subject) runningPast(due time.Time) bool {
	return s.Workflow.Running() && !s.lastMoved.IsZero() && !s.now.Before(due)
}

func (s subject) nextCheck() time.Time {
	var next time.Time
	if !s.Workflow.Running() || s.lastMoved.IsZero() {
		return next
	}
	for rule, due := range map[v1alpha1.Rule]time.Time{v1alpha1.RuleBlockingGroup: s.blocksAt(), v1alpha1.RuleStalled: s.stallsAt()} {
		if s.isOn(rule) && due.After(s.now) {
			next = argo.Earliest(next, due)
		}
	}
	return next
}

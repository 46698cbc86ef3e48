package outcomes

import (
	"fmt"
	"slices"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts/history"
)

// fromNextAttempt asks why Argo made another attempt. Within one run it does so only after a failure. When
// it returns to a Retry node after a manual retry or a memoized resubmit, it can make an extra one
// whatever the last one's outcome, and never looks at that again.
func (s *surroundings) fromNextAttempt(attempt *argo.Node) constraint {
	next := attempt.NextAttempt()
	switch {
	case next == nil || next.Odd() || !s.lineage.Reopened(attempt):
		return constraint{}
	case s.definition.PastRetryLimit(next):
		// If the extra attempt has since run to its end as the last one, it is the one that counted.
		counted := next.ClosedByArgo() && next.NextAttempt() == nil
		if s.ledToNextSteps(attempt) && s.ledToNextSteps(next) && !counted {
			return succeeded("the steps after it ran, which they do only once it has succeeded")
		}
		return constraint{}
	case wasLast(attempt) || s.retriedBefore(next, attempt) || s.lineage.MayHideRetries():
		return constraint{}
	}
	return constraint{s.definition.RetriedPhases(attempt), fmt.Sprintf("Argo replaced it with the attempt %q", next.Label())}
}

// wasLast reports an attempt with which its Retry node once ended: Argo links what follows to that one.
func wasLast(attempt *argo.Node) bool {
	return slices.ContainsFunc(attempt.Next, func(next *argo.Node) bool { return !attempt.Parent.Contains(next) })
}

// ledToNextSteps reports that Argo linked the next step group to this attempt of a step that may not fail.
func (s *surroundings) ledToNextSteps(attempt *argo.Node) bool {
	step, caller := s.definition.Step(attempt), attempt.Call().Parent
	if step == nil || step.MayFail() || caller.Role != argo.RoleStepGroup {
		return false
	}
	next := s.graph.Member(caller.Parent, argo.RoleStepGroup, caller.Number+1)
	return next != nil && slices.Contains(attempt.Next, next)
}

// retriedBefore reports signs of a manual retry between the starts of two attempts.
func (s *surroundings) retriedBefore(next, attempt *argo.Node) bool {
	nextStart := s.lineage.FirstStart(next)
	if nextStart.IsZero() {
		// The retry emptied it too, so all that is known is that it came before that retry.
		nextStart = next.StartedAt.Add(-history.ResetSlack - time.Second)
	}
	if next.ClosedByArgo() {
		// Argo closes an extra attempt only after a further retry, so the last one cannot have made it.
		nextStart = argo.Earliest(nextStart, s.lineage.RunStart().Add(-history.ResetSlack-time.Second))
	}
	return s.lineage.RetriedBetween(s.lineage.FirstStart(attempt), nextStart)
}

package engine

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// byMistake reports an attempt that an undamaged run would not have: one past the limit, after a success, or
// begun as Argo closed its Retry node for another reason.
func (s *State) byMistake(attempt *argo.Node) bool {
	if attempt.Role != argo.RoleAttempt {
		return false
	}
	before := s.graph.Member(attempt.Parent, argo.RoleAttempt, attempt.Number-1)
	abandoned := attempt.Phase.Open() && !attempt.Parent.Phase.Open() && attempt.NextAttempt() == nil
	return s.definition.PastRetryLimit(attempt) || before != nil && (abandoned || s.phase(before) == argo.Succeeded)
}

// undueAttempt names an attempt that counts although the one before it may not have called for another, or gives "".
// A second retry makes Argo go on with an attempt that it began by mistake, and leaves no other sign of that.
func (s *State) undueAttempt() string {
	replaced := s.rightlyReplaced()
	for _, attempt := range s.graph.Nodes {
		next := attempt.NextAttempt()
		if next == nil || s.byMistake(next) || replaced[attempt.Parent.Index] {
			continue
		}
		retried := slices.Contains(s.definition.RetriedPhases(attempt), s.phase(attempt))
		reopened := attempt.Phase.Open() || s.wasReset(attempt)
		if !retried || reopened && !s.definition.RetriesByPhaseAlone(attempt) {
			return fmt.Sprintf("Argo may have begun %q by mistake", next.Label())
		}
	}
	return ""
}

// decidingAttempt returns the attempt with which an undamaged run would have stopped, or nil.
func (s *State) decidingAttempt(retry *argo.Node) (deciding *argo.Node) {
	for _, attempt := range retry.MembersIn(argo.RoleAttempt) {
		if s.byMistake(attempt) {
			break
		}
		deciding = attempt
	}
	return deciding
}

// rightlyReplaced is like replaced, but leaves out an attempt that decided its Retry node before a mistaken one followed.
func (s *State) rightlyReplaced() []bool {
	replaced := s.flags()
	for _, node := range s.graph.Nodes {
		next := node.NextAttempt()
		replaced[node.Index] = next != nil && (s.byMistake(node) || !s.byMistake(next)) || node.Parent != nil && replaced[node.Parent.Index]
	}
	return replaced
}

// endsOnWrongAttempt reports a closed Retry node whose last attempt, from which Argo reads the status and the outputs,
// may not be the one that decided it.
func (s *State) endsOnWrongAttempt(retry *argo.Node) bool {
	last := retry.LastAttempt()
	return last != nil && (slices.ContainsFunc(retry.Members, s.byMistake) || s.phase(last).Bad() != s.phase(retry).Bad())
}

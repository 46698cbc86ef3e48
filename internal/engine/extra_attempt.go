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
func (s *State) undueAttempt(past Past) string {
	settled := s.settled(past)
	for _, attempt := range s.graph.Nodes {
		next := attempt.NextAttempt()
		if next == nil || s.byMistake(next) || settled[attempt.Parent.Index] {
			continue
		}
		retried := slices.Contains(s.definition.RetriedPhases(attempt), s.phase(attempt))
		// A retry deletes the work by which to check why an attempt failed.
		canBeChecked := attempt.ClosedByArgo() && s.definition.RetriesByPhaseAlone(attempt)
		if !retried || !settled[attempt.Index] && !canBeChecked {
			return fmt.Sprintf("Argo may have begun %q by mistake", next.Label())
		}
	}
	return ""
}

// settled marks, by Node.Index, the replaced attempts that no retry can have made Argo misjudge, and all that is in them.
// Any other has used up an attempt, so it matters why it failed.
func (s *State) settled(past Past) []bool {
	settled := s.flags()
	for _, node := range s.graph.Nodes {
		next := node.NextAttempt()
		own := next != nil && (s.byMistake(node) || !s.byMistake(next) && past.ReplacedInItsRun[node])
		settled[node.Index] = own || node.Parent != nil && settled[node.Parent.Index]
	}
	return settled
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

// endedByMistake reports a closed Retry node that has another phase than the attempt which should have decided it.
func (s *State) endedByMistake(retry *argo.Node) bool {
	deciding := s.decidingAttempt(retry)
	return deciding != nil && deciding != retry.LastAttempt() && !s.open(deciding) && s.phase(deciding) != s.phase(retry)
}

// endsOnWrongAttempt reports a closed Retry node whose last attempt, from which Argo reads the status and the outputs,
// may not be the one that decided it.
func (s *State) endsOnWrongAttempt(retry *argo.Node) bool {
	last := retry.LastAttempt()
	return last != nil && (slices.ContainsFunc(retry.Members, s.byMistake) || s.phase(last).Bad() != s.phase(retry).Bad())
}

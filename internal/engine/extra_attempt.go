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

// goesOnInRightAttempt holds unless Argo would go on with an attempt that it made by mistake.
func (d inspection) goesOnInRightAttempt(retry *argo.Node) string {
	if d.unfulfilled(retry) && slices.ContainsFunc(retry.Members, d.byMistake) {
		return fmt.Sprintf("%q has an attempt that Argo made by mistake", retry.Label())
	}
	return ""
}

// readsRightAttempt holds unless a template would read the status or the outputs of such an attempt.
func (d inspection) readsRightAttempt(retry *argo.Node) string {
	if retry.Type == argo.TypeRetry && !d.unfulfilled(retry) && d.mayBeRead(retry) && d.endsOnWrongAttempt(retry) {
		return fmt.Sprintf("what follows %q would read an attempt that Argo made by mistake", retry.Label())
	}
	return ""
}

// attemptsWereDue holds for a Retry node in which each attempt that counts was called for by the one before it. A second
// retry makes Argo go on with an attempt that it began by mistake, and leaves no other sign of that.
func (d inspection) attemptsWereDue(retry *argo.Node) string {
	for _, attempt := range retry.Members {
		next := attempt.NextAttempt()
		if next == nil || d.byMistake(next) {
			continue
		}
		retried := slices.Contains(d.definition.RetriedPhases(attempt), d.phase(attempt))
		// A retry deletes the work by which to check why an attempt failed.
		canBeChecked := attempt.ClosedByArgo() && d.definition.RetriesByPhaseAlone(attempt)
		if !retried || !d.settled[attempt.Index] && !canBeChecked {
			return fmt.Sprintf("Argo may have begun %q by mistake", next.Label())
		}
	}
	return ""
}

// hasEachAttempt holds for a Retry node whose attempts have no gap. Argo goes by their count, both for the limit and for
// `retries`, and takes the next name from that count too.
func (d inspection) hasEachAttempt(retry *argo.Node) string {
	// A hook that Argo counts as an attempt leaves a gap in a first run too.
	if !d.unfulfilled(retry) && d.past.EndedInFirstRun[retry] || len(retry.MembersIn(argo.RoleHook)) > 0 {
		return ""
	}
	for count, attempt := range retry.MembersIn(argo.RoleAttempt) {
		if attempt.Number != count {
			return fmt.Sprintf("a retry has deleted an attempt before %q, so Argo miscounts them", attempt.Label())
		}
	}
	return ""
}

// settled marks, by Node.Index, the replaced attempts that no retry can have made Argo misjudge, and all that is in them.
// Any other has used up an attempt, so it matters why it failed.
func (s *State) settled(past Past) []bool {
	return s.replacedWhere(func(attempt *argo.Node) bool { return past.ReplacedInItsRun[attempt] })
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
	return s.replacedWhere(func(*argo.Node) bool { return true })
}

// uncounted marks, by Node.Index, the attempts that do not decide their Retry node, and all that is in them.
func (s *State) uncounted() []bool {
	uncounted := s.rightlyReplaced()
	for _, node := range s.graph.Nodes {
		uncounted[node.Index] = uncounted[node.Index] || s.byMistake(node) || node.Parent != nil && uncounted[node.Parent.Index]
	}
	return uncounted
}

func (s *State) replacedWhere(trusted func(attempt *argo.Node) bool) []bool {
	replaced := s.flags()
	for _, node := range s.graph.Nodes {
		next := node.NextAttempt()
		own := next != nil && (s.byMistake(node) || !s.byMistake(next) && trusted(node))
		replaced[node.Index] = own || node.Parent != nil && replaced[node.Parent.Index]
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

package engine

import (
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

// readsWrongAttempt reports a closed Retry node that has a mistaken attempt, from which Argo would take something. It
// reads the status and outputs of the last attempt, and keeps the global outputs that were written last.
func (s *State) readsWrongAttempt(retry *argo.Node) bool {
	last := retry.LastAttempt()
	if last == nil || !slices.ContainsFunc(retry.Members, s.byMistake) && s.phase(last).Bad() == s.phase(retry).Bad() {
		return false
	}
	if slices.ContainsFunc(s.graph.Nodes[last.Index:last.End], func(node *argo.Node) bool { return node.Outputs.Global() }) {
		return true
	}
	// No template can name the root or a hook.
	if retry.Boundary == nil || retry.Role == argo.RoleHook {
		return false
	}
	template := s.definition.Template(retry.Boundary)
	return template == nil || template.MayRead(retry.Call().Step)
}

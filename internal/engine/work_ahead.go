package engine

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// workAhead marks, by Node.Index, the open nodes in which Argo may yet start something.
func (s *State) workAhead(failures Failures) []bool {
	ahead := s.flags()
	for _, node := range slices.Backward(s.graph.Nodes) {
		if !s.unfulfilled(node) {
			continue
		}
		last := node.LastAttempt()
		mayRetry := last != nil && (failures[last.Index].Cause != nil || s.open(last) && s.hasAttemptsLeft(node))
		inMember := slices.ContainsFunc(node.Members, func(member *argo.Node) bool {
			return member.Role != argo.RoleHook && ahead[member.Index]
		})
		ahead[node.Index] = node.IsLeaf() || s.mayLackWork(node) || mayRetry || inMember
	}
	return ahead
}

// endsAfresh holds for a group that will end by its work as that now stands, and not by what its earlier end left.
func (d inspection) endsAfresh(node *argo.Node) string {
	if !d.unfulfilled(node) || !node.Type.Group() {
		return ""
	}
	if handler := node.MembersIn(argo.RoleHook); len(handler) > 0 && d.ahead[node.Index] {
		return fmt.Sprintf("%q has run, and Argo would not run it again after the work that is left", handler[0].Label())
	}
	if node.Outputs.Any() && d.mayBeRead(node) {
		return fmt.Sprintf("%q would keep the outputs of an earlier run if it failed", node.Label())
	}
	if len(node.Outbound) > 0 && d.followed[node.Index] && d.mayKeepOutbound(node) {
		return fmt.Sprintf("what follows %q could be linked from the last steps of an earlier run", node.Label())
	}
	return ""
}

// mayKeepOutbound reports a group that Argo can fail without listing its last steps again. It does that when an
// output has no value.
func (s *State) mayKeepOutbound(group *argo.Node) bool {
	template := s.definition.Template(group)
	return template == nil || template.Outputs.Any()
}

// endedOverItsWork holds for a group that wfmend closes only as Argo once did. To close one over new work, Argo would
// also gather its outputs or make another attempt, and a patch does neither.
func (d inspection) endedOverItsWork(node *argo.Node) string {
	newWork, known := d.past.NewWork[node]
	if !known || d.unfulfilled(node) || d.unread[node.Index] {
		return ""
	}
	if newWork == argo.Yes || newWork == argo.Maybe && node.Outputs.Any() {
		return fmt.Sprintf("work in %q may have begun after Argo last closed it", node.Label())
	}
	last := d.decidingAttempt(node)
	if newWork == argo.Maybe && last != nil && d.definition.MayRetry(last, d.phase(last)) {
		return fmt.Sprintf("%q may have attempts left", node.Label())
	}
	return ""
}

// gatheredItsWork is endedOverItsWork for the groups that a retry cannot simply close: those with outputs or attempts.
func (d inspection) gatheredItsWork(node *argo.Node) string {
	template := d.definition.Template(node)
	if node.Type == argo.TypeRetry || node.Role != argo.RoleStepGroup && template != nil && template.Outputs.Any() {
		return d.endedOverItsWork(node)
	}
	return ""
}

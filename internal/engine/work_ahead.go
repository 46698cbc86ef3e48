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
		mayRetry := last != nil && failures[last.Index].Cause != nil
		inMember := slices.ContainsFunc(node.Members, func(member *argo.Node) bool {
			return member.Role != argo.RoleHook && (ahead[member.Index] || s.hooksAhead(member))
		})
		ahead[node.Index] = isLeaf(node) || s.mayLackWork(node) || mayRetry || inMember
	}
	return ahead
}

// hooksAhead reports a step of which a hook may yet start, or has yet to end.
func (s *State) hooksAhead(call *argo.Node) bool {
	hooks := call.MembersIn(argo.RoleHook)
	if slices.ContainsFunc(hooks, s.unfulfilled) {
		return true
	}
	if step := s.definition.Step(call); step != nil && s.unfulfilled(call) {
		return len(hooks) < len(step.AllHooks())
	}
	return s.mayLackHook(call)
}

// hasTime holds unless the time that the hang took could make Argo give up work. Argo can succeed without such work
// in too many ways to list, so time may count only if nothing is left for it to decide.
func (d inspection) hasTime(node *argo.Node) string {
	switch {
	case !d.unfulfilled(node):
	case d.definition.LimitsRetryTime(node):
		return fmt.Sprintf("the hang has used up time for the attempts of %q", node.Label())
	case node.Parent == nil && d.ahead[node.Index]:
		return d.lostTime()
	}
	return ""
}

// lostTime says how the time that the hang took could bear on work that is yet to start, or gives "".
func (s *State) lostTime() string {
	switch {
	case s.definition.Deadline != nil:
		return "the hang has used up time before the deadline, which could cut the remaining work short"
	case s.definition.ReadsClock():
		return "the hang has used up time, on which the remaining work may depend"
	}
	return ""
}

// endsAfresh holds for a group that will end by the work that is still ahead in it, and not by what its earlier end left.
func (d inspection) endsAfresh(node *argo.Node) string {
	if !d.ahead[node.Index] || !node.Type.Group() {
		return ""
	}
	for _, hook := range node.MembersIn(argo.RoleHook) {
		if d.followsStep(hook) {
			return fmt.Sprintf("%q has run, and Argo would not run it again after the work that is left", hook.Label())
		}
	}
	if node.Outputs.Any() && d.mayBeRead(node) {
		return fmt.Sprintf("%q would keep the outputs of an earlier run if it failed", node.Label())
	}
	if len(node.Outbound) > 0 && d.followed[node.Index] && d.mayKeepOutbound(node) {
		return fmt.Sprintf("what follows %q could be linked from the last steps of an earlier run", node.Label())
	}
	return ""
}

// mayKeepOutbound reports a group that Argo can fail without listing its last steps again. It does that under failFast,
// and when an output has no value.
func (s *State) mayKeepOutbound(group *argo.Node) bool {
	template := s.definition.Template(group)
	return template == nil || template.FailFast || template.Outputs.Any()
}

package retry

import (
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// decidingAttempt returns the attempt that the retry goes on with, or nil. That is the last one, unless Argo
// made it by mistake after `argo retry`.
func (p *planner) decidingAttempt(retry *argo.Node) *argo.Node {
	var deciding *argo.Node
	for _, attempt := range retry.MembersIn(argo.RoleAttempt) {
		if !slices.Contains(attempt.Previous, retry) {
			continue
		}
		if p.phase(attempt) == argo.Succeeded {
			return attempt
		}
		if deciding == nil || isLeaf(attempt) || p.replaces(attempt, deciding) {
			deciding = attempt
		}
	}
	return deciding
}

// replaces reports whether an attempt counts in place of an earlier one. An empty one does not, nor does one past
// the limit or after a stop that got no further.
func (p *planner) replaces(attempt, earlier *argo.Node) bool {
	followsStop := slices.ContainsFunc(p.Graph.Nodes[earlier.Index:earlier.End], (*argo.Node).StoppedByShutdown)
	if p.definition.PastRetryLimit(attempt) || followsStop && p.succeededIn(attempt) == 0 {
		return p.succeededIn(attempt) > p.succeededIn(earlier)
	}
	return slices.ContainsFunc(p.Graph.Nodes[attempt.Index:attempt.End], func(node *argo.Node) bool { return !node.Type.Group() })
}

func (p *planner) succeededIn(group *argo.Node) (count int) {
	for _, node := range p.Graph.Nodes[group.Index:group.End] {
		if !node.Type.Group() && p.phase(node) == argo.Succeeded {
			count++
		}
	}
	return count
}

func (p *planner) attemptCauses(retry *argo.Node) (causes selection) {
	attempt := p.decidingAttempt(retry)
	switch {
	case attempt == nil:
		causes.missing = []string{""}
	case p.due(attempt), p.phase(attempt).Bad() && !p.isDaemon(attempt):
		causes.resume(attempt, p.ownReason(attempt))
	}
	return causes
}

// canResumeAttempt reports whether anything in a Retry node is worth keeping, and can be kept. Otherwise it
// starts over, with all its attempts to spend.
func (p *planner) canResumeAttempt(retry *argo.Node) bool {
	attempt := p.decidingAttempt(retry)
	if attempt == nil {
		return false
	}
	earlier := retry.MembersIn(argo.RoleAttempt)
	earlier = earlier[:slices.Index(earlier, attempt)]
	// Argo names the next attempt by their count.
	if len(earlier) != attempt.Number || slices.ContainsFunc(earlier, p.tripsFailFast) {
		return false
	}
	if isLeaf(attempt) {
		return p.phase(attempt) == argo.Succeeded && !p.due(attempt)
	}
	return !p.onlyAsWhole(attempt)
}

func (p *planner) cutAttempts(retry *argo.Node) selection {
	chosen, deciding := p.attemptCauses(retry), p.decidingAttempt(retry)
	if p.insideDAG[deciding.Index] && lacksExit(deciding, true) {
		chosen.resume(deciding, Reason{Cause: Unlinked})
	}
	for _, attempt := range retry.MembersIn(argo.RoleAttempt) {
		if attempt.Number > deciding.Number {
			chosen.restart(attempt, Reason{Cause: Unlinked})
		}
	}
	return chosen
}

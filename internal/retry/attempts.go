package retry

import (
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// decidingAttempt returns the attempt that the retry goes on with, or nil. That is the last one, unless Argo
// made it by mistake after `argo retry`: such an attempt follows one that succeeded, or never gets any work.
func (p *planner) decidingAttempt(retry *argo.Node) *argo.Node {
	var deciding *argo.Node
	for _, attempt := range retry.MembersIn(argo.RoleAttempt) {
		if !slices.Contains(attempt.Previous, retry) {
			continue
		}
		if p.phase(attempt) == argo.Succeeded {
			return attempt
		}
		if deciding == nil || isLeaf(attempt) || p.containsWork(attempt) {
			deciding = attempt
		}
	}
	return deciding
}

func (p *planner) containsWork(group *argo.Node) bool {
	return slices.ContainsFunc(p.Graph.Nodes[group.Index:group.End], func(node *argo.Node) bool { return !node.Type.Group() })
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

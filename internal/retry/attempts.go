package retry

import (
	"fmt"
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
		if deciding == nil || attempt.IsLeaf() || p.replaces(attempt, deciding) {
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

// canResumeAttempt reports whether anything in a Retry node is worth keeping. Otherwise it starts over, with all
// its attempts to spend.
func (p *planner) canResumeAttempt(retry *argo.Node) bool {
	attempt := p.decidingAttempt(retry)
	if attempt == nil {
		return false
	}
	if attempt.IsLeaf() {
		return p.phase(attempt) == argo.Succeeded && !p.due(attempt)
	}
	return !p.onlyAsWhole(attempt)
}

// restartBlockedAttempts removes the reopened Retry nodes with which Argo could not go on. It comes after the cut,
// so that what would have run again anyway keeps its own reason.
func (p *planner) restartBlockedAttempts() {
	for _, retry := range p.Graph.Nodes {
		if retry.Type != argo.TypeRetry || p.fates[retry.Index] != reopen {
			continue
		}
		attempts, deciding := retry.MembersIn(argo.RoleAttempt), p.decidingAttempt(retry)
		earlier := attempts[:slices.Index(attempts, deciding)]
		switch {
		case slices.ContainsFunc(earlier, p.tripsFailFast):
			p.apply(pick{node: retry, reason: Reason{Cause: FailFast}, whole: true})
		case len(earlier) != deciding.Number: // Argo names the next attempt by their count.
			p.apply(pick{node: retry, reason: Reason{Cause: StartsOver}, whole: true})
		}
	}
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

// removeExtraAttempts takes the attempts that Argo made by mistake out of the Retry nodes that are kept, where their
// template goes on. Argo takes a step's status and outputs from its last attempt.
func (p *planner) removeExtraAttempts() error {
	for _, retry := range p.Graph.Nodes {
		if retry.Type != argo.TypeRetry || p.fates[retry.Index] != keep || !p.templateGoesOn(retry) {
			continue
		}
		deciding := p.decidingAttempt(retry)
		for _, attempt := range retry.MembersIn(argo.RoleAttempt) {
			if deciding == nil || attempt.Number <= deciding.Number {
				continue
			}
			if !p.isOnlyLink(attempt, deciding) {
				p.apply(pick{node: attempt, reason: Reason{Cause: Unlinked}, whole: true})
			} else if template := p.definition.Template(retry.Boundary); template == nil || template.MayRead(retry.Call().Step) {
				return fmt.Errorf("the steps after %q follow an attempt that Argo made by mistake; name it with --from to repeat it", p.name(retry))
			}
		}
	}
	return nil
}

// checkHooksOfAttempts refuses to go on in an attempt beside which a hook fires. The attempt has less work left than in
// a first run, and if it ends before the hook, Argo begins another by mistake and so repeats what has succeeded.
func (p *planner) checkHooksOfAttempts() error {
	for _, hook := range p.Graph.Nodes {
		retry := hook.Parent
		if hook.Role != argo.RoleHook || hook.IsExitHook() || retry == nil || retry.Type != argo.TypeRetry || p.fates[retry.Index] != reopen {
			continue
		}
		if retry.FinishedAt.IsZero() || hook.StartedAt.Before(retry.FinishedAt) {
			return fmt.Errorf("a hook runs beside the attempts of %q, which can make Argo begin one too many, so it must start over; to allow that, add --from %s", p.name(retry), p.name(retry))
		}
	}
	return nil
}

func (p *planner) templateGoesOn(step *argo.Node) bool {
	return step.Role != argo.RoleHook && step.Boundary != nil && p.fates[step.Boundary.Index] == reopen
}

// isOnlyLink reports an extra attempt that leads to a kept step to which the deciding attempt does not.
func (p *planner) isOnlyLink(extra, deciding *argo.Node) bool {
	return slices.ContainsFunc(extra.Next, func(next *argo.Node) bool {
		return !extra.Contains(next) && p.fates[next.Index] != remove && !slices.Contains(deciding.Next, next)
	})
}

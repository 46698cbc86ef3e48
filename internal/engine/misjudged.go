package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// Misjudgment is a node that Argo may have ended, decided or read otherwise than in a first run.
type Misjudgment struct {
	Node *argo.Node
	Why  string
	// Lasts reports that it is not enough for Argo to go on in the node and end it again.
	Lasts bool
}

// Misjudged finds what an earlier retry has spoilt, beyond what is Outdated or missing. Another retry must not build on that.
func (s *State) Misjudged(past Past) (found []Misjudgment) {
	d, ignored := s.inspect(past), s.settled(past)
	// Of the two retries, only Argo's leaves groups open, and keeps a condition while it runs again what that read.
	byArgo := !past.FirstRunEnd.IsZero() || slices.ContainsFunc(s.graph.Nodes, func(node *argo.Node) bool {
		return node.Parent != nil && node.Type.Group() && !node.ClosedByArgo()
	})
	for _, node := range s.graph.Nodes {
		inIgnored := node.Parent != nil && ignored[node.Parent.Index]
		ignored[node.Index] = ignored[node.Index] || inIgnored || node.Role == argo.RoleHook || s.byMistake(node)
		if why := d.trippedUnnoticed(node); why != "" {
			found = append(found, Misjudgment{node.Boundary, why, false})
		}
		if ignored[node.Index] {
			continue
		}
		if !node.ClosedByArgo() && !past.EndedInFirstRun[node] {
			for _, link := range d.lostLinks(node) {
				found = append(found, Misjudgment{link.before, link.String(), false})
			}
		}
		if why := cmp.Or(d.decidedTooEarly(node, byArgo), d.ledToUndueAttempt(node)); why != "" {
			found = append(found, Misjudgment{node, why, true})
		} else if why := d.misjudged(node); why != "" {
			found = append(found, Misjudgment{node, why, false})
		}
	}
	return found
}

// trippedUnnoticed is asked of every node, since failFast also counts replaced attempts and hooks.
func (d inspection) trippedUnnoticed(node *argo.Node) string {
	if d.tripsFailFast(node) && d.phase(node.Boundary) == argo.Succeeded && d.wasReset(node.Boundary) && !d.definition.IsDaemon(node) {
		return fmt.Sprintf("failFast would have failed %q over %q", node.Boundary.Label(), node.Label())
	}
	return ""
}

// decidedTooEarly covers what Outdated cannot see: a replaced attempt, and a condition whose time a retry has overwritten.
func (d inspection) decidedTooEarly(node *argo.Node, retriedByArgo bool) string {
	step := d.definition.Step(node)
	hidden := step != nil && step.When != "" && node.Type.Group() && retriedByArgo
	if hidden && d.stale[node.Index] || d.unread[node.Index] && d.ranUndue(node) {
		return fmt.Sprintf("%q was decided before the work that it follows had ended for good", node.Label())
	}
	return ""
}

func (d inspection) ledToUndueAttempt(attempt *argo.Node) string {
	next := attempt.NextAttempt()
	if next != nil && !d.byMistake(next) && !attempt.ClosedByArgo() && !d.definition.RetriesByPhaseAlone(attempt) {
		return fmt.Sprintf("Argo may have begun %q by mistake", next.Label())
	}
	return ""
}

func (d inspection) misjudged(node *argo.Node) string {
	switch {
	case d.past.CutShort[node] && node.Type.Group() && d.phase(node).Bad():
		return fmt.Sprintf("%q may have been cut short by a stop", node.Label())
	case d.failures[node.Index].Cause == node && d.mayLackWork(node) && d.definition.ReadsFailures():
		return fmt.Sprintf("`workflow.failures` would lack what failed in %q", node.Label())
	case d.mayLackHook(node):
		return fmt.Sprintf("a failed hook of %q may have been deleted", node.Label())
	case d.mayHaveReordered(node):
		return fmt.Sprintf("the order of the links in %q may decide between Failed and Error", node.Label())
	case node.Role != argo.RoleAttempt && d.readWhileReopened(node) != "":
		return d.readWhileReopened(node)
	}
	return cmp.Or(d.ranWithout(node), d.endedAlike(node), d.excusesAlike(node))
}

// mayLackHook reports a kept task that lacks one of its hooks, before a task that Argo has skipped since the retry.
// That would have inherited the hook's failure.
func (d inspection) mayLackHook(node *argo.Node) bool {
	task := d.task(node)
	if task == nil || len(node.MembersIn(argo.RoleHook)) >= len(task.AllHooks()) {
		return false
	}
	retriedAt := node.Parent.StartedAt
	return d.firstStarts()[node.Index].Before(retriedAt) && slices.ContainsFunc(task.Dependents, func(dependent *argo.Task) bool {
		after := d.graph.Task(node.Parent, dependent.Name)
		return after != nil && d.phase(after) == argo.Skipped && !after.StartedAt.Before(retriedAt)
	})
}

// mayHaveReordered reports a task with both kinds of failure in it, in which a retry has made one of them again.
func (d inspection) mayHaveReordered(node *argo.Node) bool {
	ranAgain := node.Type.Group() && d.mayBeKept(node) && !d.past.EndedInFirstRun[node]
	return ranAgain && d.task(node) != nil && d.phase(node).Bad() && d.mayFailEitherWay[node.Index] && d.toldApart[node.Parent.Index]
}

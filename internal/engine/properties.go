package engine

import (
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// property is something that holds for each node of a first run. All three moves go by this one list.
type property struct {
	// check says how a node falls short of the property, or gives "". It passes only what it knows.
	check func(inspection, *argo.Node) string
	// misleads reports that Argo may already have decided wrongly over such a node, which also rules out End.
	misleads bool
	cure     Cure
}

// Cure is the least that a retry must do with a node to be rid of a fault.
type Cure int

const (
	// Cutting is what every retry does: it closes what it keeps, mends the links, and deletes mistaken attempts and
	// Outdated steps.
	Cutting Cure = iota
	// Reopening has Argo end the node again.
	Reopening
	// Deleting has Argo decide the node again.
	Deleting
)

// A state is sound if a first run could have left it. Argo makes each node in the same way, so that is so when each
// node that counts has all of these properties.
var properties = []property{
	{check: inspection.hasPlace, misleads: true, cure: Cutting},
	{check: inspection.canEnd, cure: Cutting},
	{check: inspection.hasTime, cure: Cutting},
	{check: inspection.endsAfresh, cure: Cutting},
	{check: inspection.hasItsNeeds, misleads: true, cure: Deleting},
	{check: inspection.cameInOrder, cure: Deleting},
	{check: inspection.isCurrent, misleads: true, cure: Cutting},
	{check: inspection.hidesNoOldDecision, misleads: true, cure: Deleting},
	{check: inspection.wasDue, misleads: true, cure: Deleting},
	{check: inspection.goesOnInRightAttempt, misleads: true, cure: Cutting},
	{check: inspection.addsUp, misleads: true, cure: Reopening},
	{check: inspection.failedFast, misleads: true, cure: Reopening},
	{check: inspection.isLinked, cure: Cutting},
	{check: inspection.isLinkedTo, cure: Deleting},
	{check: inspection.wasLinkedTo, misleads: true, cure: Deleting},
	{check: inspection.linksItsFailure, cure: Reopening},
	{check: inspection.hasItsHooks, cure: Reopening},
	{check: inspection.readsRightAttempt, misleads: true, cure: Cutting},
	{check: inspection.readsTrue, misleads: true, cure: Reopening},
	{check: inspection.failsAlike, cure: Cutting},
	{check: inspection.passesOnAlike, cure: Reopening},
	{check: inspection.endedOverItsWork, misleads: true, cure: Cutting},
	{check: inspection.gatheredItsWork, misleads: true, cure: Reopening},
	{check: inspection.isWhole, misleads: true, cure: Reopening},
	{check: inspection.endedAlike, misleads: true, cure: Reopening},
	{check: inspection.excusesAlike, misleads: true, cure: Reopening},
	{check: inspection.attemptsWereDue, misleads: true, cure: Deleting},
	{check: inspection.hasEachAttempt, misleads: true, cure: Deleting},
	{check: inspection.lacksOnlyItsFailure, cure: Cutting},
	{check: inspection.failedInFirstRun, misleads: true, cure: Cutting},
	{check: inspection.endsAlone, cure: Cutting},
}

// inspection has what the properties share. Its slices are by Node.Index.
type inspection struct {
	*pass
	past                           Past
	reach                          Reach
	failures                       Failures
	stale, followed, ahead, unread []bool
	mayFailEitherWay, toldApart    []bool
	hasFailure, lacksWork, settled []bool
	uncounted                      []bool
	// These have the nodes inside a DAG that is open, and inside one that Argo may have closed since a retry.
	inOpenDAG, inReclosedDAG []bool
	// tripped has, for a template with failFast, a failure in it that counts for that.
	tripped map[*argo.Node]*argo.Node
	// mayBeArgosRetry is false if the retries were most likely wfmend's, which leave no group open and no decision old.
	mayBeArgosRetry bool
}

func (s *State) inspect(past Past) inspection {
	d := inspection{pass: s.run(), past: past, reach: s.Reach(), failures: s.Failures(), followed: s.followed(), unread: s.unread()}
	d.ahead = s.workAhead(d.failures)
	d.mayFailEitherWay = s.mayFailEitherWay(d.failures, d.ahead)
	d.toldApart = s.toldApart(s.definition.ReadsStatus(), func(*argo.Node) bool { return true })
	d.hasFailure = s.failureWithin()
	d.lacksWork = s.lacksWorkWithin()
	d.stale = s.stale(past, d.lacksWork)
	d.settled, d.uncounted = s.settled(past), s.uncounted()
	d.inOpenDAG = s.insideDAG(s.unfulfilled)
	d.inReclosedDAG = s.insideDAG(func(dag *argo.Node) bool {
		return !s.unfulfilled(dag) && d.mayBeKept(dag) && !past.EndedInFirstRun[dag]
	})
	d.tripped = s.tripped()
	d.mayBeArgosRetry = !past.FirstRunEnd.IsZero() || slices.ContainsFunc(s.graph.Nodes, func(node *argo.Node) bool {
		return node.Parent != nil && node.Type.Group() && !node.ClosedByArgo()
	})
	return d
}

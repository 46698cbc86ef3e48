// Package facts works out what is true of one Workflow: which run each node belongs to, how its daemons
// ended, what its open nodes should be, and what it waits for. Each pass is a pure function that takes
// its inputs as arguments.
package facts

import (
	"sync"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/engine"
)

// Facts has the passes over one snapshot. Each runs when it is first asked for, so a rule pays only for
// those that it uses.
type Facts struct {
	Definition *argo.Definition
	Objections Objections
	NodePods   func() Pods
	Lineage    func() *Lineage
	Witnessed  func() Witnessed
	Daemons    func() Daemons
	Outcomes   func() Outcomes
	Spans      func() Spans
	Restarts   func() engine.Restarts
	DeadEnds   func() DeadEnds
	Reach      func() engine.Reach
	NextPass   func() engine.NextPass
	Activity   func() Activity

	ranEarlier func() bool
}

// New connects the passes. It fails only if the Workflow's templates cannot be decoded.
func New(snapshot Snapshot, daemonExitCodes []int) (*Facts, error) {
	workflow, graph := snapshot.Workflow, snapshot.Graph
	definition, err := argo.NewDefinition(workflow, graph)
	if err != nil {
		return nil, err
	}
	objections := MatchObjections(graph, snapshot.Holds)
	pods := sync.OnceValue(func() Pods { return MatchPods(snapshot) })
	lineage := sync.OnceValue(func() *Lineage { return TraceLineage(workflow, graph) })
	witnessed := sync.OnceValue(func() Witnessed { return MatchEarlierRuns(workflow, graph, snapshot.Earlier) })
	daemons := sync.OnceValue(func() Daemons {
		return JudgeDaemons(graph, DaemonEvidence{
			Definition: definition, Lineage: lineage(), Pods: pods(), Objections: objections, ExitCodes: daemonExitCodes,
		})
	})
	outcomes := sync.OnceValue(func() Outcomes {
		return JudgeOutcomes(workflow, graph, OutcomeEvidence{
			Definition: definition, Lineage: lineage(), Pods: pods(), Witnessed: witnessed(), Daemons: daemons(),
		})
	})
	spans := sync.OnceValue(func() Spans { return EstimateSpans(graph, lineage(), pods(), witnessed(), outcomes()) })
	restarts := sync.OnceValue(func() engine.Restarts { return engine.PlanRestarts(graph, outcomes().Of) })
	reach := sync.OnceValue(func() engine.Reach { return engine.TraceReach(graph, definition) })
	nextPass := sync.OnceValue(func() engine.NextPass { return engine.PredictPass(graph, definition) })
	activity := sync.OnceValue(func() Activity { return FindActivity(snapshot, definition, pods(), reach()) })
	deadEnds := sync.OnceValue(func() DeadEnds { return FindDeadEnds(graph, definition) })
	return &Facts{
		Definition: definition, Objections: objections, NodePods: pods, Lineage: lineage, Witnessed: witnessed, Daemons: daemons,
		Outcomes: outcomes, Spans: spans, Restarts: restarts, Reach: reach, NextPass: nextPass, Activity: activity,
		DeadEnds: deadEnds, ranEarlier: func() bool { return len(runsBefore(workflow, snapshot.Earlier)) > 0 },
	}, nil
}

// Retried reports that the Workflow has been retried, whether that was seen or its timestamps show it.
func (f *Facts) Retried() bool { return f.ranEarlier() || f.Lineage().Retried() }

// Reopened reports an open group that had ended before, whether that was seen or its timestamps show it.
func (f *Facts) Reopened(node *argo.Node) bool {
	_, seen := f.Witnessed()[node]
	return seen || f.Lineage().Reopened(node)
}

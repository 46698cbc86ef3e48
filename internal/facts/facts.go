// Package facts works out what is true of one Workflow: which run each node belongs to, how its daemons
// ended, what its open nodes should be, and what it waits for. Each pass is a pure function that takes
// its inputs as arguments.
package facts

import (
	"sync"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
)

// Facts has the passes over one snapshot. Each runs when it is first asked for, so a rule pays only for
// those that it uses.
type Facts struct {
	Definition *argo.Definition
	NodePods   func() Pods
	Lineage    func() *Lineage
	Daemons    func() Daemons
	Outcomes   func() Outcomes
	Spans      func() Spans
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
	daemons := sync.OnceValue(func() Daemons {
		return JudgeDaemons(graph, DaemonEvidence{
			Definition: definition, Lineage: lineage(), Pods: pods(), Objections: objections, ExitCodes: daemonExitCodes,
		})
	})
	outcomes := sync.OnceValue(func() Outcomes {
		return JudgeOutcomes(workflow, graph, OutcomeEvidence{
			Definition: definition, Lineage: lineage(), Pods: pods(), Objections: objections, Daemons: daemons(),
		})
	})
	spans := sync.OnceValue(func() Spans { return EstimateSpans(graph, lineage(), pods(), outcomes()) })
	return &Facts{
		Definition: definition, NodePods: pods, Lineage: lineage, Daemons: daemons, Outcomes: outcomes, Spans: spans,
	}, nil
}

// FormatTime is how evidence gives a time.
func FormatTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }

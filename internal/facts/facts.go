// Package facts works out what is true of one Workflow: which run each node belongs to, how its daemons
// ended, what its open nodes should be, and what it waits for. Each pass is a pure function that takes
// its inputs as arguments.
package facts

import (
	"sync"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/engine"
	"github.com/wfmend/wfmend/internal/facts/daemons"
	"github.com/wfmend/wfmend/internal/facts/history"
	"github.com/wfmend/wfmend/internal/facts/outcomes"
)

// Facts has the passes over one snapshot. Each runs when it is first asked for, so a rule pays only for
// those that it uses.
type Facts struct {
	Definition  *argo.Definition
	Objections  Objections
	NodePods    func() Pods
	Lineage     func() *history.Lineage
	Witnessed   func() history.Witnessed
	FirstRunEnd func() time.Time
	DaemonJudge func() *daemons.Judge
	Daemons     func() daemons.Fates
	Outcomes    func() outcomes.Outcomes
	Spans       func() outcomes.Spans
	Restarts    func() engine.Restarts
	DeadEnds    func() engine.DeadEnds
	State       func() *engine.State
	Reach       func() engine.Reach
	NextPass    func() engine.NextPass
	Activity    func() Activity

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
	lineage := sync.OnceValue(func() *history.Lineage { return history.TraceLineage(workflow, graph) })
	witnessed := sync.OnceValue(func() history.Witnessed {
		return history.MatchEarlierRuns(workflow, graph, lineage(), snapshot.Earlier)
	})
	earlier := sync.OnceValue(func() []v1alpha1.EarlierRun { return history.RunsBefore(workflow, snapshot.Earlier) })
	firstRunEnd := sync.OnceValue(func() time.Time { return history.FirstRunEnd(workflow, earlier()) })
	daemonJudge := sync.OnceValue(func() *daemons.Judge {
		return daemons.NewJudge(daemons.Evidence{
			Graph: graph, Definition: definition, Lineage: lineage(), Pods: pods(), Objections: objections,
			Stops: MatchStops(graph, snapshot.Stops), Earlier: earlier(), ExitCodes: daemonExitCodes,
		})
	})
	fates := sync.OnceValue(func() daemons.Fates { return daemonJudge().Fates() })
	phases := sync.OnceValue(func() outcomes.Outcomes {
		return outcomes.Judge(workflow, graph, outcomes.Evidence{
			Definition: definition, Lineage: lineage(), Pods: pods(), Witnessed: witnessed(), Daemons: fates(),
			LeftOpen: history.LeftOpen(workflow, graph, earlier()),
		})
	})
	spans := sync.OnceValue(func() outcomes.Spans { return outcomes.EstimateSpans(graph, lineage(), pods(), witnessed(), phases()) })
	restarts := sync.OnceValue(func() engine.Restarts { return engine.PlanRestarts(graph, definition, phases().Of) })
	state := sync.OnceValue(func() *engine.State { return engine.NewState(graph, definition) })
	reach := sync.OnceValue(func() engine.Reach { return state().Reach() })
	nextPass := sync.OnceValue(func() engine.NextPass { return state().NextPass() })
	activity := sync.OnceValue(func() Activity { return FindActivity(snapshot, definition, pods(), reach()) })
	deadEnds := sync.OnceValue(func() engine.DeadEnds { return engine.FindDeadEnds(graph, definition) })
	return &Facts{
		Definition: definition, Objections: objections, NodePods: pods, Lineage: lineage, Witnessed: witnessed, DaemonJudge: daemonJudge, Daemons: fates,
		Outcomes: phases, Spans: spans, Restarts: restarts, State: state, Reach: reach, NextPass: nextPass, Activity: activity,
		DeadEnds: deadEnds, FirstRunEnd: firstRunEnd, ranEarlier: func() bool { return len(earlier()) > 0 },
	}, nil
}

// Retried reports that the Workflow has been retried, whether that was seen or its timestamps show it.
func (f *Facts) Retried() bool { return f.ranEarlier() || f.Lineage().Retried() }

// Reopened reports an open group that had ended before, whether that was seen or its timestamps show it.
func (f *Facts) Reopened(node *argo.Node) bool {
	_, seen := f.Witnessed()[node]
	return seen || f.Lineage().Reopened(node)
}

// EarlyEnd says how a daemon's pod, or a record of it, shows that it ended clearly before Argo's signal, or gives "".
func (f *Facts) EarlyEnd(daemon *argo.Node) string { return f.DaemonJudge().EarlyEnd(daemon) }

// Handled reports that the author provided for this failure of the node.
func (f *Facts) Handled(node *argo.Node, failure argo.Phase) bool {
	return engine.Handled(f.Definition, node, failure)
}

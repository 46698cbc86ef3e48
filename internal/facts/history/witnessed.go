package history

import (
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// Witnessed has the open groups that were seen closed in an earlier run, and in which nothing that counts
// has started since.
type Witnessed map[*argo.Node]Record

// Record is a group as an earlier run left it.
type Record struct {
	v1alpha1.EarlierGroup
	// RunsUnseen reports signs of a run in between of which there is no record. The group may have run
	// again and failed in it, and the next retry deleted all trace of that.
	RunsUnseen bool
	// Latest reports that each run since is known to have followed the one before it directly.
	Latest bool
	// Replaced reports a group in an attempt that another had replaced by then.
	Replaced bool
}

// MatchEarlierRuns finds the newest record of each open group.
func MatchEarlierRuns(workflow *argo.Workflow, graph *argo.Graph, lineage *Lineage, earlier []v1alpha1.EarlierRun) Witnessed {
	runs := NeededRuns(workflow, graph, earlier)
	if len(runs) == 0 {
		return nil
	}
	lastStarts := lastStarts(graph, runs)
	witnessed, workedSince := Witnessed{}, Witnessed{}
	newer := map[*argo.Node]bool{}
	replacedAt := replacements(graph, lineage, runs)
	nextRun, latest := workflow.Status.StartedAt, true
	beforeGap := len(runs) - len(sinceLastGap(workflow, graph, runs))
	for at, run := range slices.Backward(runs) {
		runsUnseen := at < beforeGap
		latest = latest && run.NextStartedAt.Equal(nextRun)
		for _, group := range run.Groups {
			node := graph.ByID[group.Node]
			replaced := replacedAt[node.Index]
			record := Record{group, runsUnseen, latest, !replaced.IsZero() && !replaced.After(run.FinishedAt)}
			lastStart := lastStarts[node.Index]
			startedSince := lastStart.After(run.FinishedAt) || !lastStart.Before(nextRun)
			switch {
			case newer[node]: // An older record is kept only for a daemon's sake.
			case !node.Phase.Open() || !ended(group):
			case startedSince:
				workedSince[node] = record
			default:
				witnessed[node] = record
			}
			newer[node] = true
		}
		nextRun = run.StartedAt
	}
	keepRepeatedSuccesses(graph, witnessed, workedSince)
	return witnessed
}

// ended does not trust the record, since tenants can edit the ledger.
func ended(group v1alpha1.EarlierGroup) bool {
	phase := argo.Phase(group.Phase)
	return (phase == argo.Succeeded || phase.Bad()) &&
		!group.StartedAt.IsZero() && !group.FinishedAt.Before(group.StartedAt)
}

// lastStarts gives, by Node.Index, when the newest node inside each group started. A retry moves the
// start of a group, so that counts only for an open group of which there is no record.
func lastStarts(graph *argo.Graph, runs []v1alpha1.EarlierRun) []time.Time {
	recorded := map[string]bool{}
	for _, run := range runs {
		for _, group := range run.Groups {
			recorded[group.Node] = true
		}
	}
	starts := make([]time.Time, len(graph.Nodes))
	for _, node := range slices.Backward(graph.Nodes) {
		last := starts[node.Index]
		if !node.Type.Group() || !node.ClosedByArgo() && !recorded[node.ID] {
			last = argo.Latest(last, began(node))
		}
		if group := node.PartOf(); group != nil {
			starts[group.Index] = argo.Latest(starts[group.Index], last)
		}
	}
	return starts
}

// replacements gives, by Node.Index, a time by which the node, or an attempt around it, had been replaced by another.
func replacements(graph *argo.Graph, lineage *Lineage, runs []v1alpha1.EarlierRun) []time.Time {
	recorded := map[string]time.Time{}
	for _, run := range runs {
		for _, group := range run.Groups {
			recorded[group.Node] = argo.Earliest(recorded[group.Node], run.FinishedAt)
		}
	}
	times := make([]time.Time, len(graph.Nodes))
	for _, node := range graph.Nodes {
		if node.Parent != nil {
			times[node.Index] = times[node.Parent.Index]
		}
		if next := node.NextAttempt(); next != nil {
			times[node.Index] = argo.Earliest(times[node.Index], argo.Earliest(lineage.FirstStart(next), recorded[next.ID]))
		}
	}
	return times
}

// sinceLastGap returns the newest runs, back to where a node shows a run that was not seen.
func sinceLastGap(workflow *argo.Workflow, graph *argo.Graph, runs []v1alpha1.EarlierRun) []v1alpha1.EarlierRun {
	nextRun := workflow.Status.StartedAt
	for at, run := range slices.Backward(runs) {
		if startedBetween(graph, run.FinishedAt, nextRun) {
			return runs[at+1:]
		}
		nextRun = run.StartedAt
	}
	return runs
}

func startedBetween(graph *argo.Graph, after, before time.Time) bool {
	return slices.ContainsFunc(graph.Nodes, func(node *argo.Node) bool {
		return node.StartedAt.After(after) && node.StartedAt.Before(before)
	})
}

// LeftOpen finds the groups that were open at the end of the newest run that mentions them, where nothing
// shows a run since then that was not seen. runs must be as RunsBefore gives them.
func LeftOpen(workflow *argo.Workflow, graph *argo.Graph, runs []v1alpha1.EarlierRun) map[*argo.Node]bool {
	open := map[*argo.Node]bool{}
	for _, run := range slices.Backward(sinceLastGap(workflow, graph, runs)) {
		for _, group := range run.Groups {
			if _, known := open[graph.ByID[group.Node]]; !known {
				open[graph.ByID[group.Node]] = argo.Phase(group.Phase).Open()
			}
		}
	}
	return open
}

package history

import (
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// ReplacedInTheirRun finds the attempts that are known to have begun in the same run as the next one, so that no retry
// came between. That run must be the current one, or have been seen. runs must be as RunsBefore gives them.
func ReplacedInTheirRun(workflow *argo.Workflow, graph *argo.Graph, lineage *Lineage, runs []v1alpha1.EarlierRun) map[*argo.Node]bool {
	replaced, starts := map[*argo.Node]bool{}, startsByArgo(graph, runs)
	firstRunEnd := FirstRunEnd(workflow, runs)
	for _, attempt := range graph.Nodes {
		next := attempt.NextAttempt()
		if next == nil {
			continue
		}
		nextStart := argo.Earliest(starts[next], lineage.FirstStart(next))
		replacedBy := func(end time.Time) bool { return !nextStart.IsZero() && nextStart.Before(end) }
		beganAfter := func(runStart time.Time) bool {
			if attempt.Type.Group() {
				runStart = runStart.Add(ResetSlack) // A retry gives its own time to the groups that it reopens.
			}
			return starts[attempt].After(runStart)
		}
		inEarlierRun := slices.ContainsFunc(runs, func(run v1alpha1.EarlierRun) bool { return beganAfter(run.StartedAt) && replacedBy(run.FinishedAt) })
		inThisRun := beganAfter(lineage.RunStart()) && !workflow.RetriedInPlace()
		replaced[attempt] = replacedBy(firstRunEnd) || inEarlierRun || inThisRun
	}
	return replaced
}

// startsByArgo has the oldest start with which Argo is known to have closed each node.
func startsByArgo(graph *argo.Graph, runs []v1alpha1.EarlierRun) map[*argo.Node]time.Time {
	starts := map[*argo.Node]time.Time{}
	for _, node := range graph.Nodes {
		if node.ClosedByArgo() {
			starts[node] = node.StartedAt
		}
	}
	for _, run := range runs {
		for _, record := range run.Groups {
			if node := graph.ByID[record.Node]; node != nil {
				starts[node] = argo.Earliest(starts[node], record.StartedAt)
			}
		}
	}
	return starts
}

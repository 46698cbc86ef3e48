package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// ReplacedInTheirRun finds the attempts that are known to have begun in the same run as the next one, and not to have run
// again since. That run must be the current one, or have been seen. runs must be as RunsBefore gives them.
func ReplacedInTheirRun(workflow *argo.Workflow, graph *argo.Graph, lineage *Lineage, runs []v1alpha1.EarlierRun) map[*argo.Node]bool {
	replaced, spans := map[*argo.Node]bool{}, spansByArgo(graph, runs)
	firstRunEnd := FirstRunEnd(workflow, runs)
	// A node that a retry deletes comes back under the same id, so its record counts only if no run went unseen.
	allSeen := hasNoGaps(workflow, graph, runs)
	for _, attempt := range graph.Nodes {
		next := attempt.NextAttempt()
		if next == nil {
			continue
		}
		nextStart := lineage.FirstStart(next)
		if allSeen {
			nextStart = argo.Earliest(nextStart, spans[next].start)
		}
		lastRan := argo.Latest(spans[attempt].end, lineage.LastStart(attempt))
		replacedBy := func(runEnd time.Time) bool {
			return !nextStart.IsZero() && nextStart.Before(runEnd) && !lastRan.After(runEnd)
		}
		beganAfter := func(runStart time.Time) bool {
			if attempt.Type.Group() {
				runStart = runStart.Add(ResetSlack) // A retry gives its own time to the groups that it reopens.
			}
			return spans[attempt].start.After(runStart)
		}
		inEarlierRun := slices.ContainsFunc(runs, func(run v1alpha1.EarlierRun) bool { return beganAfter(run.StartedAt) && replacedBy(run.FinishedAt) })
		inThisRun := beganAfter(lineage.RunStart()) && !workflow.RetriedInPlace()
		replaced[attempt] = replacedBy(firstRunEnd) || inEarlierRun || inThisRun
	}
	return replaced
}

// EndedInFirstRun finds the groups that Argo closed in the first run, if that was seen, and in which nothing has run since.
func EndedInFirstRun(workflow *argo.Workflow, graph *argo.Graph, lineage *Lineage, runs []v1alpha1.EarlierRun) map[*argo.Node]bool {
	ended, firstRunEnd := map[*argo.Node]bool{}, FirstRunEnd(workflow, runs)
	allSeen := hasNoGaps(workflow, graph, runs)
	for node, span := range spansByArgo(graph, runs) {
		closed := node != nil && node.Type.Group() && !span.start.IsZero() && (allSeen || node.ClosedByArgo())
		if closed && !argo.Latest(span.end, lineage.LastStart(node)).After(firstRunEnd) {
			ended[node] = true
		}
	}
	return ended
}

// hasNoGaps reports that no node began between two of these runs, or between the last and the current one.
func hasNoGaps(workflow *argo.Workflow, graph *argo.Graph, runs []v1alpha1.EarlierRun) bool {
	nextRun := workflow.Status.StartedAt
	for _, run := range slices.Backward(runs) {
		if startedBetween(graph, run.FinishedAt, nextRun) {
			return false
		}
		nextRun = run.StartedAt
	}
	return true
}

// span is from the oldest start to the newest end with which Argo is known to have closed a node.
type span struct{ start, end time.Time }

func spansByArgo(graph *argo.Graph, runs []v1alpha1.EarlierRun) map[*argo.Node]span {
	spans := map[*argo.Node]span{}
	for _, node := range graph.Nodes {
		if node.ClosedByArgo() {
			spans[node] = span{node.StartedAt, node.FinishedAt}
		}
	}
	for _, run := range runs {
		for _, record := range run.Groups {
			node := graph.ByID[record.Node]
			end := cmp.Or(record.FinishedAt, run.FinishedAt) // A group in which a run worked can have stayed open.
			spans[node] = span{argo.Earliest(spans[node].start, record.StartedAt), argo.Latest(spans[node].end, end)}
		}
	}
	return spans
}

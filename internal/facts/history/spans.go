package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// Spans dates the nodes by all the runs that were seen, since a retry overwrites their own times.
type Spans struct {
	workflow    *argo.Workflow
	graph       *argo.Graph
	lineage     *Lineage
	runs        []v1alpha1.EarlierRun
	byNode      map[*argo.Node]span
	firstRunEnd time.Time
	// A node that a retry deletes comes back under the same id, so its record counts only if no run went unseen.
	allSeen bool
}

// NewSpans takes the runs as RunsBefore gives them.
func NewSpans(workflow *argo.Workflow, graph *argo.Graph, lineage *Lineage, runs []v1alpha1.EarlierRun) *Spans {
	return &Spans{
		workflow: workflow, graph: graph, lineage: lineage, runs: runs,
		byNode: spansByArgo(graph, runs), firstRunEnd: FirstRunEnd(workflow, runs),
		allSeen: len(sinceLastGap(workflow, graph, runs)) == len(runs),
	}
}

// ReplacedInTheirRun finds the attempts that are known to have begun in the same run as the next one, and not to have run
// again since. That run must be the current one, or have been seen.
func (s *Spans) ReplacedInTheirRun() map[*argo.Node]bool {
	replaced := map[*argo.Node]bool{}
	for _, attempt := range s.graph.Nodes {
		next := attempt.NextAttempt()
		if next == nil {
			continue
		}
		nextStart := s.lineage.FirstStart(next)
		if s.allSeen {
			nextStart = argo.Earliest(nextStart, s.byNode[next].start)
		}
		lastRan := argo.Latest(s.byNode[attempt].end, s.lineage.LastStart(attempt))
		replacedBy := func(runEnd time.Time) bool {
			return !nextStart.IsZero() && nextStart.Before(runEnd) && !lastRan.After(runEnd)
		}
		beganAfter := func(runStart time.Time) bool {
			if attempt.Type.Group() {
				runStart = runStart.Add(ResetSlack) // A retry gives its own time to the groups that it reopens.
			}
			return s.byNode[attempt].start.After(runStart)
		}
		inEarlierRun := slices.ContainsFunc(s.runs, func(run v1alpha1.EarlierRun) bool { return beganAfter(run.StartedAt) && replacedBy(run.FinishedAt) })
		inThisRun := beganAfter(s.lineage.RunStart()) && !s.workflow.RetriedInPlace()
		replaced[attempt] = replacedBy(s.firstRunEnd) || inEarlierRun || inThisRun
	}
	return replaced
}

// EndedInFirstRun finds the groups that Argo closed in the first run, if that was seen, and in which nothing has run since.
func (s *Spans) EndedInFirstRun() map[*argo.Node]bool {
	ended := map[*argo.Node]bool{}
	for node, span := range s.byNode {
		closed := node != nil && node.Type.Group() && !span.start.IsZero() && (s.allSeen || node.ClosedByArgo())
		if closed && !argo.Latest(span.end, s.lineage.LastStart(node)).After(s.firstRunEnd) {
			ended[node] = true
		}
	}
	return ended
}

// KeptParameters reports that each run since the first is known to have followed a seen one directly, and that all had the
// parameters which the Workflow has now.
func (s *Spans) KeptParameters() bool {
	current, _ := s.workflow.Checksums()
	nextStart := s.workflow.Status.StartedAt
	for _, run := range slices.Backward(s.runs) {
		if run.Parameters != current || !run.NextStartedAt.Equal(nextStart) {
			return false
		}
		nextStart = run.StartedAt
	}
	return current != "" && !s.firstRunEnd.IsZero()
}

// EditedTemplates reports a run that was seen with other templates than the Workflow has now.
func (s *Spans) EditedTemplates() bool {
	_, current := s.workflow.Checksums()
	return slices.ContainsFunc(s.runs, func(run v1alpha1.EarlierRun) bool { return run.Templates != "" && run.Templates != current })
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

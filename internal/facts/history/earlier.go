package history

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// EndedRun records how the groups of a completed Workflow ended. It reports false for any other Workflow.
func EndedRun(workflow *argo.Workflow, graph *argo.Graph) (v1alpha1.EarlierRun, bool) {
	status := workflow.Status
	if !workflow.Completed() || status.StartedAt.IsZero() || status.FinishedAt.IsZero() {
		return v1alpha1.EarlierRun{}, false
	}
	run := v1alpha1.EarlierRun{UID: string(workflow.UID), StartedAt: status.StartedAt, FinishedAt: status.FinishedAt, Generation: workflow.Generation}
	run.Parameters, run.Templates = workflow.Checksums()
	noteStop(&run, workflow, graph)
	var changed []bool
	if slices.ContainsFunc(graph.Nodes, func(node *argo.Node) bool { return !node.ClosedByArgo() }) {
		changed = changedThisRun(workflow, graph)
	}
	for _, node := range graph.Nodes {
		switch {
		case !node.Type.Group() || node.Odd():
		case node.ClosedByArgo():
			run.Groups = append(run.Groups, v1alpha1.EarlierGroup{
				Node: node.ID, Phase: string(node.Phase), Message: shorten(node.Message),
				StartedAt: node.StartedAt, FinishedAt: node.FinishedAt,
			})
		case changed[node.Index] || startedLater(workflow, node):
			run.Groups = append(run.Groups, v1alpha1.EarlierGroup{Node: node.ID, Phase: string(argo.Running)})
		}
	}
	return run, true
}

// startedLater reports an open group that Argo made in this run, as opposed to one that the retry reopened.
func startedLater(workflow *argo.Workflow, group *argo.Node) bool {
	return group.Phase.Open() && group.StartedAt.Sub(workflow.Status.StartedAt) > ResetSlack
}

// changedThisRun reports, by Node.Index, the steps that this run started, and the groups around them.
func changedThisRun(workflow *argo.Workflow, graph *argo.Graph) []bool {
	changed := make([]bool, len(graph.Nodes))
	for _, node := range slices.Backward(graph.Nodes) {
		if !node.Type.Group() && !began(node).Before(workflow.Status.StartedAt) {
			changed[node.Index] = true
		}
		if group := node.PartOf(); group != nil && changed[node.Index] {
			changed[group.Index] = true
		}
	}
	return changed
}

// maxMessageBytes keeps a record small, although a message can quote a whole template.
const maxMessageBytes = 512

func shorten(message string) string {
	if len(message) <= maxMessageBytes {
		return message
	}
	return strings.ToValidUTF8(message[:maxMessageBytes], "") + "…"
}

// NeededRuns merges records of a Workflow's earlier runs, oldest first, and cuts them down to the groups
// that a retry may have reopened: those that are open, that wfmend has closed since, or that Argo has closed again in
// a run which goes on. It also keeps the records that date other events.
func NeededRuns(workflow *argo.Workflow, graph *argo.Graph, runs []v1alpha1.EarlierRun) []v1alpha1.EarlierRun {
	var needed []v1alpha1.EarlierRun
	seen, dating := map[string]bool{}, datingGroups(graph)
	for _, run := range slices.Backward(RunsBefore(workflow, runs)) {
		groups := run.Groups
		run.Groups = nil
		leadsToThisRun := len(needed) == 0 && !workflow.Completed() && !startedBetween(graph, run.FinishedAt, workflow.Status.StartedAt)
		for _, group := range groups {
			node := graph.ByID[group.Node]
			reopened := node != nil && node.Type.Group() && !node.ClosedByArgo() && !seen[group.Node]
			// What a retry keeps after a group rests on how that ended before, so it matters whether it now ends alike.
			closedAgain := leadsToThisRun && node != nil && node.Type.Group() && node.FinishedAt.After(run.FinishedAt)
			if reopened || closedAgain || dating[node] && group.Phase != string(argo.Running) {
				seen[group.Node] = true
				run.Groups = append(run.Groups, group)
			}
		}
		needed = append(needed, run)
	}
	if len(seen) == 0 {
		return nil
	}
	slices.Reverse(needed)
	return needed
}

// datingGroups has the groups whose earlier times tell when Argo stopped a Failed daemon, or replaced an attempt that
// is open now, if a retry has overwritten those times.
func datingGroups(graph *argo.Graph) map[*argo.Node]bool {
	dating := map[*argo.Node]bool{}
	for _, node := range graph.Nodes {
		if node.FailedDaemon() && (!node.Boundary.ClosedByArgo() || node.Boundary.StartedAt.After(node.StartedAt)) {
			dating[node.Boundary] = true
		}
		if next := node.NextAttempt(); next != nil && !node.ClosedByArgo() {
			dating[next] = true
		}
	}
	return dating
}

// writesOfUnseenRun is the fewest changes that a run can hide behind: its retry, the start of a pod, its end, and
// the next retry.
const writesOfUnseenRun = 4

// RunsBefore leaves out the records of another Workflow, and those of this run or a later one. It gives
// one record for each run, oldest first.
func RunsBefore(workflow *argo.Workflow, runs []v1alpha1.EarlierRun) []v1alpha1.EarlierRun {
	runs = slices.DeleteFunc(slices.Clone(runs), func(run v1alpha1.EarlierRun) bool {
		return run.UID == "" || run.UID != string(workflow.UID) || !run.StartedAt.Before(workflow.Status.StartedAt)
	})
	slices.SortStableFunc(runs, func(a, b v1alpha1.EarlierRun) int { return a.StartedAt.Compare(b.StartedAt) })
	var merged []v1alpha1.EarlierRun
	for _, run := range runs {
		if last := len(merged) - 1; last >= 0 && merged[last].StartedAt.Equal(run.StartedAt) {
			run.NextStartedAt = argo.Latest(run.NextStartedAt, merged[last].NextStartedAt)
			// The spec can be edited after the run has ended, so the older checksums count.
			run.Parameters, run.Templates = cmp.Or(merged[last].Parameters, run.Parameters), cmp.Or(merged[last].Templates, run.Templates)
			run.EndedByItself = run.EndedByItself || merged[last].EndedByItself
			run.StoppedAfter = argo.Latest(run.StoppedAfter, merged[last].StoppedAfter)
			run.Groups = slices.Concat(merged[last].Groups, run.Groups)
			merged = merged[:last]
		}
		run.Groups = slices.SortedStableFunc(slices.Values(run.Groups), func(a, b v1alpha1.EarlierGroup) int {
			return cmp.Compare(a.Node, b.Node)
		})
		if since := workflow.Generation - run.Generation; run.Generation > 0 && since > 0 && since < writesOfUnseenRun {
			run.NextStartedAt = workflow.Status.StartedAt
		}
		merged = append(merged, run)
	}
	return merged
}

// FirstRunEnd is zero unless a run was seen that began as the Workflow was created. runs must be as RunsBefore gives them.
func FirstRunEnd(workflow *argo.Workflow, runs []v1alpha1.EarlierRun) time.Time {
	if len(runs) == 0 || runs[0].StartedAt.After(workflow.CreatedAt().Add(ResetSlack)) {
		return time.Time{}
	}
	return runs[0].FinishedAt
}

package history

import (
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// noteStop records whether a user or the deadline cut a run with failures short. A retry leaves no sign of either.
func noteStop(run *v1alpha1.EarlierRun, workflow *argo.Workflow, graph *argo.Graph) {
	if !slices.ContainsFunc(graph.Nodes, func(node *argo.Node) bool { return node.Phase.Bad() }) {
		return
	}
	definition, err := argo.NewDefinition(workflow, graph)
	if err != nil {
		return
	}
	timedOut := definition.Deadline != nil && run.FinishedAt.Sub(run.StartedAt) >= *definition.Deadline
	if definition.Shutdown == "" && !timedOut {
		run.EndedByItself = true
		return
	}
	run.StoppedAfter = argo.Latest(run.StartedAt, lastPodStart(graph))
	if root := graph.ByID[workflow.Name]; root != nil && hungUntilStopped(root, graph) {
		run.StoppedAfter = root.FinishedAt.Add(-ResetSlack)
	}
}

// answerTime is longer than the 10 s after which Argo answers the end of a pod by default.
const answerTime = 15 * time.Second

// hungUntilStopped reports a root that ended long after all its work, so that the stop found nothing to cut short.
func hungUntilStopped(root *argo.Node, graph *argo.Graph) bool {
	return !root.FinishedAt.IsZero() && !slices.ContainsFunc(graph.Nodes, func(node *argo.Node) bool {
		cameBefore := node.StartedAt.Before(root.FinishedAt)
		endedEarly := !node.Phase.Open() && root.FinishedAt.Sub(node.FinishedAt) > answerTime
		return node.Type.Work() && (node.StoppedByShutdown() || cameBefore && !endedEarly)
	})
}

// lastPodStart is when Argo last started a pod that ran, outside the hooks. After a stop it starts no other.
func lastPodStart(graph *argo.Graph) (last time.Time) {
	for at := 0; at < len(graph.Nodes); at++ {
		node := graph.Nodes[at]
		if node.Role == argo.RoleHook {
			at = node.End - 1
		} else if _, ran := node.Outputs.ExitCode.Value(); ran {
			last = argo.Latest(last, node.StartedAt)
		}
	}
	return last
}

// signalExitCodes are those of a process that SIGKILL or SIGTERM has ended.
var signalExitCodes = []int{137, 143}

// MayHaveBeenStopped reports a node whose failure in an earlier run may only be that the run was stopped. Argo can
// overwrite the message that says so.
func (s *Spans) MayHaveBeenStopped(node *argo.Node, failedAt time.Time) bool {
	// A pod's end is by its machine's clock, so its start must place it in a run.
	inRunAt, isOfThisRun := failedAt, failedAt.After(s.workflow.Status.StartedAt)
	if !node.Type.Group() {
		inRunAt = began(node)
		isOfThisRun = !inRunAt.Before(s.workflow.Status.StartedAt)
	}
	switch {
	case isOfThisRun && !s.workflow.RetriedInPlace():
		return false
	case node.StoppedByShutdown():
		return true
	}
	exit, _ := argo.ParseExit(node.Message)
	signalled := slices.Contains(signalExitCodes, exit.Code)
	for _, run := range slices.Backward(s.runs) {
		switch {
		case inRunAt.Before(run.StartedAt):
		case inRunAt.Equal(run.StartedAt) && run.StoppedAfter.IsZero() && node.Type.Group(): // The run before may have ended in that second.
		case !run.StoppedAfter.IsZero():
			return signalled || !failedAt.Before(run.StoppedAfter) || !node.Type.Group() && s.followedAt(node).After(run.StoppedAfter)
		default:
			// A later failure belongs to a run that was not seen.
			return signalled && (!run.EndedByItself || inRunAt.After(run.FinishedAt))
		}
	}
	return signalled
}

// followedAt is when Argo first went on after a leaf, or zero. Unlike the leaf's own end, it is by the controller's clock.
func (s *Spans) followedAt(leaf *argo.Node) (first time.Time) {
	for _, next := range leaf.Next {
		first = argo.Earliest(first, s.lineage.FirstStart(next))
	}
	return first
}

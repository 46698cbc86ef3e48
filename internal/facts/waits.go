package facts

import (
	"slices"
	"strings"

	"github.com/wfmend/wfmend/internal/argo"
)

// Waiting reports whether anything could still move a running Workflow.
func Waiting(snapshot Snapshot, definition *argo.Definition) bool {
	return definition.Suspended ||
		definition.Locks && snapshot.Workflow.QueuedForLock() ||
		slices.ContainsFunc(snapshot.Graph.Nodes, nodeWaits) ||
		slices.ContainsFunc(snapshot.Pods, snapshot.podRuns)
}

func nodeWaits(node *argo.Node) bool {
	switch {
	case !node.Phase.Open():
		return false
	case node.Phase == argo.Pending || node.Lock.Waiting != "":
		return true
	case node.Type == argo.TypeRetry:
		return strings.HasPrefix(node.Message, "Backoff for")
	case node.Type == argo.TypeContainer:
		return node.Parent == nil || !node.Parent.WasDaemon()
	default:
		return node.Type.Work() && !node.Daemoned
	}
}

// podRuns catches a pod that the status does not show yet.
func (s Snapshot) podRuns(pod *argo.Pod) bool {
	node := s.Graph.ByID[pod.NodeID]
	return pod.Of(s.Workflow) && !pod.Finished() && (node == nil || !node.WasDaemon())
}

package facts

import (
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// Snapshot is all that is known of one Workflow.
type Snapshot struct {
	Workflow *argo.Workflow
	Graph    *argo.Graph
	// Pods are the Workflow's pods that still exist, and GonePods the last state of deleted ones.
	Pods, GonePods []*argo.Pod
	// AllPods says that Pods is complete, so that a node which has none there has no pod.
	AllPods bool
	// TaskResults is nil unless they were read. TaskResultsErr then says why not, if that was tried.
	TaskResults    map[string]*argo.TaskResult
	TaskResultsErr error
	// TaskResultsFromFile says that one which is not there may only have been left out.
	TaskResultsFromFile bool
	// Holds are objections of pods that may be gone by now.
	Holds []v1alpha1.Hold
	// Earlier has the Workflow's earlier runs, as far as they were seen to end.
	Earlier []v1alpha1.EarlierRun
	// RepairedAt is when wfmend last repaired this run.
	RepairedAt time.Time
}

// Pods has the pod of each node for which one is known.
type Pods map[*argo.Node]*argo.Pod

// MatchPods keeps each node's newest pod, and prefers one that still exists to a memory of it.
func MatchPods(snapshot Snapshot) Pods {
	pods := Pods{}
	for _, pod := range slices.Concat(snapshot.GonePods, snapshot.Pods) {
		node := snapshot.Graph.ByID[pod.NodeID]
		if node == nil || !pod.Of(snapshot.Workflow) || !pod.Ran(node) {
			continue
		}
		if known := pods[node]; known == nil || !pod.CreatedAt.Before(known.CreatedAt) {
			pods[node] = pod
		}
	}
	return pods
}

// Objections has what was recorded against a node becoming Succeeded.
type Objections map[*argo.Node]v1alpha1.Hold

// MatchObjections leaves out those against a node that a retry has replaced.
func MatchObjections(graph *argo.Graph, holds []v1alpha1.Hold) Objections {
	objections := Objections{}
	for _, hold := range holds {
		if node := HeldNode(graph, hold); node != nil {
			objections[node] = hold
		}
	}
	return objections
}

// HeldNode returns the node that the hold is against, or nil if a retry has removed or replaced it.
func HeldNode(graph *argo.Graph, hold v1alpha1.Hold) *argo.Node {
	node := graph.ByID[hold.Node]
	if node == nil || !node.StartedAt.Equal(hold.NodeStartedAt) {
		return nil
	}
	return node
}

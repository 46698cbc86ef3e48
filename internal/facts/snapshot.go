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
	// Peers are the other Workflows, if they were read.
	Peers []argo.Peer
	// Holds are objections of pods that may be gone by now.
	Holds []v1alpha1.Hold
	// Stops are proofs from pods that may be gone by now.
	Stops []v1alpha1.Stop
	// Earlier has the Workflow's earlier runs, as far as they were seen to end.
	Earlier []v1alpha1.EarlierRun
	// ControllerActiveAt is when Argo's controller was last seen at work on another Workflow, or zero.
	ControllerActiveAt time.Time
	// RepairedAt is when wfmend last repaired this run.
	RepairedAt time.Time
}

// Pods has the pod of each node for which one is known.
type Pods = argo.NodePods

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

// MatchObjections leaves out those against a node that a retry has replaced, and prefers the surest.
func MatchObjections(graph *argo.Graph, holds []v1alpha1.Hold) Objections {
	objections := Objections{}
	for _, hold := range holds {
		node := graph.Started(hold.Node, hold.NodeStartedAt)
		known, isKnown := objections[node]
		surer := hold.Reason == v1alpha1.ReasonDiedFirst && known.Reason != hold.Reason
		if node != nil && (!isKnown || surer) {
			objections[node] = hold
		}
	}
	return objections
}

// MatchStops leaves out the proofs about a node that a retry has replaced.
func MatchStops(graph *argo.Graph, stops []v1alpha1.Stop) map[*argo.Node]v1alpha1.Stop {
	matched := map[*argo.Node]v1alpha1.Stop{}
	for _, stop := range slices.Backward(stops) {
		if node := graph.Started(stop.Node, stop.NodeStartedAt); node != nil {
			matched[node] = stop
		}
	}
	return matched
}

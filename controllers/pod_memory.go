package controllers

import (
	"container/list"
	"maps"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/internal/argo"
)

// maxDeletedPods bounds each of the two kinds of deleted pods, to about 7 MiB.
const maxDeletedPods = 10_000

// podMemory has the last state seen of each node's pod, also once it is deleted. Existing pods are in
// it too, so that no look can fall between the informer dropping a pod and our keeping it.
type podMemory struct {
	mu         sync.Mutex
	byWorkflow map[types.UID]map[string]seenPod
	// Deleted pods, oldest first. Daemons must last until their Workflow completes, however many others pass.
	daemons, others list.List
}

type seenPod struct {
	*argo.Pod
	// place is nil while the pod exists.
	place *list.Element
}

func newPodMemory() *podMemory {
	return &podMemory{byWorkflow: map[types.UID]map[string]seenPod{}}
}

func (m *podMemory) saw(pod *argo.Pod) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.put(seenPod{Pod: pod})
}

func (m *podMemory) deleted(pod *argo.Pod, asDaemon bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	kind := &m.others
	if asDaemon {
		kind = &m.daemons
	}
	m.put(seenPod{pod, kind.PushBack(pod)})
	if kind.Len() > maxDeletedPods {
		oldest := kind.Remove(kind.Front()).(*argo.Pod)
		delete(m.byWorkflow[oldest.WorkflowUID], oldest.NodeID)
		if len(m.byWorkflow[oldest.WorkflowUID]) == 0 {
			delete(m.byWorkflow, oldest.WorkflowUID)
		}
	}
}

func (m *podMemory) put(pod seenPod) {
	if m.byWorkflow[pod.WorkflowUID] == nil {
		m.byWorkflow[pod.WorkflowUID] = map[string]seenPod{}
	}
	m.unlist(m.byWorkflow[pod.WorkflowUID][pod.NodeID])
	m.byWorkflow[pod.WorkflowUID][pod.NodeID] = pod
}

func (m *podMemory) unlist(pod seenPod) {
	if pod.place != nil {
		m.daemons.Remove(pod.place) // A list ignores an element of another.
		m.others.Remove(pod.place)
	}
}

func (m *podMemory) forget(workflow types.UID) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, pod := range m.byWorkflow[workflow] {
		m.unlist(pod)
	}
	if delete(m.byWorkflow, workflow); len(m.byWorkflow) == 0 {
		m.byWorkflow = map[types.UID]map[string]seenPod{} // A map never shrinks.
	}
}

// of returns a Workflow's pods by node id.
func (m *podMemory) of(workflow types.UID) map[string]seenPod {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.byWorkflow[workflow])
}

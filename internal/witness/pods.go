package witness

import (
	"container/list"

	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/internal/argo"
)

// maxDeletedPods bounds each of the two lists of deleted pods, to about 7 MiB.
const maxDeletedPods = 10_000

// Pod is the last state seen of a pod.
type Pod struct {
	*argo.Pod
	// Deleted reports that the watch has shown the pod go, so that this state is final.
	Deleted bool
}

type seenPod struct {
	*argo.Pod
	// place is the pod's place among the deleted ones, or nil while it exists.
	place *list.Element
}

// SawPod notes the state of an existing pod. Keeping those too means that no reader can fall between
// an informer dropping a pod and PodDeleted.
func (w *Witness) SawPod(pod *argo.Pod) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.putPod(pod)
}

// PodDeleted notes a pod's last state. It is kept past a retry, which may keep the pod's node.
func (w *Witness) PodDeleted(pod *argo.Pod, asDaemon bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	seen := w.putPod(pod)
	if w.workflows[pod.WorkflowUID].deleted {
		w.dropPod(seen)
		return
	}
	deleted := &w.deletedOthers
	if asDaemon {
		deleted = &w.deletedDaemons
	}
	seen.place = deleted.PushBack(seen)
	if deleted.Len() > maxDeletedPods {
		w.dropPod(deleted.Front().Value.(*seenPod))
	}
}

// Pods returns a Workflow's pods by node id.
func (w *Witness) Pods(uid types.UID) map[string]Pod {
	w.mu.Lock()
	defer w.mu.Unlock()
	seen := w.workflows[uid]
	if seen == nil {
		return nil
	}
	pods := make(map[string]Pod, len(seen.pods))
	for node, pod := range seen.pods {
		pods[node] = Pod{pod.Pod, pod.place != nil}
	}
	return pods
}

func (w *Witness) putPod(pod *argo.Pod) *seenPod {
	seen := w.entry(pod.WorkflowUID)
	if seen.pods == nil {
		seen.pods = map[string]*seenPod{}
	}
	if earlier := seen.pods[pod.NodeID]; earlier != nil {
		w.unlist(earlier)
		if earlier.place == nil && earlier.VersionAtEnd != "" {
			pod = pod.EndedAt(earlier.VersionAtEnd)
		}
	}
	seen.pods[pod.NodeID] = &seenPod{Pod: pod}
	return seen.pods[pod.NodeID]
}

func (w *Witness) dropPod(pod *seenPod) {
	w.unlist(pod)
	delete(w.workflows[pod.WorkflowUID].pods, pod.NodeID)
	w.dropIfEmpty(pod.WorkflowUID)
}

func (w *Witness) unlist(pod *seenPod) {
	if pod.place != nil {
		w.deletedDaemons.Remove(pod.place) // A list ignores an element of another.
		w.deletedOthers.Remove(pod.place)
	}
}

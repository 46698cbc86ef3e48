package witness

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/internal/argo"
)

// maxDeletedPods bounds each of the two pools of deleted pods.
const maxDeletedPods = 10_000

// Pod is the last state seen of a pod.
type Pod struct {
	*argo.Pod
	// Deleted reports that the watch has shown the pod go, so that this state is final.
	Deleted bool
}

type seenPod struct {
	*argo.Pod
	// deleted is the pod's room among the deleted ones, or nil while it exists.
	deleted *item
}

// keyOf is the node's id, or the name of a pod that has no node, such as the agent.
func keyOf(pod *argo.Pod) string { return cmp.Or(pod.NodeID, pod.Name) }

// SawPod notes the state of an existing pod. Keeping those too means that no reader can fall between
// an informer dropping a pod and PodDeleted. A pod that no Workflow owns is ignored, since nothing would end its stay.
func (w *Witness) SawPod(pod *argo.Pod) {
	if pod.WorkflowUID == "" {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.putPod(pod)
}

// PodDeleted notes a pod's last state. It is kept past a retry, which may keep the pod's node.
func (w *Witness) PodDeleted(namespace string, pod *argo.Pod, asDaemon bool) {
	if pod.WorkflowUID == "" {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	seen := w.putPod(pod)
	if w.workflows[pod.WorkflowUID].deleted {
		w.dropPod(seen)
		return
	}
	deleted := w.deletedOthers
	if asDaemon {
		deleted = w.deletedDaemons
	}
	seen.deleted = &item{namespace: namespace, size: 1, since: time.Now(), drop: func() { w.dropPod(seen) }}
	deleted.add(seen.deleted)
}

// Pods returns a Workflow's pods by node id, and by name those that have no node.
func (w *Witness) Pods(uid types.UID) map[string]Pod {
	w.mu.Lock()
	defer w.mu.Unlock()
	seen := w.workflows[uid]
	if seen == nil {
		return nil
	}
	pods := make(map[string]Pod, len(seen.pods))
	for key, pod := range seen.pods {
		pods[key] = Pod{pod.Pod, pod.deleted != nil}
	}
	return pods
}

func (w *Witness) putPod(pod *argo.Pod) *seenPod {
	seen, key := w.entry(pod.WorkflowUID), keyOf(pod)
	if seen.pods == nil {
		seen.pods = map[string]*seenPod{}
	}
	if earlier := seen.pods[key]; earlier != nil {
		earlier.deleted.remove()
		if earlier.deleted == nil && earlier.VersionAtEnd != "" {
			pod = pod.EndedAt(earlier.VersionAtEnd)
		}
	}
	seen.pods[key] = &seenPod{Pod: pod}
	return seen.pods[key]
}

func (w *Witness) dropPod(pod *seenPod) {
	pod.deleted.remove()
	delete(w.workflows[pod.WorkflowUID].pods, keyOf(pod.Pod))
	w.dropIfEmpty(pod.WorkflowUID)
}

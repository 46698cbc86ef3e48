package controllers

import (
	"cmp"
	"reflect"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/fairqueue"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/watch"
	"github.com/wfmend/wfmend/internal/witness"
)

// handOverTime lets Argo give a lock or a place to the next Workflow, before one that still waits is judged again.
const handOverTime = 3 * time.Minute

// workflowEvents handles the events of Workflows and pods. Every replica shows them to the witness, and the
// leader then queues the Workflow, so that no reconcile runs ahead of the witness.
type workflowEvents struct {
	cache    cache
	witness  *witness.Witness
	states   *states
	queue    *fairqueue.Queue
	awaiting waitlists
	leading  atomic.Bool
}

func (e *workflowEvents) optedIn(namespace string) bool { return e.cache.Mode(namespace).Valid() }

// workflowChanged leaves what was there at the start to the sweeps.
func (e *workflowEvents) workflowChanged(before, after *watch.Workflow, atStart bool) {
	deleted := before != nil && (after == nil || after.UID != before.UID)
	if deleted {
		e.witness.WorkflowDeleted(before.UID)
	}
	key := cmp.Or(after, before).Key
	if !atStart && e.optedIn(key.Namespace) && controllerChanged(before, after) {
		e.witness.SawControllerWork(key)
		e.awaiting.controller.Requeue(minUpdateDelay, key.Namespace)
	}
	if stoppedRunning := before != nil && before.Running && (deleted || !after.Running); stoppedRunning && !e.cache.AnyRunning() {
		e.awaiting.peers.Requeue(handOverTime, e.awaiting.peers.Namespaces()...)
	}
	switch s := e.states.get(key); {
	case !e.leading.Load() || atStart:
	case deleted:
		e.enqueue(key, 0)
	case !e.optedIn(key.Namespace):
	case before == nil, before.Completed != after.Completed, before.Deleting != after.Deleting:
		e.enqueue(key, 0) // That includes a retry, whose earlier run must get into the ledger.
	case before.Version == after.Version:
	case s != nil && s.failing.Load(): // The next try will see the update, which must not bring it forward.
	case after.Completed:
		e.enqueue(key, 0)
	default:
		e.enqueue(key, s.delayAfterUpdate())
	}
}

// controllerChanged reports a label that only Argo's controller sets. A retry sets the phase too, but not the first.
func controllerChanged(before, after *watch.Workflow) bool {
	if before == nil || after == nil || before.UID != after.UID {
		return false
	}
	return !before.Completed && after.Completed || !before.HasPhase && after.Running
}

func (e *workflowEvents) podChanged(before, after *watch.Pod, atStart bool) {
	if before != nil && (after == nil || !samePod(before, after)) {
		e.witness.PodDeleted(before.Key.Namespace, before.Pod, before.MayBeDaemon && e.optedIn(before.Key.Namespace))
	}
	if after != nil {
		e.witness.SawPod(withOrder(before, after))
	}
	pod := cmp.Or(after, before)
	if !e.leading.Load() || atStart || !e.optedIn(pod.Key.Namespace) {
		return
	}
	// A Workflow that the watch has yet to show is read when it does.
	workflow := e.cache.Workflow(pod.WorkflowKey())
	if workflow == nil || before != nil && after != nil && reflect.DeepEqual(before.Pod, after.Pod) {
		return
	}
	s := e.states.get(workflow.Key)
	switch {
	case !workflow.Completed && mend.DaemonMayHaveEnded(pod.Pod) && moreHasEnded(before, pod):
		e.enqueue(workflow.Key, time.Until(s.last().at.Add(minUpdateDelay)))
	case s != nil:
		e.enqueue(workflow.Key, max(s.delayAfterUpdate(), minUpdateDelay))
	}
}

func (e *workflowEvents) enqueue(key types.NamespacedName, after time.Duration) {
	e.queue.AddAfter(reconcile.Request{NamespacedName: key}, after)
}

// samePod is false also for a pod that has changed its owner or its node, under which the witness keeps it.
func samePod(before, after *watch.Pod) bool {
	return before.UID == after.UID && before.WorkflowUID == after.WorkflowUID && before.NodeID == after.NodeID
}

// withOrder notes the version in which the first container of a daemon's pod ended.
func withOrder(before, after *watch.Pod) *argo.Pod {
	if after.MayBeDaemon && before != nil && before.UID == after.UID && len(before.Ends()) == 0 && len(after.Ends()) > 0 {
		return after.EndedAt(after.Version)
	}
	return after.Pod
}

func moreHasEnded(before, after *watch.Pod) bool {
	return before == nil || before.UID != after.UID ||
		len(before.Ends()) != len(after.Ends()) || before.Failure != after.Failure || !before.DeletedAt.Equal(after.DeletedAt)
}

// start has events queued from now on. That must come before any sweep, so that no change falls between the two.
func (e *workflowEvents) start(workQueue) error {
	e.leading.Store(true)
	return nil
}

package controllers

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/watch"
	"github.com/wfmend/wfmend/internal/witness"
)

// handlers turn watch events into work. On a standby they only tell the witness.
type handlers struct {
	cache   cache
	witness *witness.Witness
	tracker *tracker
	queues  queues
	leading atomic.Bool
}

// lead starts the work of the leader. Events are handled before any sweep starts, so that no change can
// fall between the two.
func (h *handlers) lead(ctx context.Context, informers *watch.Informers) error {
	if !informers.WaitForSync(ctx) {
		return nil
	}
	h.leading.Store(true)
	return errors.Join(informers.OnNamespace(h.namespaceChanged), informers.OnPolicy(h.policyChanged))
}

func (h *handlers) optedIn(namespace string) bool { return h.cache.Mode(namespace).Valid() }

// workflowChanged leaves what was there at the start to the sweeps.
func (h *handlers) workflowChanged(before, after *watch.Workflow, atStart bool) {
	deleted := before != nil && (after == nil || after.UID != before.UID)
	if deleted {
		h.witness.WorkflowDeleted(before.UID)
	}
	switch {
	case !h.leading.Load() || atStart:
	case deleted:
		h.tracker.changed(before.Key, false)
	case !h.optedIn(after.Key.Namespace):
	case before == nil:
		h.tracker.changed(after.Key, false)
	case before.Version != after.Version:
		// A completion is read at once, and so is a retry, whose earlier run must get into the ledger.
		h.tracker.changed(after.Key, !before.Completed && !after.Completed)
	}
}

func (h *handlers) podChanged(before, after *watch.Pod, atStart bool) {
	if before != nil && (after == nil || after.UID != before.UID) {
		h.witness.PodDeleted(before.Pod, before.MayBeDaemon && h.optedIn(before.Key.Namespace))
	}
	if after != nil {
		h.witness.SawPod(withOrder(before, after))
	}
	pod := cmp.Or(after, before)
	if !h.leading.Load() || atStart || !h.optedIn(pod.Key.Namespace) {
		return
	}
	// A Workflow that the watch has yet to show is read when it does.
	if workflow := h.cache.Workflow(pod.WorkflowKey()); workflow != nil {
		daemonEnded := mend.DaemonMayHaveEnded(pod.Pod) && moreHasEnded(before, pod)
		finishedOrWent := after == nil || after.Finished() && (before == nil || !before.Finished())
		if daemonEnded || finishedOrWent {
			h.tracker.podEnded(workflow, daemonEnded)
		}
	}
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

func (h *handlers) namespaceChanged(before, after *watch.Namespace, _ bool) {
	name := cmp.Or(after, before).Key.Name
	if after != nil && !after.Mode.Valid() && (before == nil || before.Mode != after.Mode) {
		logf.Log.Info("Warning: ignoring a namespace whose label is neither repair nor observe",
			"namespace", name, "label", v1alpha1.ModeLabel, "value", after.Mode)
	}
	h.queues.namespaces.Add(requestFor(name))
	h.queues.addPolicyLater(name)
}

func (h *handlers) policyChanged(before, after *unstructured.Unstructured, _ bool) {
	namespace := cmp.Or(after, before).GetNamespace()
	if revisionOf(before) != revisionOf(after) {
		h.queues.namespaces.Add(requestFor(namespace))
	}
	h.queues.addPolicyLater(namespace)
}

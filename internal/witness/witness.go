// Package witness remembers what the operator has seen and may vanish: the last state of pods, the
// objections that they raised, and the groups of runs that have ended. It forgets a Workflow when it is
// told that the Workflow was deleted, and never because a cache lacks it.
package witness

import (
	"container/list"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/repair"
)

// Witness is safe for concurrent use.
type Witness struct {
	packer      packer
	maxRunBytes int

	mu        sync.Mutex
	workflows map[types.UID]*workflow
	// The deleted pods, oldest first. Daemons have a list of their own, so that they last until their
	// Workflow completes however many other pods pass.
	deletedDaemons, deletedOthers list.List
	// runBytes is the size of all packed runs.
	runBytes int
}

// workflow is all that is remembered of one Workflow.
type workflow struct {
	// pods has each node's latest pod, by node id.
	pods  map[string]*seenPod
	holds []v1alpha1.Hold
	stops []v1alpha1.Stop
	runs  packedRuns
	// deleted marks a Workflow that is kept only until its pods have gone too.
	deleted bool
}

// New returns a Witness that has seen nothing.
func New() *Witness {
	return &Witness{packer: newPacker(), maxRunBytes: maxRunBytes, workflows: map[types.UID]*workflow{}}
}

// Recall returns the evidence that was kept for a Workflow.
func (w *Witness) Recall(uid types.UID) repair.Evidence {
	w.mu.Lock()
	defer w.mu.Unlock()
	seen := w.workflows[uid]
	if seen == nil {
		return repair.Evidence{}
	}
	return repair.Evidence{Holds: seen.holds, Stops: seen.stops, Earlier: w.packer.unpack(seen.runs)}
}

// Keep replaces a Workflow's evidence. What its pods showed is always kept, and the runs as
// long as they fit: failed says whether the Workflow is one that a plain `argo retry` can reopen.
func (w *Witness) Keep(uid types.UID, evidence repair.Evidence, failed bool) {
	packed := w.packer.pack(evidence.Earlier)
	w.mu.Lock()
	defer w.mu.Unlock()
	seen := w.entry(uid)
	w.runBytes -= len(seen.runs)
	if !w.fits(packed, failed) {
		packed = nil
	}
	w.runBytes += len(packed)
	seen.holds, seen.stops, seen.runs = evidence.Holds, evidence.Stops, packed
	w.dropIfEmpty(uid)
}

// WorkflowDeleted forgets a Workflow, and each of its pods as soon as that is deleted too.
func (w *Witness) WorkflowDeleted(uid types.UID) {
	w.mu.Lock()
	defer w.mu.Unlock()
	seen := w.entry(uid)
	w.runBytes -= len(seen.runs)
	seen.holds, seen.stops, seen.runs, seen.deleted = nil, nil, nil, true
	for _, pod := range seen.pods {
		if pod.place != nil {
			w.dropPod(pod)
		}
	}
	w.dropIfEmpty(uid)
}

func (w *Witness) entry(uid types.UID) *workflow {
	if w.workflows[uid] == nil {
		w.workflows[uid] = &workflow{}
	}
	return w.workflows[uid]
}

func (w *Witness) dropIfEmpty(uid types.UID) {
	if seen := w.workflows[uid]; seen == nil || len(seen.pods)+len(seen.holds)+len(seen.stops)+len(seen.runs) > 0 {
		return
	}
	delete(w.workflows, uid)
	if len(w.workflows) == 0 {
		w.workflows = map[types.UID]*workflow{} // A map never shrinks.
	}
}

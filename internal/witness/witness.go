// Package witness remembers what the operator has seen and may vanish: the last state of pods, the
// objections that they raised, and the groups of runs that have ended. It forgets a Workflow when it is
// told that the Workflow was deleted, and never because a cache lacks it.
package witness

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/repair"
)

// Witness is safe for concurrent use.
type Witness struct {
	packer packer
	// runsDropped is called under mu.
	runsDropped func(namespace string)

	mu        sync.Mutex
	workflows map[types.UID]*workflow
	// Daemons have a pool of their own, so that they last until their Workflow completes however many other pods pass.
	deletedDaemons, deletedOthers, runs *pool
	controllerWork                      map[string]controllerWork
}

// workflow is all that is remembered of one Workflow.
type workflow struct {
	// pods has each node's latest pod, under keyOf.
	pods  map[string]*seenPod
	holds []v1alpha1.Hold
	stops []v1alpha1.Stop
	runs  packedRuns
	// runsItem is the room that the runs take, or nil.
	runsItem *item
	// deleted marks a Workflow that is kept only until its pods have gone too.
	deleted bool
}

// New returns a Witness that has seen nothing. It tells runsDropped when a Workflow's runs are dropped for lack of room.
func New(runsDropped func(namespace string)) *Witness {
	return &Witness{
		packer: newPacker(), runsDropped: runsDropped,
		workflows: map[types.UID]*workflow{}, controllerWork: map[string]controllerWork{},
		deletedDaemons: newPool(maxDeletedPods), deletedOthers: newPool(maxDeletedPods), runs: newPool(maxRunBytes),
	}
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

// Keep replaces a Workflow's evidence. What its pods showed is always kept, and the runs as long as there is
// room. failed says whether a plain `argo retry` can reopen the Workflow; few others are ever retried.
func (w *Witness) Keep(namespace string, uid types.UID, evidence repair.Evidence, failed bool) {
	packed := w.packer.pack(evidence.Earlier)
	w.mu.Lock()
	defer w.mu.Unlock()
	seen := w.entry(uid)
	seen.holds, seen.stops = evidence.Holds, evidence.Stops
	seen.dropRuns()
	if len(packed) > 0 {
		seen.runs = packed
		seen.runsItem = &item{
			namespace: namespace, size: len(packed), valuable: failed, since: evidence.Earlier[len(evidence.Earlier)-1].FinishedAt,
			drop: func() {
				seen.dropRuns()
				w.dropIfEmpty(uid)
				w.runsDropped(namespace)
			},
		}
		w.runs.add(seen.runsItem)
	}
	w.dropIfEmpty(uid)
}

func (seen *workflow) dropRuns() {
	seen.runsItem.remove()
	seen.runs, seen.runsItem = nil, nil
}

// WorkflowDeleted forgets a Workflow, and each of its pods as soon as that is deleted too.
func (w *Witness) WorkflowDeleted(uid types.UID) {
	w.mu.Lock()
	defer w.mu.Unlock()
	seen := w.entry(uid)
	seen.dropRuns()
	seen.holds, seen.stops, seen.deleted = nil, nil, true
	for _, pod := range seen.pods {
		if pod.deleted != nil {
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

package controllers

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/metrics"
	"github.com/wfmend/wfmend/internal/watch"
	"github.com/wfmend/wfmend/internal/witness"
)

// The bounds of the wait between an update of a running Workflow and its next read.
const (
	minUpdateDelay = time.Second
	maxUpdateDelay = time.Minute
)

// tracker keeps the state of the Workflows that have any, which a healthy, completed one has not. It
// lends a Workflow to one reconciler at a time, and queues the work that each loan leaves.
type tracker struct {
	cache    cache
	scopes   *scopes
	queues   queues
	witness  *witness.Witness
	index    *metrics.Index
	counters *metrics.Counters
	clock    clock.PassiveClock

	mu sync.Mutex
	// records are by namespace, then by name.
	records map[string]map[string]*record
}

type record struct {
	state
	claimed bool
	// readAt is when the Workflow is to be read next, or zero.
	readAt time.Time
	// backlog reports that a sweep, and no later event, asked for the work.
	backlog bool
	// updateDelay grows with each read of a running Workflow that keeps changing without moving.
	updateDelay time.Duration
}

// changed plans the read that follows an event. One that cannot wait is made at once.
func (t *tracker) changed(key types.NamespacedName, canWait bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	r, at := t.record(key), t.clock.Now()
	if canWait {
		at = r.readAfterUpdate(at)
	}
	r.backlog = false
	t.planRead(key, r, at)
}

// podEnded plans a read if the end of a pod could change the Workflow's findings or raise an objection.
func (t *tracker) podEnded(workflow *watch.Workflow, mayBeDaemon bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	key, now := workflow.Key, t.clock.Now()
	r := t.records[key.Namespace][key.Name]
	switch {
	case mayBeDaemon && !workflow.Completed:
		r = t.record(key)
		r.updateDelay = 0
		t.planRead(key, r, argo.Latest(now, r.memory.CurrentAt.Add(minUpdateDelay)))
	case r != nil && (r.claimed || !r.summary.Healthy() || r.running && r.quietUntil.IsZero()):
		t.planRead(key, r, r.readAfterUpdate(now))
	}
}

func (r *record) readAfterUpdate(now time.Time) time.Time {
	switch {
	case r.proofPending:
		return now
	case !r.running || len(r.summary.Findings) > 0: // A finding must clear soon after the Workflow moves.
		return now.Add(minUpdateDelay)
	case r.quietUntil.IsZero():
		return now.Add(max(r.updateDelay, minUpdateDelay))
	}
	return r.quietUntil
}

// dropNamespace forgets all but what the witness has, which is of use if the namespace opts in again.
func (t *tracker) dropNamespace(namespace string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.records, namespace)
	t.index.DeleteNamespace(namespace)
}

// pending counts the Workflows that are being read or written, or will be within a minute.
func (t *tracker) pending() (count int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	soon := t.clock.Now().Add(maxUpdateDelay)
	for _, records := range t.records {
		for _, r := range records {
			if r.claimed || !r.readAt.IsZero() && !r.readAt.After(soon) || r.write.due() && r.write.waitsFor == noObstacle {
				count++
			}
		}
	}
	return count
}

// planRead leaves the queueing of a claimed Workflow to its release.
func (t *tracker) planRead(key types.NamespacedName, r *record, at time.Time) {
	r.readAt = argo.Earliest(r.readAt, at)
	if !r.claimed {
		options := priorityqueue.AddOpts{After: r.readAt.Sub(t.clock.Now()), Priority: priority(r.backlog)}
		t.queues.workflows.AddWithOpts(options, reconcile.Request{NamespacedName: key})
	}
}

func (t *tracker) record(key types.NamespacedName) *record {
	if t.records == nil {
		t.records = map[string]map[string]*record{}
	}
	if t.records[key.Namespace] == nil {
		t.records[key.Namespace] = map[string]*record{}
	}
	records := t.records[key.Namespace]
	if records[key.Name] == nil {
		records[key.Name] = &record{}
	}
	return records[key.Name]
}

func (t *tracker) drop(key types.NamespacedName) {
	delete(t.records[key.Namespace], key.Name)
	if len(t.records[key.Namespace]) == 0 {
		delete(t.records, key.Namespace)
	}
}

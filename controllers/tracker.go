package controllers

import (
	"cmp"
	"slices"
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

const (
	// Bounds of the wait between an update of a running Workflow and its next read.
	minUpdateDelay = time.Second
	maxUpdateDelay = time.Minute
	// obstacleCheckTime is how often a namespace whose writes wait for an obstacle asks again.
	obstacleCheckTime = time.Second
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

// claim is the loan of one Workflow. Its holder changes the state freely, and must release it.
type claim struct {
	state
	watched *watch.Workflow
	// current is the namespace's scope at the time of the claim.
	current *scope
	backlog bool
	// readAt asks for another read, whether or not the Workflow changes.
	readAt time.Time
	// judged has the summary counted, and excluded has it not counted any more.
	judged, excluded bool

	record *record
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
	case !r.running || len(r.summary.Findings) > 0: // A finding must clear soon after the Workflow moves.
		return now.Add(minUpdateDelay)
	case r.quietUntil.IsZero():
		return now.Add(max(r.updateDelay, minUpdateDelay))
	}
	return r.quietUntil
}

// claimForRead returns nil if there is nothing to read, or if the read must wait for another claim.
func (t *tracker) claimForRead(key types.NamespacedName) *claim {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := t.record(key)
	if r.claimed {
		r.readAt = t.clock.Now()
		return nil
	}
	r.readAt = time.Time{}
	r.updateDelay = min(max(2*r.updateDelay, minUpdateDelay), maxUpdateDelay)
	return t.claim(key, r)
}

// claimForSweep returns nil if the Workflow has been judged under this scope, or is about to be.
func (t *tracker) claimForSweep(key types.NamespacedName, scope *scope) *claim {
	t.mu.Lock()
	defer t.mu.Unlock()
	r, now := t.record(key), t.clock.Now()
	switch {
	case r.scope == scope || !r.readAt.IsZero() && !r.readAt.After(now):
		return nil
	case r.claimed:
		r.readAt = now
		return nil
	}
	// What was seen of a running Workflow must not wait behind the repairs of old ones.
	watched := t.cache.Workflow(key)
	r.backlog = watched != nil && watched.Completed
	return t.claim(key, r)
}

// claimForWrite claims up to limit of a namespace's due writes, fresh ones first. room says how many that
// waited for each obstacle may try again. If there are none, next is when there may be, or zero.
func (t *tracker) claimForWrite(namespace string, large bool, limit int, room map[obstacle]int) (claims []*claim, next time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	scope, records, now := t.scopes.get(namespace), t.records[namespace], t.clock.Now()
	var names []string
	for name, r := range records {
		switch {
		case !r.write.due() || r.write.large != large || r.claimed || r.scope != scope:
		case r.backlog && scope.sweeping.Load(): // Patches would slow the sweep's list down severalfold.
		case r.write.notBefore.After(now):
			next = argo.Earliest(next, r.write.notBefore)
		case r.write.waitsFor != noObstacle && room[r.write.waitsFor] <= 0:
			next = argo.Earliest(next, now.Add(obstacleCheckTime))
		default:
			names = append(names, name)
			slices.SortFunc(names, func(a, b string) int { return writeOrder(records[a], records[b]) })
			names = names[:min(len(names), limit)]
			next = now
		}
	}
	for _, name := range names {
		r := records[name]
		if r.write.waitsFor != noObstacle && room[r.write.waitsFor] <= 0 {
			continue
		}
		room[r.write.waitsFor]--
		if c := t.claim(types.NamespacedName{Namespace: namespace, Name: name}, r); c != nil {
			claims = append(claims, c)
		}
	}
	return claims, next
}

func writeOrder(a, b *record) int {
	return cmp.Or(cmp.Compare(*priority(b.backlog), *priority(a.backlog)), a.write.notBefore.Compare(b.write.notBefore))
}

// claim first forgets a Workflow that has been deleted or replaced, or whose namespace has opted out.
func (t *tracker) claim(key types.NamespacedName, r *record) *claim {
	watched, scope := t.cache.Workflow(key), t.scopes.get(key.Namespace)
	if r.uid != "" && (watched == nil || watched.UID != r.uid) {
		t.forget(key, r, scope)
	}
	if watched == nil || scope == nil {
		t.index.Delete(key)
		t.drop(key)
		return nil
	}
	r.claimed, r.uid = true, watched.UID
	c := &claim{state: r.state, watched: watched, current: scope, backlog: r.backlog, record: r}
	if c.version != watched.Version {
		// Argo may have archived the Workflow again since it was read.
		c.version, c.memory.ArchivedSince = watched.Version, time.Time{}
	}
	return c
}

func (t *tracker) forget(key types.NamespacedName, r *record, scope *scope) {
	if scope != nil {
		for _, rule := range r.missedRules(scope.policy) {
			t.counters.Missed(key.Namespace, rule)
		}
	}
	t.index.Delete(key)
	t.witness.WorkflowDeleted(r.uid) // The last claim may have ended after the event of the deletion.
	r.state = state{}
}

// release stores a claim's state, and queues the read and the write that are due.
func (t *tracker) release(c *claim) {
	t.mu.Lock()
	defer t.mu.Unlock()
	key, r := c.watched.Key, c.record
	if t.records[key.Namespace][key.Name] != r {
		return // The namespace has opted out.
	}
	r.claimed, r.state = false, c.state
	switch {
	case c.excluded:
		t.index.Delete(key)
	case c.judged:
		t.index.Set(key, c.summary)
	}
	if r.write.due() && (!r.backlog || !c.current.sweeping.Load()) {
		t.queues.addRepairs(key.Namespace, r.write.large, r.write.notBefore.Sub(t.clock.Now()), r.backlog)
	}
	if readAt := argo.Earliest(r.readAt, c.readAt); !readAt.IsZero() {
		t.planRead(key, r, readAt)
	} else if r.idle() {
		t.drop(key)
	}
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

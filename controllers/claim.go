package controllers

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/watch"
)

// obstacleCheckTime is how often a namespace whose writes wait for an obstacle asks again.
const obstacleCheckTime = time.Second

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

// claimForWrite claims the namespace's most urgent write that can be tried now, or returns nil.
func (t *tracker) claimForWrite(namespace string, large bool, present obstacle) *claim {
	t.mu.Lock()
	defer t.mu.Unlock()
	for {
		name, r, at := t.firstWrite(namespace, large, present)
		if r == nil || at.After(t.clock.Now()) {
			return nil
		}
		if c := t.claim(types.NamespacedName{Namespace: namespace, Name: name}, r); c != nil {
			return c
		}
	}
}

// nextWrite is when the namespace's next write can be tried, or zero if none is due.
func (t *tracker) nextWrite(namespace string, large bool, present obstacle) (at time.Time, backlog bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, r, at := t.firstWrite(namespace, large, present)
	return at, r != nil && r.backlog
}

// firstWrite finds the write that can be tried soonest. Among those that can be tried now, a fresh one goes
// before the backlog, and then the one that has waited longest.
func (t *tracker) firstWrite(namespace string, large bool, present obstacle) (name string, first *record, firstAt time.Time) {
	scope, now := t.scopes.get(namespace), t.clock.Now()
	for candidate, r := range t.records[namespace] {
		if !r.write.due() || r.write.large != large || r.claimed || r.scope != scope {
			continue
		}
		if r.backlog && scope.sweeping.Load() {
			continue // Patches would slow the sweep's list down severalfold.
		}
		at := argo.Latest(now, r.write.notBefore)
		if r.write.waitsFor&present != 0 {
			at = argo.Latest(at, now.Add(obstacleCheckTime))
		}
		if first == nil || at.Before(firstAt) || at.Equal(firstAt) && r.goesBefore(first) {
			name, first, firstAt = candidate, r, at
		}
	}
	return name, first, firstAt
}

func (r *record) goesBefore(other *record) bool {
	if r.backlog != other.backlog {
		return other.backlog
	}
	return r.write.notBefore.Before(other.write.notBefore)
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

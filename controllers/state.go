package controllers

import (
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/metrics"
	"github.com/wfmend/wfmend/internal/watch"
)

// The bounds of the wait between an update of a running Workflow and its next read.
const (
	minUpdateDelay = time.Second
	maxUpdateDelay = time.Minute
)

// state is what one reconcile of a Workflow hands on to the next.
type state struct {
	// mu is held by a reconcile or a sweep, and guards remembered.
	mu sync.Mutex
	remembered
	// users is guarded by states.mu.
	users int

	// large tells the queue that the Workflow needs one of the few workers for large ones.
	large atomic.Bool
	// failing tells the event handlers that the Workflow waits out a backoff.
	failing atomic.Bool
	// lastRead tells the event handlers how soon an event needs another read. It is nil before the first.
	lastRead atomic.Pointer[lastRead]
}

type lastRead struct {
	at time.Time
	// quietUntil is when an update first needs a read. It is zero if any may.
	quietUntil time.Time
	// proofPending has each update read at once; see mend.Result.
	proofPending bool
}

// delayAfterUpdate is how long the read after an update can wait. The state may be nil.
func (s *state) delayAfterUpdate() time.Duration {
	last := s.last()
	if last.proofPending {
		return 0
	}
	return max(time.Until(last.quietUntil), minUpdateDelay)
}

func (s *state) last() lastRead {
	if s == nil {
		return lastRead{}
	}
	return ptr.Deref(s.lastRead.Load(), lastRead{})
}

type remembered struct {
	// watched and scope are what the caches showed when the reconcile began.
	watched *watch.Workflow
	scope   *scope
	memory  mend.Memory
	// dueSince is when the work began that has yet to be finished, or zero.
	dueSince time.Time
	// listed reports that a sweep has left a write to the next reconcile.
	listed bool
	// patchedVersion is the result of a patch of ours that left nothing to judge.
	patchedVersion string
	running        bool
	// updateDelay grows while a running Workflow keeps changing, and the number of its endedDaemons does not.
	updateDelay  time.Duration
	endedDaemons int

	summary metrics.Summary
	// logged and loggedUnwritten report that the findings, and evidence that does not fit, are in the log.
	logged, loggedUnwritten bool
	// fault and warning are the last ones logged.
	fault, warning string
	// announced has, for each rule that only reports, the Workflow's last move before its Event.
	announced map[v1alpha1.Rule]time.Time
}

// idle reports that nothing in the state is of use to a later reconcile.
func (s *state) idle() bool {
	return s.summary.Healthy() && !s.running && s.dueSince.IsZero() && s.patchedVersion == "" && !s.memory.Unconfirmed()
}

// states has those that are not idle, so a healthy, completed Workflow has none.
type states struct {
	mu    sync.Mutex
	byKey map[types.NamespacedName]*state
}

// get returns nil if the Workflow has no state.
func (all *states) get(key types.NamespacedName) *state {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.byKey[key]
}

func (all *states) isLarge(request reconcile.Request) bool {
	s := all.get(request.NamespacedName)
	return s != nil && s.large.Load()
}

// use returns a Workflow's state, and keeps it until done is called. The caller must have unlocked it by then.
func (all *states) use(key types.NamespacedName) (s *state, done func()) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byKey[key] == nil {
		all.byKey[key] = &state{}
	}
	s = all.byKey[key]
	s.users++
	return s, func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		s.users--
		if s.users == 0 && s.idle() {
			delete(all.byKey, key)
		}
	}
}

// dropNamespace leaves the states that are in use to their Workflow's next reconcile.
func (all *states) dropNamespace(namespace string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	maps.DeleteFunc(all.byKey, func(key types.NamespacedName, s *state) bool { return key.Namespace == namespace && s.users == 0 })
}

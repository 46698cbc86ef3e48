package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/database"
	"github.com/wfmend/wfmend/internal/fairqueue"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/metrics"
	"github.com/wfmend/wfmend/internal/nodestore"
	"github.com/wfmend/wfmend/internal/source"
	"github.com/wfmend/wfmend/internal/witness"
)

const (
	// shutdownGrace is how long requests may go on after a signal. The Lease is held until they have ended.
	shutdownGrace = 1500 * time.Millisecond
	// catchUpTime lets a watch, or a replica of the database, deliver what a read has shown first.
	catchUpTime = time.Second
	// missingRowPatience is how long a row may be missing before that counts as a fault.
	missingRowPatience = 6 * time.Second
)

// workflowReconciler reads a Workflow, judges it and writes what is due.
type workflowReconciler struct {
	cache    cache
	cluster  cluster
	scopes   *scopes
	states   *states
	witness  *witness.Witness
	index    *metrics.Index
	counters *metrics.Counters

	limiter    *rate.Limiter
	rearchives *rearchives
	budget     *nodestore.Budget
	database   *database.Probe
	awaiting   waitlists
	// stoppedAt is when a reconcile first found the operator stopping.
	stoppedAt func() time.Time
}

// waitlists have the Workflows that wait for the database, for a lock or a place that a peer has, and for a
// sign that Argo's controller is at work.
type waitlists struct{ database, peers, controller *fairqueue.Waitlist }

// Reconcile implements reconcile.Reconciler.
func (r *workflowReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	defer r.rearchives.requeueWaiting() // This Workflow may have given up a place.
	s, done := r.states.use(request.NamespacedName)
	defer done()
	s.mu.Lock()
	defer s.mu.Unlock()

	result, err := r.reconcile(ctx, s, request.NamespacedName)
	s.failing.Store(err != nil)
	if err == nil && s.watched != nil && r.cache.Workflow(request.NamespacedName) != s.watched {
		// The handler of that update did not know yet how long it can wait.
		delay := max(s.delayAfterUpdate(), time.Nanosecond)
		result.RequeueAfter = min(cmp.Or(result.RequeueAfter, delay), delay)
	}
	return result, err
}

func (r *workflowReconciler) reconcile(ctx context.Context, s *state, key types.NamespacedName) (reconcile.Result, error) {
	lastScope := s.scope
	if !r.refresh(s, key) {
		return reconcile.Result{}, nil
	}
	if s.patchedVersion == s.watched.Version && s.scope == lastScope {
		s.patchedVersion, s.dueSince = "", time.Time{}
		return reconcile.Result{}, nil
	}
	grace := shutdownGrace
	if ctx.Err() != nil {
		grace -= time.Since(r.stoppedAt())
		if grace <= 0 || !r.mayHaveUnwrittenEvidence(s) {
			return reconcile.Result{}, nil
		}
	}
	requests, cancel := mend.WithGrace(ctx, grace)
	defer cancel()

	s.dueSince = argo.Earliest(s.dueSince, time.Now())
	result, err := r.readAndRepair(requests, ctx, s)
	if err == nil {
		return result, nil
	}
	if ctx.Err() != nil {
		logf.FromContext(ctx).V(1).Info("Leaving a Workflow to the next leader", "cause", err.Error())
		return reconcile.Result{}, nil
	}
	return r.retry(s, err)
}

// refresh takes the Workflow and its scope from the caches, and reports whether it has both. It first forgets
// a Workflow that has been deleted or replaced.
func (r *workflowReconciler) refresh(s *state, key types.NamespacedName) bool {
	watched, scope := r.cache.Workflow(key), r.scopes.get(key.Namespace)
	gone := s.watched != nil && (watched == nil || watched.UID != s.watched.UID)
	if gone {
		r.countMissed(s, scope)
		r.witness.WorkflowDeleted(s.watched.UID) // The last reconcile may have ended after the event of the deletion.
	}
	if gone || watched == nil || scope == nil {
		r.index.Delete(key)
		s.remembered = remembered{}
	}
	if watched == nil || scope == nil {
		return false
	}
	if s.watched != nil && s.watched.Version != watched.Version {
		s.memory.ArchivedSince = time.Time{} // Argo may have archived the Workflow again since it was read.
	}
	s.watched, s.scope = watched, scope
	return true
}

// mayHaveUnwrittenEvidence picks what is still read during a shutdown: the running Workflows with unfinished
// work, with a daemon that may have ended, or that have not been read since a retry.
func (r *workflowReconciler) mayHaveUnwrittenEvidence(s *state) bool {
	return !s.watched.Completed && (!s.dueSince.IsZero() || !s.running || r.endedDaemons(s) > 0)
}

// readAndRepair makes its requests under ctx, which outlasts running by the grace of a shutdown.
func (r *workflowReconciler) readAndRepair(ctx, running context.Context, s *state) (reconcile.Result, error) {
	from := r.source(s)
	read := from.Read
	if s.listed && s.watched.Completed && !s.memory.Unconfirmed() {
		read = from.ReadCached
	}
	s.listed = false
	raw, err := read(ctx)
	if err != nil {
		return reconcile.Result{}, fmt.Errorf("%w: %w", errRead, err)
	}
	workflow, err := argo.DecodeWorkflow(raw)
	packed := err == nil && !workflow.NodesAreInline() && s.scope.policy.Covers(workflow.Labels)
	if packed && !s.large.Load() {
		return reconcile.Result{}, errNeedsLargeWorker
	}

	mender := r.writingMender(running, s, from)
	defer mender.Reservation.Release()
	result, err := r.withEvidence(s, func() (*mend.Result, error) { return mender.Repair(ctx, raw, s.scope.policy, &s.memory) })
	if !result.Patched {
		r.rearchives.cancel(s.watched.Key)
	}
	r.reportWritten(ctx, s, result)

	if result.Outcome == mend.ReadFailed {
		return reconcile.Result{}, fmt.Errorf("%w: %w", errRead, err)
	}
	if result.Outcome == mend.Unreadable {
		return r.leaveUnreadable(ctx, s, err), nil
	}
	r.noteResult(ctx, s, result)
	if err != nil || result.Outcome == mend.Deferred {
		return requeueAt(result.RetryAt), err
	}
	if err := r.announceReports(running, s, result); err != nil {
		return reconcile.Result{}, err
	}
	s.dueSince = time.Time{}
	s.large.Store(packed)
	if result.AwaitsController && r.witness.ControllerActiveAt(s.watched.Key).After(s.memory.CurrentAt) {
		return requeueAt(time.Now()), nil // The sign came before the Workflow began to wait for one.
	}
	return requeueAt(nextRead(result)), nil
}

func (r *workflowReconciler) source(s *state) *source.Source {
	return &source.Source{Cluster: r.cluster, Witness: r.witness, Peers: r.cache.Peers, Workflow: s.watched, Memory: &s.memory}
}

// withEvidence gives the witness's evidence to one call of a Mender, and keeps what the call has added.
// It takes a panic for a fault of the Workflow, since none may end a sweep or the process.
func (r *workflowReconciler) withEvidence(s *state, call func() (*mend.Result, error)) (result *mend.Result, err error) {
	s.memory.Evidence = r.witness.Recall(s.watched.UID)
	defer func() {
		if cause := recover(); cause != nil {
			logf.Log.Info("Observed a panic", "workflow", s.watched.Key, "stack", string(debug.Stack()))
			result = &mend.Result{Outcome: mend.Unreadable, Workflow: &argo.Workflow{}}
			err = mend.UnreadableError{Cause: fmt.Errorf("panic: %v", cause)}
		}
		r.witness.Keep(s.watched.Key.Namespace, s.watched.UID, s.memory.Evidence, result.Workflow.Status.Phase != argo.Succeeded)
		s.memory.Evidence = mend.Evidence{}
	}()
	return call()
}

// leaveUnreadable keeps reading a Workflow whose row is missing, since the row may yet appear.
func (r *workflowReconciler) leaveUnreadable(ctx context.Context, s *state, err error) reconcile.Result {
	missingRow := errors.Is(err, nodestore.ErrNoRow)
	if missingRow && time.Since(s.dueSince) < missingRowPatience {
		return reconcile.Result{RequeueAfter: catchUpTime}
	}
	r.noteUnreadable(ctx, s, err)
	if missingRow {
		return reconcile.Result{RequeueAfter: maxBackoff}
	}
	s.dueSince = time.Time{}
	return reconcile.Result{}
}

// retry tells what only has to wait from what has failed. A failure goes behind its namespace's fresh work.
func (r *workflowReconciler) retry(s *state, err error) (reconcile.Result, error) {
	key := s.watched.Key
	switch {
	case errors.Is(err, mend.ErrGone), errors.Is(err, errScopeChanged):
		return reconcile.Result{}, nil // An event or a sweep follows.
	case errors.Is(err, errNeedsLargeWorker):
		s.large.Store(true)
		return requeueAt(time.Now()), nil
	case errors.Is(err, source.ErrPodWatchBehind):
		return reconcile.Result{RequeueAfter: catchUpTime}, nil
	case errors.Is(err, mend.ErrArchiveBusy):
		r.rearchives.waiting.Add(key)
		return reconcile.Result{}, nil
	}
	r.counters.Error(key.Namespace, errorReason(err))
	if errors.Is(err, nodestore.ErrUnavailable) && r.database.Down() {
		r.awaiting.database.Add(key) // The probe has logged the outage.
		return reconcile.Result{}, nil
	}
	return reconcile.Result{Priority: new(fairqueue.Backlog)}, err
}

// requeueAt asks for no further reconcile if the time is zero.
func requeueAt(at time.Time) reconcile.Result {
	if at.IsZero() {
		return reconcile.Result{}
	}
	return reconcile.Result{RequeueAfter: max(time.Until(at), time.Nanosecond)}
}

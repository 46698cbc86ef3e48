package controllers

import (
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/nodestore"
	"github.com/wfmend/wfmend/internal/rules"
)

const (
	lookTimeout = 20 * time.Second
	// catchUpTime lets a watch deliver what a look has found out first.
	catchUpTime = 500 * time.Millisecond
	// These waits cost no request: the look that they lead to checks again before it reads.
	lanePollTime     = 200 * time.Millisecond
	archiverPollTime = time.Second
)

var (
	errThrottled    = errors.New("the rate limit has no token")
	errScopeChanged = errors.New("the namespace's mode or policy has changed")
)

// Reconcile takes one look at one Workflow.
func (o *operator) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key := request.NamespacedName
	defer o.throttle.done(key)
	l := o.tracker.begin(key)
	if l == nil {
		return reconcile.Result{}, nil
	}
	defer o.tracker.end(key, l)
	// A shutdown lets the look finish, so that no patch goes without its Event and log line.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookTimeout)
	defer cancel()
	again, err := o.look(ctx, key, l)
	return reconcile.Result{RequeueAfter: again}, err
}

// look returns when to look again without an event, or zero.
func (o *operator) look(ctx context.Context, key types.NamespacedName, l *look) (time.Duration, error) {
	started := time.Now()
	if l.awaitsArchiver && l.entry.judgedUnder == l.scope && o.rearchives.full() {
		return wait.Jitter(archiverPollTime, 1), nil
	}
	if l.stored == storedOffloaded && o.databaseDown.Load() {
		o.metrics.countError(key.Namespace, errorDatabase)
		return wait.Jitter(databaseProbeTime/2, 1), nil
	}
	leave, ok := o.enterLane(lane{l.stored, l.backlog})
	if !ok {
		return wait.Jitter(lanePollTime, 1), nil
	}
	defer leave()
	if l.backlogRepairDue() && !o.throttle.take(key, true) {
		return 0, nil
	}
	raw, err := o.read(ctx, key, l)
	if apierrors.IsNotFound(err) {
		return 0, nil
	}
	if err != nil {
		o.metrics.countError(key.Namespace, errorRead)
		return 0, err
	}
	if stored := storageOf(raw); stored != l.stored {
		l.stored = stored
		if leave, ok = o.enterLane(lane{stored, l.backlog}); !ok {
			return wait.Jitter(lanePollTime, 1), nil
		}
		defer leave()
	}
	return o.mend(ctx, l, raw, started)
}

// read makes a backlog's repairs cheaper. A stale copy only makes the guarded patch conflict, but it
// could not tell whether a patch of ours landed.
func (o *operator) read(ctx context.Context, key types.NamespacedName, l *look) ([]byte, error) {
	unpatched := l.backlogRepairDue() && !l.memory.Unconfirmed()
	if watched := o.informers.workflow(key); unpatched && watched != nil && watched.completed {
		return o.client.GetCached(ctx, key, watched.version)
	}
	return o.client.Get(ctx, key)
}

func (o *operator) mend(ctx context.Context, l *look, raw []byte, started time.Time) (time.Duration, error) {
	mender := &mend.Mender{
		Source: watchedCluster{o.client, o.pods, false}, Offloads: o.Offloads, Now: time.Now,
		Gate: func(result *mend.Result) error { return o.admit(l, result) },
	}
	result, err := mender.Repair(ctx, raw, l.scope.policy, &l.memory)
	if !result.Patched {
		o.rearchives.cancel(result.Workflow.UID)
	}
	o.reportWritten(ctx, l, result, started)
	return o.conclude(ctx, l, result, started, err)
}

// admit is the one gate of every write.
func (o *operator) admit(l *look, result *mend.Result) error {
	switch workflow := result.Workflow; {
	case !o.inForce(l.scope):
		return errScopeChanged
	case result.Rearchives() && !o.rearchives.reserve(workflow.UID, workflow.ResourceVersion):
		return mend.ErrArchiveBusy
	case !o.throttle.take(workflow.Key(), l.backlog):
		return errThrottled
	}
	return nil
}

func (o *operator) conclude(ctx context.Context, l *look, result *mend.Result, started time.Time, err error) (time.Duration, error) {
	namespace := l.scope.namespace
	switch {
	case mend.IsUnreadable(err):
		o.reportUnreadable(ctx, l, result, err)
		return 0, nil
	case errors.Is(err, errScopeChanged):
		return catchUpTime, nil
	case errors.Is(err, errPodWatchBehind):
		return 0, err
	case errors.Is(err, nodestore.ErrUnavailable):
		o.metrics.countError(namespace, errorDatabase)
		return 0, err
	case err != nil && result.Change == nil && len(result.Findings) == 0:
		o.metrics.countError(namespace, errorRead)
		return 0, err
	}
	before := l.open
	l.absorb(result, started)
	l.judged = true
	l.counted, l.awaitsArchiver = result.Excluded == "", errors.Is(err, mend.ErrArchiveBusy)
	if !slices.Equal(before, l.open) || l.backlog {
		logOpen(ctx, result)
	}
	switch {
	case err == nil:
		return nextLook(result), o.reportStall(ctx, l, result)
	case l.awaitsArchiver:
		return wait.Jitter(archiverPollTime, 1), nil
	case errors.Is(err, errThrottled), apierrors.IsNotFound(err):
		return 0, nil // The throttle or the delete event takes it from here.
	}
	o.metrics.countError(namespace, writeErrorReason(err))
	if errors.Is(err, mend.ErrTooLarge) {
		logf.FromContext(ctx).Error(err, "Holding a Workflow whose patch was refused")
		return nextLook(result), o.reportStall(ctx, l, result)
	}
	return 0, err
}

// nextLook is when the clock alone changes a Workflow's findings.
func nextLook(result *mend.Result) time.Duration {
	due := result.NextCheck
	observed := slices.ContainsFunc(stillOpen(result), func(f rules.Finding) bool { return f.Verdict == v1alpha1.VerdictRepair })
	switch {
	case !result.RetryAt.IsZero():
		due = result.RetryAt
	case due.IsZero() && observed && result.Policy.MaxAge > 0:
		due = result.LastMoved.Add(result.Policy.MaxAge + time.Second)
	case due.IsZero():
		return 0
	}
	return max(time.Until(due), time.Millisecond)
}

package controllers

import (
	"context"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// turnTime is how long a namespace may start writes before it goes to the back of the queue.
const turnTime = 500 * time.Millisecond

// repairReconciler writes one namespace's due Workflows for a moment, and then lets the next namespace
// have its turn. The request is the namespace, so a tenant whose writes hang or fail holds one worker at
// most, and its backlog is one item in the queue however long it is.
type repairReconciler struct {
	tracker *tracker
	writer  *writer
	// large selects the large Workflows, or all the others.
	large bool
	// concurrency is how many of one namespace's writes may be under way.
	concurrency int
}

// Reconcile implements reconcile.Reconciler. It returns no error, because each Workflow has a backoff of
// its own, which must not delay the rest of the namespace.
func (r *repairReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	namespace, clock := request.Namespace, r.tracker.clock
	end := clock.Now().Add(turnTime)
	var writers sync.WaitGroup
	for range r.concurrency {
		writers.Go(func() {
			for more := true; more && ctx.Err() == nil && clock.Now().Before(end); {
				more = r.writeNext(ctx, namespace)
			}
		})
	}
	writers.Wait()

	at, backlog := r.tracker.nextWrite(namespace, r.large, r.writer.obstacles(namespace))
	if at.IsZero() {
		return reconcile.Result{}, nil
	}
	wait := max(at.Sub(clock.Now()), time.Nanosecond) // Zero would mean never.
	return reconcile.Result{RequeueAfter: wait, Priority: priority(backlog)}, nil
}

// writeNext reports false if no write is due now.
func (r *repairReconciler) writeNext(ctx context.Context, namespace string) bool {
	c := r.tracker.claimForWrite(namespace, r.large, r.writer.obstacles(namespace))
	if c == nil {
		return false
	}
	defer r.tracker.release(c)
	r.writer.write(withWorkflow(ctx, c), c)
	return true
}

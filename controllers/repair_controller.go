package controllers

import (
	"context"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// repairReconciler writes a few of one namespace's due Workflows, and then lets the next namespace have
// its turn. The request is the namespace, so a tenant whose writes hang or fail holds one worker at most,
// and its backlog is one item in the queue however long it is.
type repairReconciler struct {
	tracker *tracker
	writer  *writer
	// large selects the large Workflows, or all the others.
	large     bool
	batchSize int
}

// Reconcile implements reconcile.Reconciler. It returns no error, because each Workflow has a backoff of
// its own, which must not delay the rest of the namespace.
func (r *repairReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	claims, next := r.tracker.claimForWrite(request.Namespace, r.large, r.batchSize, r.writer.room(request.Namespace))
	backlog := true
	var batch sync.WaitGroup
	for _, c := range claims {
		backlog = backlog && c.backlog
		batch.Go(func() {
			defer r.tracker.release(c)
			r.writer.write(withWorkflow(ctx, c), c)
		})
	}
	batch.Wait()
	if next.IsZero() {
		return reconcile.Result{}, nil
	}
	wait := max(next.Sub(r.tracker.clock.Now()), time.Nanosecond) // Zero would mean never.
	return reconcile.Result{RequeueAfter: wait, Priority: priority(backlog)}, nil
}

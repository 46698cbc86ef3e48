package controllers

import (
	"context"
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/metrics"
)

// catchUpTime lets a watch deliver what a read has shown first.
const catchUpTime = time.Second

// workflowReconciler judges one Workflow. It only reads, so no admission rule and no rate limit can delay it.
type workflowReconciler struct {
	tracker *tracker
	judge   *judge
}

// Reconcile implements reconcile.Reconciler.
func (r *workflowReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	c := r.tracker.claimForRead(request.NamespacedName)
	if c == nil {
		return reconcile.Result{}, nil
	}
	defer r.tracker.release(c)
	if c.patchedVersion == c.watched.Version && c.scope == c.current {
		c.patchedVersion = ""
		return reconcile.Result{}, nil
	}

	err := r.readAndJudge(ctx, c)
	switch {
	case err == nil, errors.Is(err, mend.ErrGone), ctx.Err() != nil:
		return reconcile.Result{}, nil
	case errors.Is(err, errPodWatchBehind):
		c.readAt = r.judge.clock.Now().Add(catchUpTime)
		return reconcile.Result{}, nil
	}
	c.readAt = r.judge.clock.Now().Add(maxBackoff) // The queue's own backoff comes first.
	r.judge.counters.Error(request.Namespace, metrics.ErrorRead)
	return reconcile.Result{}, err
}

func (r *workflowReconciler) readAndJudge(ctx context.Context, c *claim) error {
	source := r.judge.source(c)
	raw, err := r.judge.read(ctx, c, source)
	if err != nil {
		return err
	}
	workflow, err := argo.DecodeWorkflow(raw)
	if err != nil && c.current.policy.Covers(workflow.Labels) {
		r.judge.noteUnreadable(ctx, c, mend.UnreadableError{Cause: err})
		c.write = write{}
		return nil
	}
	return r.judge.evaluate(ctx, c, source, workflow, len(raw))
}

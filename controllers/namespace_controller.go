package controllers

import (
	"context"
	"errors"
	"time"

	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/kube"
	"github.com/wfmend/wfmend/internal/metrics"
)

var errScopeChanged = errors.New("the namespace's mode or policy has changed")

// namespaceReconciler follows a namespace's label and policy. Under each new scope it sweeps the
// namespace: it judges the Workflows that are there from one list, rather than one read each.
type namespaceReconciler struct {
	scopes     *scopes
	tracker    *tracker
	judge      *judge
	instanceID string
}

// Reconcile implements reconcile.Reconciler.
func (r *namespaceReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	namespace, log, counters := request.Namespace, logf.FromContext(ctx), r.judge.counters
	scope := r.scopes.get(namespace)
	if scope == nil {
		r.tracker.dropNamespace(namespace)
		if counters.OptOut(namespace) {
			log.Info("The namespace has opted out")
		}
		return reconcile.Result{}, nil
	}
	if scope.swept.Load() {
		return reconcile.Result{}, nil
	}
	counters.OptIn(namespace)
	r.tracker.index.AddNamespace(namespace)
	if scope.policyErr != nil {
		log.Error(scope.policyErr, "The RepairPolicy cannot be used, so nothing is written in its namespace")
	}

	log.Info("Sweeping the namespace", "mode", scope.policy.Mode())
	started := r.judge.clock.Now()
	count, err := r.sweep(ctx, namespace, scope, started)
	if errors.Is(err, errScopeChanged) || errors.Is(err, context.Canceled) {
		return reconcile.Result{}, nil // The change has queued the namespace again, or the operator is stopping.
	}
	if err != nil {
		counters.Error(namespace, metrics.ErrorRead)
		return reconcile.Result{}, err
	}
	scope.swept.Store(true)
	log.Info("Swept the namespace", "workflows", count, "took", r.judge.clock.Since(started).String())
	return reconcile.Result{}, nil
}

func (r *namespaceReconciler) sweep(ctx context.Context, namespace string, scope *scope, started time.Time) (count int, err error) {
	scope.sweeping.Store(true)
	err = r.judge.cluster.List(ctx, namespace, kube.InstanceSelector(r.instanceID), func(raw []byte) error {
		if r.scopes.get(namespace) != scope {
			return errScopeChanged
		}
		count++
		return r.judgeListed(ctx, scope, raw, started)
	})
	scope.sweeping.Store(false)
	r.tracker.queues.addRepairs(namespace, false, 0, true)
	r.tracker.queues.addRepairs(namespace, true, 0, true)
	return count, err
}

// judgeListed makes no request, which would hold the list up. What needs one is read on its own.
func (r *namespaceReconciler) judgeListed(ctx context.Context, scope *scope, raw []byte, listedAt time.Time) error {
	workflow, decodeErr := argo.DecodeWorkflow(raw)
	c := r.tracker.claimForSweep(workflow.Key(), scope)
	if c == nil {
		return nil
	}
	defer r.tracker.release(c)
	if decodeErr != nil || workflow.ResourceVersion != c.watched.Version {
		c.readAt = r.judge.clock.Now()
		return nil
	}
	source := r.judge.source(c)
	source.offline = true
	c.memory.CurrentAt = listedAt
	return r.judge.evaluate(withWorkflow(ctx, c), c, source, workflow, len(raw))
}

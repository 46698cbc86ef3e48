package controllers

import (
	"cmp"
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/fairqueue"
	"github.com/wfmend/wfmend/internal/kube"
	"github.com/wfmend/wfmend/internal/metrics"
	"github.com/wfmend/wfmend/internal/watch"
)

// namespaceReconciler follows a namespace's label and policy. Under each new scope it sweeps the
// namespace: it judges the Workflows that are there from one list, rather than one read each.
type namespaceReconciler struct {
	workflows *workflowReconciler
	// queue is that of the Workflows.
	queue      *fairqueue.Queue
	instanceID string
}

func (r *namespaceReconciler) watch(queue workQueue) error {
	namespaceChanged := func(before, after *watch.Namespace, _ bool) {
		name := cmp.Or(after, before).Key.Name
		if after != nil && !after.Mode.Valid() && (before == nil || before.Mode != after.Mode) {
			logf.Log.Info("Warning: ignoring a namespace whose label is neither repair nor observe",
				"namespace", name, "label", v1alpha1.ModeLabel, "value", after.Mode)
		}
		queue.Add(requestFor(name))
	}
	policyChanged := func(before, after *unstructured.Unstructured, _ bool) {
		if revisionOf(before) != revisionOf(after) {
			queue.Add(requestFor(cmp.Or(after, before).GetNamespace()))
		}
	}
	return errors.Join(r.workflows.cache.OnNamespace(namespaceChanged), r.workflows.cache.OnPolicy(policyChanged))
}

// Reconcile implements reconcile.Reconciler.
func (r *namespaceReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	namespace, log, workflows := request.Namespace, logf.FromContext(ctx), r.workflows
	workflows.rearchives.requeueWaiting() // A namespace that writes no more gives up its places.
	scope := workflows.scopes.get(namespace)
	if scope == nil {
		// The witness keeps its evidence, which is of use if the namespace opts in again.
		workflows.witness.ForgetControllerWork(namespace)
		workflows.states.dropNamespace(namespace)
		workflows.index.DeleteNamespace(namespace)
		if workflows.counters.OptOut(namespace) {
			log.Info("The namespace has opted out")
		}
		return reconcile.Result{}, nil
	}
	if scope.swept {
		return reconcile.Result{}, nil
	}
	workflows.counters.OptIn(namespace)
	workflows.index.AddNamespace(namespace)
	if scope.policyErr != nil {
		log.Error(scope.policyErr, "The RepairPolicy cannot be used, so nothing is written in its namespace")
	}

	log.Info("Sweeping the namespace", "mode", scope.policy.Mode())
	started := time.Now()
	count, err := r.sweep(ctx, namespace, scope)
	if errors.Is(err, errScopeChanged) || ctx.Err() != nil {
		return reconcile.Result{}, nil //nolint:nilerr // The change has queued the namespace again, or the operator is stopping.
	}
	if err != nil {
		workflows.counters.Error(namespace, metrics.ErrorRead)
		return reconcile.Result{}, err
	}
	scope.swept = true
	log.Info("Swept the namespace", "workflows", count, "took", time.Since(started).String())
	return reconcile.Result{}, nil
}

// sweep queues completed Workflows only when the list has ended, since patches would slow it down severalfold.
// What was seen of a running Workflow must wait neither for that, nor behind the repairs of old ones.
func (r *namespaceReconciler) sweep(ctx context.Context, namespace string, scope *scope) (count int, err error) {
	listedAt, backlog := time.Now(), map[types.NamespacedName]time.Time{}
	err = r.workflows.cluster.List(ctx, namespace, kube.InstanceSelector(r.instanceID), func(raw []byte) error {
		if r.workflows.scopes.get(namespace) != scope {
			return errScopeChanged
		}
		count++
		workflow, err := argo.DecodeWorkflow(raw)
		due := time.Now()
		if err == nil {
			due = r.workflows.judgeListed(ctx, workflow, listedAt)
		}
		switch {
		case due.IsZero():
		case workflow.Completed():
			backlog[workflow.Key()] = due
		default:
			r.enqueue(workflow.Key(), due, fairqueue.Fresh)
		}
		return nil
	})
	for key, due := range backlog {
		r.enqueue(key, due, fairqueue.Backlog)
	}
	return count, err
}

func (r *namespaceReconciler) enqueue(key types.NamespacedName, at time.Time, priority int) {
	r.queue.AddWithOpts(priorityqueue.AddOpts{After: time.Until(at), Priority: &priority}, reconcile.Request{NamespacedName: key})
}

package controllers

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/kube"
	"github.com/wfmend/wfmend/internal/metrics"
	"github.com/wfmend/wfmend/internal/source"
	"github.com/wfmend/wfmend/internal/version"
	"github.com/wfmend/wfmend/internal/watch"
)

// policyStatusDelay gathers the changes to a namespace's counts into one write of its policy's status.
const policyStatusDelay = 2 * time.Second

// policyReconciler keeps the status of a namespace's RepairPolicy current.
type policyReconciler struct {
	cache      cache
	cluster    cluster
	scopes     *scopes
	index      *metrics.Index
	instanceID string
	// queue is nil until the controller starts, which then queues every policy.
	queue atomic.Pointer[workQueue]
}

func (r *policyReconciler) watch(queue workQueue) error {
	r.queue.Store(&queue)
	return errors.Join(
		r.cache.OnNamespace(func(before, after *watch.Namespace, _ bool) { r.enqueue(cmp.Or(after, before).Key.Name) }),
		r.cache.OnPolicy(func(before, after *unstructured.Unstructured, _ bool) {
			r.enqueue(cmp.Or(after, before).GetNamespace())
		}),
	)
}

func (r *policyReconciler) enqueue(namespace string) {
	if queue := r.queue.Load(); queue != nil {
		(*queue).AddAfter(requestFor(namespace), policyStatusDelay)
	}
}

// Reconcile implements reconcile.Reconciler.
func (r *policyReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	policy, scope := r.cache.Policy(request.Namespace), r.scopes.get(request.Namespace)
	// The operators of several Argo instances would overwrite each other, so Argo's label picks one.
	if policy == nil || policy.GetLabels()[argo.InstanceLabel] != r.instanceID {
		return reconcile.Result{}, nil
	}
	if scope != nil && scope.revision != revisionOf(policy) {
		return reconcile.Result{}, nil // The policy has just changed, which queues it again.
	}
	stored := kube.PolicyStatus(policy)
	status := r.status(policy, scope, stored)
	if heartbeat := stored.LastHeartbeatTime; heartbeat != nil && equality.Semantic.DeepEqual(status, stored) {
		if age := time.Since(heartbeat.Time); age >= 0 && age < v1alpha1.HeartbeatPeriod {
			return reconcile.Result{RequeueAfter: v1alpha1.HeartbeatPeriod - age}, nil
		}
	}
	status.LastHeartbeatTime = new(metav1.NewTime(time.Now()))
	limited, cancel := context.WithTimeout(ctx, source.RequestTimeout)
	defer cancel()
	if err := r.cluster.SetPolicyStatus(limited, request.Namespace, status); err != nil && ctx.Err() == nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	return reconcile.Result{RequeueAfter: v1alpha1.HeartbeatPeriod}, nil
}

// status keeps the times of the stored one, so that the two are equal unless something has changed.
func (r *policyReconciler) status(policy *unstructured.Unstructured, scope *scope, stored v1alpha1.RepairPolicyStatus) v1alpha1.RepairPolicyStatus {
	status := v1alpha1.RepairPolicyStatus{
		ObservedGeneration: policy.GetGeneration(), OperatorVersion: version.String(),
		Conditions: slices.Clone(stored.Conditions), LastHeartbeatTime: stored.LastHeartbeatTime,
	}
	ready := metav1.Condition{
		Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse,
		ObservedGeneration: policy.GetGeneration(), LastTransitionTime: metav1.NewTime(time.Now()),
	}
	suspended, _, _ := unstructured.NestedBool(policy.Object, "spec", "suspend")
	switch {
	case scope == nil:
		ready.Reason, ready.Message = "NotOptedIn", "The namespace is not labelled "+v1alpha1.ModeLabel+"=repair or observe."
	case scope.policyErr != nil:
		ready.Reason, ready.Message = "Invalid", "Nothing is written in this namespace: "+scope.policyErr.Error()
	case suspended:
		ready.Status, ready.Reason, ready.Message = metav1.ConditionTrue, "Suspended", "Findings are counted, and nothing is written."
	default:
		ready.Status, ready.Reason, ready.Message = metav1.ConditionTrue, "InForce", "The policy is in force."
	}
	meta.SetStatusCondition(&status.Conditions, ready)
	if scope != nil {
		status.Mode, status.Findings = scope.policy.Mode(), r.index.Totals(policy.GetNamespace()).Counts()
	}
	return status
}

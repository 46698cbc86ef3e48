package controllers

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/kube"
)

// policyStatusPeriod bounds the writes to a policy while its counts change. It polls memory only.
const policyStatusPeriod = 2 * time.Second

// reportPolicies keeps the status of every RepairPolicy current. With several Argo instances the
// operators would overwrite each other, so Argo's instance label says which one speaks for a policy.
func (o *operator) reportPolicies(ctx context.Context) {
	for ; ctx.Err() == nil; sleep(ctx, policyStatusPeriod) {
		totals := o.tracker.allTotals()
		for _, item := range o.informers.policies.GetStore().List() {
			policy := item.(*unstructured.Unstructured)
			if policy.GetLabels()[argo.InstanceLabel] != o.InstanceID {
				continue
			}
			err := o.reportPolicy(ctx, policy, totals[policy.GetNamespace()])
			if err != nil && ctx.Err() == nil && !apierrors.IsNotFound(err) {
				o.log.Error(err, "Could not update the status of a RepairPolicy", "namespace", policy.GetNamespace())
			}
		}
	}
}

func (o *operator) reportPolicy(ctx context.Context, policy *unstructured.Unstructured, totals totals) error {
	if totals.scope != nil && totals.scope.origin.policy != policyRevision(policy) {
		return nil // The scope has yet to follow.
	}
	var current v1alpha1.RepairPolicyStatus
	if fields, ok := policy.Object["status"].(map[string]any); ok {
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &current) // A bad status is replaced.
	}
	status := o.policyStatus(policy, totals, current.Conditions)
	if equality.Semantic.DeepEqual(status, current) {
		return nil
	}
	value, err := json.Marshal(status)
	if err != nil {
		return err
	}
	patch := slices.Concat([]byte(`[{"op":"add","path":"/status","value":`), value, []byte(`}]`))
	_, err = o.client.Dynamic.Resource(kube.Policies).Namespace(policy.GetNamespace()).
		Patch(ctx, policy.GetName(), types.JSONPatchType, patch, metav1.PatchOptions{}, "status")
	return err
}

func (o *operator) policyStatus(policy *unstructured.Unstructured, totals totals, conditions []metav1.Condition) v1alpha1.RepairPolicyStatus {
	status := v1alpha1.RepairPolicyStatus{ObservedGeneration: policy.GetGeneration(), Conditions: slices.Clone(conditions)}
	ready := metav1.Condition{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, ObservedGeneration: policy.GetGeneration()}
	suspended, _, _ := unstructured.NestedBool(policy.Object, "spec", "suspend")
	switch s := totals.scope; {
	case s == nil:
		ready.Reason, ready.Message = "NotOptedIn", "The namespace is not labelled "+v1alpha1.ModeLabel+"=repair or observe."
	case s.policyErr != nil:
		ready.Reason, ready.Message = "Invalid", "Nothing is written in this namespace: "+s.policyErr.Error()
	case suspended:
		ready.Status, ready.Reason, ready.Message = metav1.ConditionTrue, "Suspended", "Findings are counted, and nothing is written."
	default:
		ready.Status, ready.Reason, ready.Message = metav1.ConditionTrue, "InForce", "The policy is in force."
	}
	meta.SetStatusCondition(&status.Conditions, ready)
	if totals.scope != nil {
		status.Mode, status.Findings = totals.scope.policy.Mode(), countByVerdict(totals)
	}
	return status
}

func countByVerdict(totals totals) v1alpha1.FindingCounts {
	counts := map[v1alpha1.Verdict]int32{}
	for kind, count := range totals.findings {
		counts[kind.verdict] += int32(count) //nolint:gosec // etcd cannot hold 2^31 nodes.
	}
	return v1alpha1.FindingCounts{
		Repairable: counts[v1alpha1.VerdictRepair], Held: counts[v1alpha1.VerdictHold], Stalled: counts[v1alpha1.VerdictReport],
	}
}

package kube

import (
	"context"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/mend"
)

// Policies is the API resource of RepairPolicy.
var Policies = v1alpha1.GroupVersion.WithResource("repairpolicies")

// Policy returns a namespace's RepairPolicy, or nil if it has none. It stays unstructured, so that one
// which does not decode affects only its own namespace.
func (c *Client) Policy(ctx context.Context, namespace string) (*unstructured.Unstructured, error) {
	policy, err := c.Dynamic.Resource(Policies).Namespace(namespace).Get(ctx, v1alpha1.PolicyName, metav1.GetOptions{})
	if c.PolicyAbsent(ctx, err) {
		return nil, nil
	}
	return policy, err
}

// PolicyStatus is empty for no policy, and for a status that cannot be read, which the operator will replace.
func PolicyStatus(policy *unstructured.Unstructured) (status v1alpha1.RepairPolicyStatus) {
	if policy == nil {
		return status
	}
	fields, _, _ := unstructured.NestedMap(policy.Object, "status")
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &status); err != nil {
		return v1alpha1.RepairPolicyStatus{}
	}
	return status
}

// SetPolicyStatus replaces the status of a namespace's RepairPolicy.
func (c *Client) SetPolicyStatus(ctx context.Context, namespace string, status v1alpha1.RepairPolicyStatus) error {
	value, err := json.Marshal(status)
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `[{"op":"add","path":"/status","value":%s}]`, value)
	_, err = c.Dynamic.Resource(Policies).Namespace(namespace).
		Patch(ctx, v1alpha1.PolicyName, types.JSONPatchType, patch, metav1.PatchOptions{}, "status")
	return err
}

// PolicyAbsent reports whether an error means that there is no policy. Without the CRD, a caller who
// has no right to it is told Forbidden rather than NotFound.
func (c *Client) PolicyAbsent(ctx context.Context, err error) bool {
	if !apierrors.IsForbidden(err) {
		return apierrors.IsNotFound(err)
	}
	served, err := c.Serves(ctx, Policies.Group, Policies.Version)
	return err == nil && !served
}

// Tune applies a RepairPolicy, or none for nil. A field that this release does not know may have been
// meant to restrict it, so that too makes the policy unusable, and the result observe.
func Tune(base mend.Policy, policy *unstructured.Unstructured) (mend.Policy, error) {
	if policy == nil {
		return base, nil
	}
	var spec v1alpha1.RepairPolicySpec
	fields, _, err := unstructured.NestedMap(policy.Object, "spec")
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(fields, &spec, true)
	}
	if err != nil {
		return base.Observing(), fmt.Errorf("spec: %w", err)
	}
	return base.Tuned(spec)
}

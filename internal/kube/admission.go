package kube

import (
	"context"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// AdmissionPolicy is one of wfmend's ValidatingAdmissionPolicies.
type AdmissionPolicy struct {
	Name string
	// Enforced reports a binding that denies what the policy refuses.
	Enforced bool
}

// AdmissionPolicies lists those that the bundle or the chart installed.
func (c *Client) AdmissionPolicies(ctx context.Context) ([]AdmissionPolicy, error) {
	resource := admissionv1.SchemeGroupVersion.WithResource
	named, err := c.Metadata.Resource(resource("validatingadmissionpolicies")).
		List(ctx, metav1.ListOptions{LabelSelector: nameLabel + "=" + appName})
	if err != nil {
		return nil, err
	}
	bindings, err := listAs[admissionv1.ValidatingAdmissionPolicyBindingList](ctx, c, resource("validatingadmissionpolicybindings"), "", "")
	if err != nil {
		return nil, err
	}
	var policies []AdmissionPolicy
	for i := range named.Items {
		policy := AdmissionPolicy{Name: named.Items[i].Name}
		policy.Enforced = slices.ContainsFunc(bindings.Items, func(binding admissionv1.ValidatingAdmissionPolicyBinding) bool {
			return binding.Spec.PolicyName == policy.Name && slices.Contains(binding.Spec.ValidationActions, admissionv1.Deny)
		})
		policies = append(policies, policy)
	}
	return policies, nil
}

// listAs spares the binary a typed client for a kind that it reads once.
func listAs[List any](ctx context.Context, c *Client, resource schema.GroupVersionResource, namespace, selector string) (typed List, err error) {
	list, err := c.Dynamic.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return typed, err
	}
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(list.UnstructuredContent(), &typed)
	return typed, err
}

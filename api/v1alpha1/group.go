// Package v1alpha1 holds what users write or read: labels, the ledger and RepairPolicy.
// +kubebuilder:object:generate=true
// +groupName=wfmend.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of RepairPolicy.
var GroupVersion = schema.GroupVersion{Group: "wfmend.io", Version: "v1alpha1"}

// AddToScheme registers RepairPolicy with a client's scheme.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &RepairPolicy{}, &RepairPolicyList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

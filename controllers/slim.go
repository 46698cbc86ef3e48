package controllers

import (
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// slimmer reduces an object to what an informer keeps. It must pass its own results through, since an
// object of the first list meets it twice.
type slimmer func(runtime.Object) runtime.Object

func transform(slim slimmer) cache.TransformFunc {
	return func(item any) (any, error) {
		if object, ok := item.(runtime.Object); ok {
			return slim(object), nil
		}
		return item, nil
	}
}

// identity is all the metadata that a slimmed object keeps. An ObjectMeta is four times its size.
type identity struct {
	key     types.NamespacedName
	uid     types.UID
	version string
}

func identify(object metav1.Object) identity {
	key := types.NamespacedName{Namespace: unique.Make(object.GetNamespace()).Value(), Name: object.GetName()}
	return identity{key, object.GetUID(), object.GetResourceVersion()}
}

// GetObjectMeta is how an informer finds the key and the version.
func (i *identity) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: i.key.Namespace, Name: i.key.Name, UID: i.uid, ResourceVersion: i.version}
}

func (*identity) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

type cachedWorkflow struct {
	identity
	completed bool
	// archiving reports the label Pending.
	archiving bool
	hasLedger bool
}

type cachedPod struct {
	identity
	*argo.Pod
}

type cachedNamespace struct {
	identity
	mode v1alpha1.Mode
}

// Slimmed objects are never changed, so each is its own copy.

func (w *cachedWorkflow) DeepCopyObject() runtime.Object  { return w }
func (p *cachedPod) DeepCopyObject() runtime.Object       { return p }
func (n *cachedNamespace) DeepCopyObject() runtime.Object { return n }

func slimWorkflow(object runtime.Object) runtime.Object {
	full, ok := object.(*metav1.PartialObjectMetadata)
	if !ok {
		return object
	}
	return &cachedWorkflow{
		identity:  identify(full),
		completed: full.Labels[argo.CompletedLabel] == "true",
		archiving: full.Labels[argo.ArchivingLabel] == argo.ArchivingPending,
		hasLedger: full.Annotations[v1alpha1.LedgerAnnotation] != "",
	}
}

func slimPod(object runtime.Object) runtime.Object {
	if full, ok := object.(*corev1.Pod); ok {
		return &cachedPod{identify(full), argo.NewPod(full)}
	}
	return object
}

func slimNamespace(object runtime.Object) runtime.Object {
	if full, ok := object.(*metav1.PartialObjectMetadata); ok {
		return &cachedNamespace{identify(full), v1alpha1.Mode(full.Labels[v1alpha1.ModeLabel])}
	}
	return object
}

func slimPolicy(object runtime.Object) runtime.Object {
	if policy, ok := object.(*unstructured.Unstructured); ok {
		policy.SetManagedFields(nil)
	}
	return object
}

func (p *cachedPod) workflowKey() types.NamespacedName {
	return types.NamespacedName{Namespace: p.key.Namespace, Name: p.Workflow}
}

package watch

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

// Identity is all the metadata that a slimmed object keeps. An ObjectMeta is four times its size.
type Identity struct {
	Key     types.NamespacedName
	UID     types.UID
	Version string
}

func identify(object metav1.Object) Identity {
	key := types.NamespacedName{Namespace: unique.Make(object.GetNamespace()).Value(), Name: object.GetName()}
	return Identity{key, object.GetUID(), object.GetResourceVersion()}
}

// GetObjectMeta is how an informer finds the key and the version.
func (i *Identity) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: i.Key.Namespace, Name: i.Key.Name, UID: i.UID, ResourceVersion: i.Version}
}

// GetObjectKind implements runtime.Object.
func (*Identity) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// Workflow is what is cached of a Workflow. Like the other slimmed objects, it is never changed.
type Workflow struct {
	Identity
	// HasPhase and Running go by the label.
	HasPhase, Running, Completed bool
	Deleting, KeepsArtifacts     bool
	// Rearchiving reports a ledger together with the archiving label Pending, which is how a repair leaves it.
	Rearchiving bool
}

// Pod is what is cached of a Workflow's pod.
type Pod struct {
	Identity
	*argo.Pod
}

// WorkflowKey names the pod's Workflow.
func (p *Pod) WorkflowKey() types.NamespacedName {
	return types.NamespacedName{Namespace: p.Key.Namespace, Name: p.Workflow}
}

// Namespace is what is cached of a Namespace.
type Namespace struct {
	Identity
	Mode v1alpha1.Mode
}

// DeepCopyObject implements runtime.Object.
func (w *Workflow) DeepCopyObject() runtime.Object { return w }

// DeepCopyObject implements runtime.Object.
func (p *Pod) DeepCopyObject() runtime.Object { return p }

// DeepCopyObject implements runtime.Object.
func (n *Namespace) DeepCopyObject() runtime.Object { return n }

// NewWorkflow takes what is cached from a Workflow's metadata.
func NewWorkflow(full metav1.Object) *Workflow {
	labels, peer := full.GetLabels(), argo.NewPeer(full)
	return &Workflow{
		Identity:       identify(full),
		HasPhase:       labels[argo.PhaseLabel] != "",
		Running:        peer.Running,
		Completed:      peer.Completed,
		KeepsArtifacts: peer.KeepsArtifacts,
		Deleting:       full.GetDeletionTimestamp() != nil,
		Rearchiving:    labels[argo.ArchivingLabel] == argo.ArchivingPending && full.GetAnnotations()[v1alpha1.LedgerAnnotation] != "",
	}
}

func slimWorkflow(object runtime.Object) runtime.Object {
	if full, ok := object.(*metav1.PartialObjectMetadata); ok {
		return NewWorkflow(full)
	}
	return object
}

func slimPod(object runtime.Object) runtime.Object {
	if full, ok := object.(*corev1.Pod); ok {
		return &Pod{identify(full), argo.NewPod(full)}
	}
	return object
}

func slimNamespace(object runtime.Object) runtime.Object {
	if full, ok := object.(*metav1.PartialObjectMetadata); ok {
		return &Namespace{identify(full), v1alpha1.Mode(full.Labels[v1alpha1.ModeLabel])}
	}
	return object
}

func slimPolicy(object runtime.Object) runtime.Object {
	if policy, ok := object.(*unstructured.Unstructured); ok {
		policy.SetManagedFields(nil)
	}
	return object
}

package harness

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/test/recordings"
)

// Namespace is one namespace of a Cluster, for one test.
type Namespace struct {
	Name      string
	Workflows dynamic.ResourceInterface
	pods      dynamic.ResourceInterface
	cluster   *Cluster
	t         T
}

// Namespace makes a new namespace with this mode, or unlabelled for "". It opts out when the test ends.
func (c *Cluster) Namespace(t T, mode v1alpha1.Mode) *Namespace {
	t.Helper()
	name := fmt.Sprintf("team-%d", c.serial.Add(1))
	_, err := c.Clientset.CoreV1().Namespaces().
		Create(context.Background(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	Must(t, err)
	n := &Namespace{
		Name: name, cluster: c, t: t,
		Workflows: c.Dynamic.Resource(argo.Workflows).Namespace(name),
		pods:      c.Dynamic.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace(name),
	}
	n.SetMode(mode)
	t.Cleanup(func() { n.SetMode("") })
	return n
}

// SetMode labels the namespace, or removes the label for "".
func (n *Namespace) SetMode(mode v1alpha1.Mode) {
	n.t.Helper()
	value := "null"
	if mode != "" {
		value = fmt.Sprintf("%q", mode)
	}
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:%s}}}`, v1alpha1.ModeLabel, value)
	_, err := n.cluster.Clientset.CoreV1().Namespaces().Patch(context.Background(), n.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	Must(n.t, err)
}

// SetPolicy applies the namespace's RepairPolicy, given its spec as YAML on one line.
func (n *Namespace) SetPolicy(spec string) {
	n.t.Helper()
	n.cluster.Apply(n.t, fmt.Sprintf(
		"apiVersion: wfmend.io/v1alpha1\nkind: RepairPolicy\nmetadata: {name: default, namespace: %s}\nspec: %s\n", n.Name, spec))
}

func (n *Namespace) adopt(recorded *unstructured.Unstructured) *unstructured.Unstructured {
	object := recorded.DeepCopy()
	for _, field := range []string{
		"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "finalizers",
	} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	object.SetNamespace(n.Name)
	return object
}

// Put creates a Workflow, or overwrites it, and returns what is stored.
func (n *Namespace) Put(workflow *unstructured.Unstructured) *unstructured.Unstructured {
	n.t.Helper()
	return n.put(workflow, false)
}

// Advance is Put, but keeps the stored ledger, as Argo does with an annotation that is not its own.
func (n *Namespace) Advance(workflow *unstructured.Unstructured) *unstructured.Unstructured {
	n.t.Helper()
	return n.put(workflow, true)
}

func (n *Namespace) put(workflow *unstructured.Unstructured, keepLedger bool) *unstructured.Unstructured {
	n.t.Helper()
	object := n.adopt(workflow)
	stored, err := n.Workflows.Create(context.Background(), object, metav1.CreateOptions{})
	for apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) {
		current := n.Get(object.GetName())
		object.SetResourceVersion(current.GetResourceVersion())
		if ledger := current.GetAnnotations()[v1alpha1.LedgerAnnotation]; keepLedger && ledger != "" {
			Must(n.t, unstructured.SetNestedField(object.Object, ledger, "metadata", "annotations", v1alpha1.LedgerAnnotation))
		}
		stored, err = n.Workflows.Update(context.Background(), object, metav1.UpdateOptions{})
	}
	Must(n.t, err)
	return stored
}

// PutPod creates or updates a recorded pod, with its status, as one of this Workflow's.
func (n *Namespace) PutPod(recorded, owner *unstructured.Unstructured) {
	n.t.Helper()
	ctx, pod := context.Background(), n.adopt(recorded)
	pod.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())})
	stored, err := n.pods.Create(ctx, pod, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		stored, err = n.pods.Get(ctx, pod.GetName(), metav1.GetOptions{})
	}
	Must(n.t, err)
	stored.Object["status"] = pod.Object["status"]
	stored, err = n.pods.UpdateStatus(ctx, stored, metav1.UpdateOptions{})
	Must(n.t, err)
	if stored.GetLabels()[argo.CompletedLabel] != pod.GetLabels()[argo.CompletedLabel] {
		stored.SetLabels(pod.GetLabels())
		_, err = n.pods.Update(ctx, stored, metav1.UpdateOptions{})
		Must(n.t, err)
	}
}

// DeletePods deletes every pod in the namespace.
func (n *Namespace) DeletePods() {
	n.t.Helper()
	Must(n.t, n.pods.DeleteCollection(context.Background(), metav1.DeleteOptions{}, metav1.ListOptions{}))
}

// Replay plays watch events in order, and returns the Workflow as the last of them stored it.
func (n *Namespace) Replay(events []recordings.Event) (workflow *unstructured.Unstructured) {
	n.t.Helper()
	for _, event := range events {
		switch {
		case event.Object == nil:
		case event.Object.GetKind() == argo.Kind:
			workflow = n.Advance(event.Object)
		case event.Type == "DELETED":
			if err := n.pods.Delete(context.Background(), event.Object.GetName(), metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
				Must(n.t, err)
			}
		default:
			n.PutPod(event.Object, n.Get(event.Object.GetLabels()[argo.WorkflowLabel]))
		}
	}
	return workflow
}

// Get reads a Workflow.
func (n *Namespace) Get(name string) *unstructured.Unstructured {
	n.t.Helper()
	workflow, err := n.Workflows.Get(context.Background(), name, metav1.GetOptions{})
	Must(n.t, err)
	return workflow
}

// Patch applies a merge patch to a Workflow.
func (n *Namespace) Patch(name, patch string) *unstructured.Unstructured {
	n.t.Helper()
	workflow, err := n.Workflows.Patch(context.Background(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	Must(n.t, err)
	return workflow
}

// Events lists the namespace's Events.
func (n *Namespace) Events() []eventsv1.Event {
	n.t.Helper()
	list, err := n.cluster.Clientset.EventsV1().Events(n.Name).List(context.Background(), metav1.ListOptions{})
	Must(n.t, err)
	return list.Items
}

// Node returns the inline node whose name ends like this, or nil. Changes to it change the Workflow.
func Node(workflow *unstructured.Unstructured, nameSuffix string) map[string]any {
	nodes, _, _ := unstructured.NestedFieldNoCopy(workflow.Object, "status", "nodes")
	byID, _ := nodes.(map[string]any)
	var found map[string]any
	for _, node := range byID {
		fields, _ := node.(map[string]any)
		name := fmt.Sprint(fields["name"])
		// Of several, the outermost counts, so that "" gives the root.
		if strings.HasSuffix(name, nameSuffix) && (found == nil || len(name) < len(fmt.Sprint(found["name"]))) {
			found = fields
		}
	}
	return found
}

// Ledger returns a Workflow's ledger.
func Ledger(t T, workflow *unstructured.Unstructured) v1alpha1.Ledger {
	t.Helper()
	ledger, err := v1alpha1.ParseLedger(workflow.GetAnnotations()[v1alpha1.LedgerAnnotation])
	Must(t, err)
	return ledger
}

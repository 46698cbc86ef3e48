// Package status finds out whether wfmend is installed and at work in a cluster, as far as the caller's
// rights allow, and says what to do about each problem.
package status

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/kube"
)

// Scope says where to look.
type Scope struct {
	// Namespace is the user's own, and the only one if AllNamespaces is false or forbidden.
	Namespace     string
	AllNamespaces bool
	// OperatorNamespace is searched if a search of all namespaces is forbidden.
	OperatorNamespace string
}

// Observed is what was read from the cluster.
type Observed struct {
	Now           time.Time
	NoWorkflowCRD bool

	Operators []kube.Operator
	// OperatorsHidden reports that an operator could run in a namespace whose Leases may not be read.
	OperatorsHidden bool

	// Deployments are the operator's. DeploymentsHidden reports that there could be others.
	Deployments       []kube.Deployment
	DeploymentsHidden bool

	AdmissionPolicies []kube.AdmissionPolicy
	// NoAdmissionAPI reports a Kubernetes that has no ValidatingAdmissionPolicies.
	NoAdmissionAPI, AdmissionHidden bool

	Namespaces []ObservedNamespace
	// AllNamespaces reports that Namespaces has them all, and NamespacesHidden that this was wanted in vain.
	AllNamespaces, NamespacesHidden bool
}

// ObservedNamespace is a namespace and its RepairPolicy, which is nil if it has none.
type ObservedNamespace struct {
	metav1.ObjectMeta
	Policy                     *unstructured.Unstructured
	LabelsHidden, PolicyHidden bool
	// Workflows is nil until they have been judged, and stays so if they may not be listed.
	Workflows *Workflows
}

// Gather reads the cluster. It notes what it may not read, and fails on any other error.
func Gather(ctx context.Context, client *kube.Client, scope Scope, now time.Time) (*Observed, error) {
	g := &gatherer{client: client, scope: scope, Observed: Observed{Now: now}}
	for _, read := range []func(context.Context) error{
		g.readWorkflowCRD, g.readOperators, g.readDeployments, g.confirmLeases,
		g.readAdmission, g.readNamespaces, g.readPolicies,
	} {
		if err := read(ctx); err != nil {
			return nil, err
		}
	}
	return &g.Observed, nil
}

type gatherer struct {
	Observed
	client *kube.Client
	scope  Scope
}

// unlessForbidden notes a refusal, which is then no error.
func unlessForbidden(err error, hidden *bool) error {
	if apierrors.IsForbidden(err) {
		*hidden = true
		return nil
	}
	return err
}

// readWorkflowCRD asks for the kind itself, since Argo CD shares the API group.
func (g *gatherer) readWorkflowCRD(ctx context.Context) error {
	_, err := g.client.Metadata.Resource(argo.Workflows).Namespace(g.scope.Namespace).List(ctx, metav1.ListOptions{Limit: 1})
	g.NoWorkflowCRD = apierrors.IsNotFound(err)
	if g.NoWorkflowCRD || apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

func (g *gatherer) readAdmission(ctx context.Context) (err error) {
	g.AdmissionPolicies, err = g.client.AdmissionPolicies(ctx)
	if apierrors.IsNotFound(err) {
		g.NoAdmissionAPI = true
		return nil
	}
	return unlessForbidden(err, &g.AdmissionHidden)
}

func (g *gatherer) readNamespaces(ctx context.Context) error {
	namespaces := g.client.Metadata.Resource(corev1.SchemeGroupVersion.WithResource("namespaces"))
	if g.scope.AllNamespaces {
		list, err := namespaces.List(ctx, metav1.ListOptions{})
		if err := unlessForbidden(err, &g.NamespacesHidden); err != nil {
			return err
		}
		if !g.NamespacesHidden {
			g.AllNamespaces = true
			for i := range list.Items {
				g.Namespaces = append(g.Namespaces, ObservedNamespace{ObjectMeta: list.Items[i].ObjectMeta})
			}
			return nil
		}
	}
	own := ObservedNamespace{ObjectMeta: metav1.ObjectMeta{Name: g.scope.Namespace}}
	object, err := namespaces.Get(ctx, own.Name, metav1.GetOptions{})
	if err == nil {
		own.ObjectMeta = object.ObjectMeta
	}
	err = unlessForbidden(err, &own.LabelsHidden)
	g.Namespaces = []ObservedNamespace{own}
	return err
}

func (g *gatherer) readPolicies(ctx context.Context) error {
	if g.AllNamespaces {
		if err := g.listPolicies(ctx); !apierrors.IsForbidden(err) {
			return err
		}
	}
	var errs []error
	for i := range g.Namespaces {
		namespace := &g.Namespaces[i]
		if g.AllNamespaces && len(mentions(namespace.Labels)) == 0 {
			continue // One request for each namespace of a large cluster would take too long.
		}
		var err error
		namespace.Policy, err = g.client.Policy(ctx, namespace.Name)
		errs = append(errs, unlessForbidden(err, &namespace.PolicyHidden))
	}
	return errors.Join(errs...)
}

func (g *gatherer) listPolicies(ctx context.Context) error {
	list, err := g.client.Dynamic.Resource(kube.Policies).List(ctx, metav1.ListOptions{})
	if g.client.PolicyAbsent(ctx, err) {
		return nil
	}
	if err != nil {
		return err
	}
	policies := map[string]*unstructured.Unstructured{}
	for i := range list.Items {
		policies[list.Items[i].GetNamespace()] = &list.Items[i]
	}
	for i := range g.Namespaces {
		g.Namespaces[i].Policy = policies[g.Namespaces[i].Name]
	}
	return nil
}

// Package watch has the operator's informers, which keep only a few fields of each object.
package watch

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/kube"
)

const crdPollTime = 2 * time.Second

// Options say what is watched.
type Options struct {
	// Namespace, if set, is the only one watched. Mode then stands in for its label.
	Namespace string
	Mode      v1alpha1.Mode
	// InstanceID selects the Workflows of one of Argo's controllers.
	InstanceID string
}

// Informers are client-go's own rather than the manager's cache, which holds a whole first list before
// it slims it, and fails to start without the CRDs.
type Informers struct {
	options                   Options
	workflows, pods, policies cache.SharedIndexInformer
	// namespaces is nil if only one namespace is watched.
	namespaces cache.SharedIndexInformer
	podHandler cache.ResourceEventHandlerRegistration
	argoAbsent atomic.Bool
	peers      knownPeers
}

// New returns the informers, which a manager must start.
func New(client *kube.Client, options Options, log logr.Logger) (*Informers, error) {
	in := &Informers{options: options}
	instance := kube.InstanceSelector(options.InstanceID)
	workflows := pagedListWatch(client.Metadata.Resource(argo.Workflows).Namespace(options.Namespace), instance, slimWorkflow)
	workflows.ListWithContextFunc = in.awaitingArgo(workflows.ListWithContextFunc, log)
	pods := pagedListWatch(client.Core.Pods(options.Namespace), argo.CompletedLabel+"=false,"+instance, slimPod)
	policies := pagedListWatch(client.Dynamic.Resource(kube.Policies).Namespace(options.Namespace), "", slimPolicy)
	policies.ListWithContextFunc = optionalPolicies(client, policies.ListWithContextFunc)

	indexers := cache.Indexers{rearchivingIndex: namespaceIfRearchiving, runningIndex: markIfRunning}
	in.workflows = cache.NewSharedIndexInformer(workflows, &metav1.PartialObjectMetadata{}, 0, indexers)
	in.pods = cache.NewSharedIndexInformer(pods, &corev1.Pod{}, 0, nil)
	in.policies = cache.NewSharedIndexInformer(policies, &unstructured.Unstructured{}, 0, nil)
	err := errors.Join(
		in.workflows.SetTransform(transform(slimWorkflow)),
		in.pods.SetTransform(transform(slimPod)),
		in.policies.SetTransform(transform(slimPolicy)),
		in.policies.SetWatchErrorHandlerWithContext(func(ctx context.Context, r *cache.Reflector, err error) {
			if !client.PolicyAbsent(ctx, err) {
				cache.DefaultWatchErrorHandler(ctx, r, err)
			}
		}),
	)
	if options.Namespace == "" {
		namespaces := pagedListWatch(client.Metadata.Resource(corev1.SchemeGroupVersion.WithResource("namespaces")),
			v1alpha1.ModeLabel, slimNamespace)
		in.namespaces = cache.NewSharedIndexInformer(namespaces, &metav1.PartialObjectMetadata{}, 0, nil)
		err = errors.Join(err, in.namespaces.SetTransform(transform(slimNamespace)))
	}
	return in, err
}

// awaitingArgo repeats a list until the Workflow CRD is there.
func (in *Informers) awaitingArgo(list cache.ListWithContextFunc, log logr.Logger) cache.ListWithContextFunc {
	return func(ctx context.Context, options metav1.ListOptions) (workflows runtime.Object, err error) {
		err = wait.PollUntilContextCancel(ctx, crdPollTime, true, func(ctx context.Context) (done bool, err error) {
			workflows, err = list(ctx, options)
			absent := apierrors.IsNotFound(err)
			wasAbsent := in.argoAbsent.Swap(absent)
			if !absent {
				return true, err
			}
			if !wasAbsent {
				log.Info("Argo's Workflow CRD is not installed; waiting for it", "crd", argo.Workflows.GroupResource().String())
			}
			return false, nil
		})
		return workflows, err
	}
}

// optionalPolicies takes a missing CRD for no policies. Any other error leaves the informer unsynced,
// and so the operator idle: a policy that it cannot read may forbid writes.
func optionalPolicies(client *kube.Client, list cache.ListWithContextFunc) cache.ListWithContextFunc {
	return func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		policies, err := list(ctx, options)
		if client.PolicyAbsent(ctx, err) {
			return &metainternal.List{}, nil
		}
		return policies, err
	}
}

func (in *Informers) all() []cache.SharedIndexInformer {
	all := []cache.SharedIndexInformer{in.workflows, in.pods, in.policies}
	if in.namespaces != nil {
		all = append(all, in.namespaces)
	}
	return all
}

// Start implements manager.Runnable.
func (in *Informers) Start(ctx context.Context) error {
	var running sync.WaitGroup
	for _, informer := range in.all() {
		running.Go(func() { informer.RunWithContext(ctx) })
	}
	running.Wait()
	return nil
}

// NeedLeaderElection is false, so that a standby sees the pods that go before it leads.
func (in *Informers) NeedLeaderElection() bool { return false }

func (in *Informers) synced() bool {
	for _, informer := range in.all() {
		if !informer.HasSynced() {
			return false
		}
	}
	return in.podHandler == nil || in.podHandler.HasSynced()
}

// WaitForSync reports false if the context ends first.
func (in *Informers) WaitForSync(ctx context.Context) bool {
	return cache.WaitForCacheSync(ctx.Done(), in.synced)
}

// Ready is a readiness check. It does not wait for Argo's CRD, so that wfmend can be rolled out before Argo.
func (in *Informers) Ready(*http.Request) error {
	if !in.synced() && !in.argoAbsent.Load() {
		return errors.New("the watches have not synced")
	}
	return nil
}

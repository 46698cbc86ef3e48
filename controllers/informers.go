package controllers

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/kube"
)

const crdPollTime = 2 * time.Second

// informers are client-go's own rather than the manager's cache, which holds a whole first list
// before it slims it, and fails to start without the CRDs.
type informers struct {
	workflows, pods, policies cache.SharedIndexInformer
	// namespaces is nil in a namespaced install.
	namespaces cache.SharedIndexInformer
	argoAbsent atomic.Bool
}

// resource is the part of a client that an informer needs.
type resource[L runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

func newInformers(client *kube.Client, options Options, log logr.Logger) (*informers, error) {
	in := &informers{}
	instance := kube.InstanceSelector(options.InstanceID)
	workflows := pagedListWatch(client.Metadata.Resource(argo.Workflows).Namespace(options.Namespace), instance, slimWorkflow)
	workflows.ListWithContextFunc = in.awaitingArgo(workflows.ListWithContextFunc, log)
	pods := pagedListWatch(client.Core.Pods(options.Namespace), argo.CompletedLabel+"=false,"+instance, slimPod)
	policies := pagedListWatch(client.Dynamic.Resource(kube.Policies).Namespace(options.Namespace), "", slimPolicy)
	policies.ListWithContextFunc = optionalPolicies(client, policies.ListWithContextFunc)

	in.workflows = cache.NewSharedIndexInformer(workflows, &metav1.PartialObjectMetadata{}, 0, nil)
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

// pagedListWatch slims each page before it fetches the next, for API servers without streaming lists.
func pagedListWatch[L runtime.Object](client resource[L], selector string, slim slimmer) *cache.ListWatch {
	return &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector = selector
			return client.Watch(ctx, options)
		},
		// The reflector's options are dropped: at resourceVersion 0 the server ignores the limit.
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			all := &metainternal.List{}
			for options := (metav1.ListOptions{LabelSelector: selector, Limit: kube.PageSize}); ; {
				page, err := client.List(ctx, options)
				if err != nil {
					return nil, err
				}
				if options.Continue, err = appendPage(all, page, slim); err != nil || options.Continue == "" {
					return all, err
				}
			}
		},
	}
}

func appendPage(all *metainternal.List, page runtime.Object, slim slimmer) (next string, err error) {
	list, err := meta.ListAccessor(page)
	if err != nil {
		return "", err
	}
	all.ResourceVersion = list.GetResourceVersion()
	return list.GetContinue(), meta.EachListItem(page, func(item runtime.Object) error {
		all.Items = append(all.Items, slim(item))
		return nil
	})
}

func (in *informers) awaitingArgo(list cache.ListWithContextFunc, log logr.Logger) cache.ListWithContextFunc {
	return func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		for {
			workflows, err := list(ctx, options)
			absent := apierrors.IsNotFound(err)
			if was := in.argoAbsent.Swap(absent); absent && !was {
				log.Info("Argo's Workflow CRD is not installed; waiting for it", "crd", argo.Workflows.GroupResource().String())
			}
			if !absent {
				return workflows, err
			}
			sleep(ctx, crdPollTime)
		}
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

func (in *informers) all() []cache.SharedIndexInformer {
	all := []cache.SharedIndexInformer{in.workflows, in.pods, in.policies}
	if in.namespaces != nil {
		all = append(all, in.namespaces)
	}
	return all
}

// Start implements manager.Runnable.
func (in *informers) Start(ctx context.Context) error {
	var running sync.WaitGroup
	for _, informer := range in.all() {
		running.Go(func() { informer.RunWithContext(ctx) })
	}
	running.Wait()
	return nil
}

// NeedLeaderElection implements manager.LeaderElectionRunnable.
func (in *informers) NeedLeaderElection() bool { return false }

func (in *informers) synced() bool {
	for _, informer := range in.all() {
		if !informer.HasSynced() {
			return false
		}
	}
	return true
}

func (in *informers) waitForSync(ctx context.Context) bool {
	return cache.WaitForCacheSync(ctx.Done(), in.synced)
}

// cached returns the object with this key, or the zero value.
func cached[T any](informer cache.SharedIndexInformer, key string) T {
	item, _, _ := informer.GetStore().GetByKey(key) // An informer's store never fails.
	object, _ := item.(T)
	return object
}

func (in *informers) workflow(key types.NamespacedName) *cachedWorkflow {
	return cached[*cachedWorkflow](in.workflows, key.String())
}

func (in *informers) policy(namespace string) *unstructured.Unstructured {
	return cached[*unstructured.Unstructured](in.policies, namespace+"/"+v1alpha1.PolicyName)
}

// onChange calls handle with the states before and after each event; the one that does not exist is
// the zero value. What was there at the start counts as added.
func onChange[T any](informer cache.SharedIndexInformer, handle func(before, after T, atStart bool)) error {
	typed := func(item any) T {
		if tombstone, ok := item.(cache.DeletedFinalStateUnknown); ok {
			item = tombstone.Obj
		}
		object, _ := item.(T)
		return object
	}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerDetailedFuncs{
		AddFunc:    func(after any, atStart bool) { handle(typed(nil), typed(after), atStart) },
		UpdateFunc: func(before, after any) { handle(typed(before), typed(after), false) },
		DeleteFunc: func(before any) { handle(typed(before), typed(nil), false) },
	})
	return err
}

package watch

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/wfmend/wfmend/api/v1alpha1"
)

const rearchivingIndex = "rearchiving"

// cached returns the object with this key, or the zero value.
func cached[T any](informer cache.SharedIndexInformer, key string) T {
	item, _, _ := informer.GetStore().GetByKey(key) // An informer's store never fails.
	object, _ := item.(T)
	return object
}

// Workflow returns a Workflow as the watch last showed it, or nil.
func (in *Informers) Workflow(key types.NamespacedName) *Workflow {
	return cached[*Workflow](in.workflows, key.String())
}

// Policy returns a namespace's RepairPolicy, or nil.
func (in *Informers) Policy(namespace string) *unstructured.Unstructured {
	return cached[*unstructured.Unstructured](in.policies, namespace+"/"+v1alpha1.PolicyName)
}

// Mode returns the value of a namespace's label, which may not be valid, or "" without one.
func (in *Informers) Mode(namespace string) v1alpha1.Mode {
	if in.namespaces == nil {
		return in.options.Mode
	}
	if labelled := cached[*Namespace](in.namespaces, namespace); labelled != nil {
		return labelled.Mode
	}
	return ""
}

// Rearchiving counts, by namespace, the Workflows that have a ledger and wait for Argo's archiver.
func (in *Informers) Rearchiving() map[string]int {
	indexer, counts := in.workflows.GetIndexer(), map[string]int{}
	for _, namespace := range indexer.ListIndexFuncValues(rearchivingIndex) {
		keys, _ := indexer.IndexKeys(rearchivingIndex, namespace) // The index exists.
		counts[namespace] = len(keys)
	}
	return counts
}

func namespaceIfRearchiving(item any) ([]string, error) {
	if workflow, ok := item.(*Workflow); ok && workflow.Rearchiving {
		return []string{workflow.Key.Namespace}, nil
	}
	return nil, nil
}

// Handler gets an object's states before and after an event. The one that does not exist is nil.
// An object that was there before the handler counts as added, with atStart set.
type Handler[T any] func(before, after *T, atStart bool)

// OnWorkflow adds a handler.
func (in *Informers) OnWorkflow(handle Handler[Workflow]) error {
	_, err := onChange(in.workflows, handle)
	return err
}

// OnPod sets the one handler of pods, before Start. The informers are not synced until it has had them all.
func (in *Informers) OnPod(handle Handler[Pod]) (err error) {
	in.podHandler, err = onChange(in.pods, handle)
	return err
}

// OnPolicy adds a handler.
func (in *Informers) OnPolicy(handle Handler[unstructured.Unstructured]) error {
	_, err := onChange(in.policies, handle)
	return err
}

// OnNamespace adds a handler for the namespaces that have the mode label, or for the only one watched.
func (in *Informers) OnNamespace(handle Handler[Namespace]) error {
	if in.namespaces == nil {
		only := Identity{Key: types.NamespacedName{Name: in.options.Namespace}}
		handle(nil, &Namespace{only, in.options.Mode}, true)
		return nil
	}
	_, err := onChange(in.namespaces, handle)
	return err
}

func onChange[T any](informer cache.SharedIndexInformer, handle Handler[T]) (cache.ResourceEventHandlerRegistration, error) {
	typed := func(item any) *T {
		if tombstone, ok := item.(cache.DeletedFinalStateUnknown); ok {
			item = tombstone.Obj
		}
		object, _ := item.(*T)
		return object
	}
	return informer.AddEventHandler(cache.ResourceEventHandlerDetailedFuncs{
		AddFunc:    func(after any, atStart bool) { handle(nil, typed(after), atStart) },
		UpdateFunc: func(before, after any) { handle(typed(before), typed(after), false) },
		DeleteFunc: func(before any) { handle(typed(before), nil, false) },
	})
}

package controllers

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/fairqueue"
	"github.com/wfmend/wfmend/internal/watch"
)

// rearchives caps the Workflows that were set back to Pending and that Argo has yet to archive, because
// Pending postpones their deletion. It counts them from the cache, so a restart loses nothing.
type rearchives struct {
	cache  cache
	scopes *scopes
	// limit is lifted by zero.
	limit int
	// shared reports that there can be more than one namespace.
	shared bool
	// waiting has the Workflows that found no place.
	waiting *fairqueue.Waitlist

	mu sync.Mutex
	// reserved has the Workflows that were admitted for a patch, until the watch shows a later version.
	reserved map[types.NamespacedName]watch.Identity
}

func (r *rearchives) total() (total int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, count := range r.outstanding() {
		total += count
	}
	return total
}

// requeueWaiting queues one Workflow in each namespace that has room. The end of its reconcile queues the next.
func (r *rearchives) requeueWaiting() {
	namespaces := r.waiting.Namespaces()
	if len(namespaces) == 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	outstanding := r.outstanding()
	for _, namespace := range namespaces {
		if r.hasRoom(namespace, outstanding) {
			r.waiting.RequeueNewest(namespace)
		}
	}
}

// hasRoom gives a namespace a place only while it has fewer than are free. One namespace therefore
// takes half of the cap at most, the next half of the rest, and so on.
func (r *rearchives) hasRoom(namespace string, outstanding map[string]int) bool {
	if r.limit == 0 {
		return true
	}
	if !r.shared {
		return outstanding[namespace] < r.limit
	}
	free := r.limit
	for _, count := range outstanding {
		free -= min(count, (r.limit+1)/2) // A tenant can make any number of Workflows look like ours.
	}
	return outstanding[namespace] < free
}

func (r *rearchives) reserve(workflow *argo.Workflow) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := workflow.Key()
	if _, has := r.reserved[key]; !has && !r.hasRoom(key.Namespace, r.outstanding()) {
		return false
	}
	if r.reserved == nil {
		r.reserved = map[types.NamespacedName]watch.Identity{}
	}
	r.reserved[key] = watch.Identity{Key: key, UID: workflow.UID, Version: workflow.ResourceVersion}
	return true
}

// cancel frees the place of a patch that failed. If it landed after all, the watch will show it.
func (r *rearchives) cancel(key types.NamespacedName) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.reserved, key)
}

// outstanding counts by namespace, and leaves out those in which nothing is written.
func (r *rearchives) outstanding() map[string]int {
	for key, patched := range r.reserved {
		if watched := r.cache.Workflow(key); watched == nil || watched.UID != patched.UID || newer(watched.Version, patched.Version) {
			delete(r.reserved, key)
		}
	}
	counts := r.cache.Rearchiving()
	for key := range r.reserved {
		counts[key.Namespace]++
	}
	for namespace := range counts {
		if policy, _ := r.scopes.policy(namespace); policy.Mode() != v1alpha1.ModeRepair {
			delete(counts, namespace)
		}
	}
	return counts
}

// newer takes versions that are not numbers, as some storage other than etcd gives, for newer if they differ.
func newer(version, than string) bool {
	order, err := resourceversion.CompareResourceVersion(version, than)
	return order > 0 || err != nil && version != than
}

package controllers

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// rearchives caps the Workflows that we set back to Pending and Argo has yet to archive, because
// Pending postpones their deletion.
type rearchives struct {
	limit int

	mu sync.Mutex
	// outstanding has the version that we patched, or "" once the watch has shown Pending.
	outstanding map[types.UID]string
}

func newRearchives(limit int) *rearchives {
	return &rearchives{limit: limit, outstanding: map[types.UID]string{}}
}

func (r *rearchives) count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.outstanding)
}

func (r *rearchives) full() bool { return r.limit > 0 && r.count() >= r.limit }

func (r *rearchives) reserve(uid types.UID, version string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, has := r.outstanding[uid]; !has && r.limit > 0 && len(r.outstanding) >= r.limit {
		return false
	}
	r.outstanding[uid] = version
	return true
}

// cancel frees the place of a patch that failed, unless the watch shows that it landed.
func (r *rearchives) cancel(uid types.UID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.outstanding[uid] != "" {
		delete(r.outstanding, uid)
	}
}

// observe takes any Pending Workflow with a ledger for ours, which also restores the count after a restart.
func (r *rearchives) observe(workflow *cachedWorkflow) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if workflow.archiving && workflow.hasLedger {
		r.outstanding[workflow.uid] = ""
	} else if r.outstanding[workflow.uid] != workflow.version {
		delete(r.outstanding, workflow.uid)
	}
}

func (r *rearchives) forget(uid types.UID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.outstanding, uid)
}

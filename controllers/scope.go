package controllers

import (
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/kube"
	"github.com/wfmend/wfmend/internal/mend"
)

// scope is what applies in one opted-in namespace. A new label or a new policy makes a new scope.
type scope struct {
	mode     v1alpha1.Mode
	revision policyRevision
	policy   mend.Policy
	// policyErr says why the RepairPolicy cannot be used.
	policyErr error
	// swept belongs to the namespace reconciler.
	swept bool
}

// policyRevision identifies the spec of a RepairPolicy. It is zero without one.
type policyRevision struct {
	uid        types.UID
	generation int64
}

func revisionOf(policy *unstructured.Unstructured) policyRevision {
	if policy == nil {
		return policyRevision{}
	}
	return policyRevision{policy.GetUID(), policy.GetGeneration()}
}

// scopes derives each namespace's scope from the cache, so a change applies as soon as the watch shows it.
type scopes struct {
	cache cache
	// ceiling is the most that any namespace may do.
	ceiling mend.Policy

	mu      sync.Mutex
	current map[string]*scope
}

func newScopes(cache cache, ceiling mend.Policy) *scopes {
	return &scopes{cache: cache, ceiling: ceiling, current: map[string]*scope{}}
}

// get returns nil if the namespace has not opted in, and otherwise the same pointer until the scope changes.
func (s *scopes) get(namespace string) *scope {
	s.mu.Lock()
	defer s.mu.Unlock()
	mode := s.cache.Mode(namespace)
	if !mode.Valid() {
		delete(s.current, namespace)
		return nil
	}
	policy := s.cache.Policy(namespace)
	if known := s.current[namespace]; known != nil && known.mode == mode && known.revision == revisionOf(policy) {
		return known
	}
	base := s.ceiling
	if mode != v1alpha1.ModeRepair {
		base = base.Observing()
	}
	fresh := &scope{mode: mode, revision: revisionOf(policy)}
	fresh.policy, fresh.policyErr = kube.Tune(base, policy)
	s.current[namespace] = fresh
	return fresh
}

func (s *scopes) policy(namespace string) (policy mend.Policy, optedIn bool) {
	if scope := s.get(namespace); scope != nil {
		return scope.policy, true
	}
	return mend.Policy{}, false
}

package controllers

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/kube"
	"github.com/wfmend/wfmend/internal/mend"
)

// counterLifetime lets the last steps of a namespace's counters be scraped after it has opted out.
const counterLifetime = 15 * time.Minute

// scope is what applies in one opted-in namespace. It never changes: a new label or policy makes a new one.
type scope struct {
	namespace string
	origin    origin
	policy    mend.Policy
	// policyErr says why the RepairPolicy cannot be used.
	policyErr error
	// stopSweep ends the scope's sweep.
	stopSweep context.CancelFunc
}

// origin is what a scope is made from.
type origin struct {
	label  v1alpha1.Mode
	policy string
}

func policyRevision(policy *unstructured.Unstructured) string {
	if policy == nil {
		return ""
	}
	return fmt.Sprint(policy.GetUID(), "/", policy.GetGeneration())
}

// modeOf is the namespace's mode by its label, or "" if it has not opted in.
func (o *operator) modeOf(namespace string) v1alpha1.Mode {
	if o.informers.namespaces == nil {
		return o.Mode
	}
	if ns := cached[*cachedNamespace](o.informers.namespaces, namespace); ns != nil && ns.mode.Valid() {
		return ns.mode
	}
	return ""
}

// inForce asks the informers, which are ahead of the handlers that replace a scope.
func (o *operator) inForce(s *scope) bool {
	return s.origin == origin{o.modeOf(s.namespace), policyRevision(o.informers.policy(s.namespace))}
}

func (o *operator) watchScopes(ctx context.Context) error {
	err := onChange(o.informers.policies, func(before, after *unstructured.Unstructured, _ bool) {
		if after == nil {
			after = before
		}
		o.refreshScope(ctx, after.GetNamespace())
	})
	if err != nil || o.informers.namespaces == nil {
		o.refreshScope(ctx, o.Namespace)
		return err
	}
	return onChange(o.informers.namespaces, func(before, after *cachedNamespace, _ bool) {
		if after == nil {
			o.refreshScope(ctx, before.key.Name)
			return
		}
		if !after.mode.Valid() && (before == nil || before.mode != after.mode) {
			o.log.Info("Warning: ignoring a namespace whose label is neither repair nor observe",
				"namespace", after.key.Name, "label", v1alpha1.ModeLabel, "value", after.mode)
		}
		o.refreshScope(ctx, after.key.Name)
	})
}

// refreshScope brings a namespace's scope up to date, and sweeps the namespace under a new one.
func (o *operator) refreshScope(ctx context.Context, namespace string) {
	o.scopeChanges.Lock()
	defer o.scopeChanges.Unlock()
	policy := o.informers.policy(namespace)
	now, old := origin{o.modeOf(namespace), policyRevision(policy)}, o.tracker.scope(namespace)
	if old == nil && now.label == "" || old != nil && old.origin == now {
		return
	}
	if old != nil {
		old.stopSweep()
	}
	log := o.log.WithValues("namespace", namespace)
	if now.label == "" {
		o.tracker.dropScope(namespace)
		time.AfterFunc(counterLifetime, func() { o.dropCountersIfOut(namespace) })
		log.Info("The namespace has opted out")
		return
	}
	s := &scope{namespace: namespace, origin: now, policy: o.Policy}
	if now.label != v1alpha1.ModeRepair {
		s.policy = s.policy.Observing()
	}
	if s.policy, s.policyErr = kube.Tune(s.policy, policy); s.policyErr != nil {
		log.Error(s.policyErr, "The RepairPolicy cannot be used, so nothing is written in its namespace")
	}
	ctx, s.stopSweep = context.WithCancel(ctx)
	o.metrics.startCounters(namespace)
	o.tracker.setScope(s)
	log.Info("Sweeping the namespace", "mode", s.policy.Mode())
	go o.sweepUntilDone(ctx, s)
}

// dropCountersIfOut keeps short-lived namespaces from piling up series.
func (o *operator) dropCountersIfOut(namespace string) {
	o.scopeChanges.Lock()
	defer o.scopeChanges.Unlock()
	if o.tracker.scope(namespace) == nil {
		o.metrics.dropCounters(namespace)
	}
}

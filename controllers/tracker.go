package controllers

import (
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/mend"
)

// tracker holds the scopes and an entry for each Workflow in them. It makes an entry only while the
// informer has the Workflow, so the informer's delete event always finds it.
type tracker struct {
	cached func(types.NamespacedName) *cachedWorkflow
	missed func(namespace string, rule v1alpha1.Rule)

	mu         sync.Mutex
	namespaces map[string]*trackedNamespace
	// keptHolds are pods' objections in namespaces that have opted out, and may opt in again.
	keptHolds map[types.UID][]v1alpha1.Hold
}

type trackedNamespace struct {
	totals
	entries map[string]*entry
}

// totals are a namespace's gauges.
type totals struct {
	scope                 *scope
	workflows, unreadable int
	findings              map[findingKind]int
}

// look is one reconcile's own copy of an entry's state.
type look struct {
	state
	scope *scope
	entry *entry
	// judged says whether this look got as far as judging; counted, whether the Workflow counts as judged.
	judged, counted bool
}

func newTracker(cached func(types.NamespacedName) *cachedWorkflow, missed func(string, v1alpha1.Rule)) *tracker {
	return &tracker{cached: cached, missed: missed, namespaces: map[string]*trackedNamespace{}, keptHolds: map[types.UID][]v1alpha1.Hold{}}
}

func (t *tracker) scope(namespace string) *scope {
	t.mu.Lock()
	defer t.mu.Unlock()
	if ns := t.namespaces[namespace]; ns != nil {
		return ns.scope
	}
	return nil
}

// setScope keeps the entries, and with them the holds that were found while observing.
func (t *tracker) setScope(s *scope) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.namespaces[s.namespace] == nil {
		t.namespaces[s.namespace] = &trackedNamespace{totals{findings: map[findingKind]int{}}, map[string]*entry{}}
	}
	t.namespaces[s.namespace].scope = s
}

func (t *tracker) dropScope(namespace string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, e := range t.namespaces[namespace].entries {
		if e.state != nil && len(e.memory.Holds) > 0 {
			t.keptHolds[e.uid] = e.memory.Holds
		}
	}
	delete(t.namespaces, namespace)
}

func (t *tracker) allTotals() map[string]totals {
	t.mu.Lock()
	defer t.mu.Unlock()
	all := make(map[string]totals, len(t.namespaces))
	for name, ns := range t.namespaces {
		all[name] = totals{ns.scope, ns.workflows, ns.unreadable, maps.Clone(ns.findings)}
	}
	return all
}

// entry finds or makes the entry of a Workflow, if it exists and is in a scope.
func (t *tracker) entry(key types.NamespacedName) (*trackedNamespace, *entry, *cachedWorkflow) {
	ns, workflow := t.namespaces[key.Namespace], t.cached(key)
	if ns == nil || workflow == nil {
		return nil, nil, nil
	}
	if e := ns.entries[key.Name]; e != nil && e.uid != workflow.uid {
		t.remove(ns, key.Name)
	}
	if ns.entries[key.Name] == nil {
		e := &entry{uid: workflow.uid}
		if holds := t.keptHolds[e.uid]; holds != nil {
			e.writable().memory.Holds = holds
			delete(t.keptHolds, e.uid)
		}
		ns.entries[workflow.key.Name] = e
	}
	return ns, ns.entries[key.Name], workflow
}

func (e *entry) writable() *state {
	if e.state == nil {
		e.state = &state{}
	}
	return e.state
}

func (ns *trackedNamespace) count(e *entry, sign int) {
	if e.counted {
		ns.workflows += sign
	}
	if e.state == nil {
		return
	}
	if e.unreadable != "" {
		ns.unreadable += sign
	}
	for _, open := range e.open {
		ns.findings[open.findingKind] += sign * open.count
	}
}

func (ns *trackedNamespace) store(e *entry, l *look) {
	ns.count(e, -1)
	if e.judgedUnder, e.counted, e.state = l.scope, l.counted, nil; !l.idle() || !l.judged {
		e.state = new(l.state)
	}
	ns.count(e, +1)
}

// begin starts a look, unless the Workflow is out of scope, or is just as our own patch left it.
func (t *tracker) begin(key types.NamespacedName) *look {
	t.mu.Lock()
	defer t.mu.Unlock()
	ns, e, workflow := t.entry(key)
	if e == nil {
		return nil
	}
	l := &look{scope: ns.scope, entry: e, counted: e.counted}
	if e.state != nil {
		l.state = *e.state
	}
	if e.judgedUnder == ns.scope && l.patchedVersion == workflow.version {
		if e.patchedVersion = ""; e.idle() {
			e.state = nil
		}
		return nil
	}
	if e.sawPending {
		l.memory.ArchivedSince = time.Time{}
	}
	l.backlog, l.awaitsArchiver = l.backlog && !e.updated, l.awaitsArchiver && !e.updated
	e.looking, e.updated, e.sawPending = true, false, false
	return l
}

// end stores what a look learned. If the Workflow went meanwhile, only the look knows what was missed.
func (t *tracker) end(key types.NamespacedName, l *look) {
	t.mu.Lock()
	defer t.mu.Unlock()
	l.entry.looking = false
	if ns := t.namespaces[key.Namespace]; l.entry.deleted {
		t.countMissed(&l.state, l.scope)
	} else if ns != nil && ns.entries[key.Name] == l.entry {
		ns.store(l.entry, l)
	}
}

// skimmed records a sweep's view of a Workflow, and reports false if that view may be out of date.
func (t *tracker) skimmed(s *scope, result *mend.Result, memory mend.Memory) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	ns, e, workflow := t.entry(result.Workflow.Key())
	if e == nil || ns.scope != s || e.looking || workflow.version != result.Workflow.ResourceVersion {
		return false
	}
	if e.judgedUnder == s {
		return true
	}
	l := &look{state: state{memory: memory, backlog: true}, scope: s, judged: true, counted: result.Excluded == ""}
	if e.state != nil {
		l.announcedStall = e.announcedStall
		l.memory.Holds = append(l.memory.Holds, e.memory.Holds...)
	}
	l.absorb(result, time.Now())
	ns.store(e, l)
	return true
}

// postpone notes that a sweep left a Workflow to its lane.
func (t *tracker) postpone(key types.NamespacedName, stored storage) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, e, _ := t.entry(key); e != nil {
		e.writable().stored, e.backlog = stored, true
	}
}

// changed notes an event, and says when to look at the Workflow, if it is in a scope.
func (t *tracker) changed(workflow *cachedWorkflow) (after time.Duration, inScope bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, e, _ := t.entry(workflow.key)
	if e == nil {
		return 0, false
	}
	e.updated, e.sawPending = true, e.sawPending || workflow.archiving
	if workflow.completed || e.judgedUnder == nil {
		return 0, true
	}
	return e.nextLook(time.Now()), true
}

// podsMatter reports whether the end of one of the Workflow's pods could change its findings.
func (t *tracker) podsMatter(key types.NamespacedName) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, e, _ := t.entry(key)
	return e != nil && (e.looking || e.state != nil && (len(e.open) > 0 || e.running && e.nextCheck.IsZero()))
}

func (t *tracker) forget(workflow *cachedWorkflow) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.keptHolds, workflow.uid)
	if ns := t.namespaces[workflow.key.Namespace]; ns != nil {
		if e := ns.entries[workflow.key.Name]; e != nil && e.uid == workflow.uid {
			t.remove(ns, workflow.key.Name)
		}
	}
}

func (t *tracker) remove(ns *trackedNamespace, name string) {
	e := ns.entries[name]
	ns.count(e, -1)
	if delete(ns.entries, name); len(ns.entries) == 0 {
		ns.entries = map[string]*entry{} // A map never shrinks.
	}
	if e.deleted = true; !e.looking && e.state != nil {
		t.countMissed(e.state, ns.scope)
	}
}

func (t *tracker) countMissed(s *state, scope *scope) {
	for _, rule := range s.missedRules(scope.policy) {
		t.missed(scope.namespace, rule)
	}
}

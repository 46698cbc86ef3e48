package metrics

import (
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/rules"
)

// Kind is one series of wfmend_findings.
type Kind struct {
	Rule    v1alpha1.Rule
	Verdict v1alpha1.Verdict
	Reason  v1alpha1.Reason
}

// Summary is what the gauges count of one Workflow. The zero value is a healthy one.
type Summary struct {
	Unreadable bool
	Findings   []Count
}

// Count is the number of open findings of one kind.
type Count struct {
	Kind
	Count int
}

// Summarize counts findings by their kind.
func Summarize(findings []rules.Finding) Summary {
	var counts []Count
	for _, finding := range findings {
		kind := Kind{finding.Rule, finding.Verdict, finding.Reason}
		at := slices.IndexFunc(counts, func(count Count) bool { return count.Kind == kind })
		if at < 0 {
			at = len(counts)
			counts = append(counts, Count{Kind: kind})
		}
		counts[at].Count++
	}
	return Summary{Findings: counts}
}

// Healthy reports a readable Workflow without findings.
func (s Summary) Healthy() bool { return !s.Unreadable && len(s.Findings) == 0 }

// Totals are the sums over one namespace.
type Totals struct {
	Workflows, Unreadable int
	// Findings keeps a kind that has fallen to zero, so that its series does too.
	Findings map[Kind]int
}

// Index has the open findings by Workflow. It is safe for concurrent use.
type Index struct {
	// changed is called when a namespace's findings may have changed, and must not call back.
	changed func(namespace string)

	mu         sync.Mutex
	namespaces map[string]*namespaceIndex
}

type namespaceIndex struct {
	Totals
	// workflows has nil for a healthy Workflow, which most are.
	workflows map[string]*Summary
	stalls    stalls
}

// NewIndex returns an empty index, which tells changed about each namespace whose findings change.
func NewIndex(changed func(namespace string)) *Index {
	return &Index{changed: changed, namespaces: map[string]*namespaceIndex{}}
}

// Set replaces what is counted of a Workflow.
func (x *Index) Set(key types.NamespacedName, summary Summary) {
	x.mu.Lock()
	defer x.mu.Unlock()
	ns := x.namespace(key.Namespace)
	x.remove(ns, key)
	var kept *Summary
	if !summary.Healthy() {
		kept = &summary
		x.changed(key.Namespace)
	}
	ns.workflows[key.Name] = kept
	ns.add(kept, +1)
	ns.stalls.set(key.Name, summary)
}

// Delete stops counting a Workflow.
func (x *Index) Delete(key types.NamespacedName) {
	x.mu.Lock()
	defer x.mu.Unlock()
	ns := x.namespaces[key.Namespace]
	if ns == nil {
		return
	}
	x.remove(ns, key)
	ns.stalls.set(key.Name, Summary{})
	if len(ns.workflows) == 0 {
		ns.workflows = map[string]*Summary{} // A map never shrinks.
	}
}

// AddNamespace makes a namespace's gauges exist, at zero if it is new.
func (x *Index) AddNamespace(namespace string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.namespace(namespace)
}

// DeleteNamespace stops counting a namespace.
func (x *Index) DeleteNamespace(namespace string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	delete(x.namespaces, namespace)
}

// Namespaces lists those that are counted.
func (x *Index) Namespaces() []string {
	x.mu.Lock()
	defer x.mu.Unlock()
	return slices.Collect(maps.Keys(x.namespaces))
}

// Totals returns a copy of a namespace's sums.
func (x *Index) Totals(namespace string) Totals {
	x.mu.Lock()
	defer x.mu.Unlock()
	ns := x.namespaces[namespace]
	if ns == nil {
		return Totals{}
	}
	return Totals{ns.Workflows, ns.Unreadable, maps.Clone(ns.Findings)}
}

func (x *Index) namespace(name string) *namespaceIndex {
	if x.namespaces[name] == nil {
		x.namespaces[name] = &namespaceIndex{Totals: Totals{Findings: map[Kind]int{}}, workflows: map[string]*Summary{}}
	}
	return x.namespaces[name]
}

func (x *Index) remove(ns *namespaceIndex, key types.NamespacedName) {
	summary, counted := ns.workflows[key.Name]
	if !counted {
		return
	}
	delete(ns.workflows, key.Name)
	ns.add(summary, -1)
	if summary != nil {
		x.changed(key.Namespace)
	}
}

func (t *Totals) add(summary *Summary, sign int) {
	switch {
	case summary == nil:
		t.Workflows += sign
	case summary.Unreadable:
		t.Unreadable += sign
	default:
		t.Workflows += sign
		for _, open := range summary.Findings {
			t.Findings[open.Kind] += sign * open.Count
		}
	}
}

package metrics

import (
	"cmp"
	"maps"
	"slices"

	"github.com/wfmend/wfmend/api/v1alpha1"
)

// MaxNamedStalls bounds the series, and so the alerts, that one namespace can cause.
const MaxNamedStalls = 20

// Stall is one series of wfmend_stalled_workflow_info.
type Stall struct {
	Workflow string
	Reason   v1alpha1.Reason
}

// stalls has the stalled Workflows of one namespace.
type stalls struct {
	byName map[string]numberedStall
	count  int
}

// numberedStall keeps the number that it got when it was first seen.
type numberedStall struct {
	Stall
	number int
}

func (s *stalls) set(workflow string, summary Summary) {
	at := slices.IndexFunc(summary.Findings, func(count Count) bool { return count.Rule == v1alpha1.RuleStalled })
	if at < 0 {
		delete(s.byName, workflow)
		return
	}
	if s.byName == nil {
		s.byName = map[string]numberedStall{}
	}
	stall, known := s.byName[workflow]
	if !known {
		s.count++
		stall.number = s.count
	}
	stall.Stall = Stall{Workflow: workflow, Reason: summary.Findings[at].Reason}
	s.byName[workflow] = stall
}

// NamedStalls returns the namespace's first stalls. A new one never displaces them, since that would
// resolve the alert of a Workflow that still hangs.
func (x *Index) NamedStalls(namespace string) (named []Stall) {
	x.mu.Lock()
	defer x.mu.Unlock()
	ns := x.namespaces[namespace]
	if ns == nil {
		return nil
	}
	all := slices.SortedFunc(maps.Values(ns.stalls.byName), func(a, b numberedStall) int { return cmp.Compare(a.number, b.number) })
	for _, stall := range all[:min(len(all), MaxNamedStalls)] {
		named = append(named, stall.Stall)
	}
	return named
}

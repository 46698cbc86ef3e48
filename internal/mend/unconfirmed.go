package mend

import (
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/repair"
)

// unconfirmed describes patches that got no clear answer. All were made from one version of the Workflow,
// so at most one can land, and any of them may until the Workflow moves on from that version.
type unconfirmed struct {
	version string
	// entries are those of the latest patch. The earlier ones differed in their times, from since on.
	entries []v1alpha1.Repair
	since   time.Time
}

// Unconfirmed reports whether a patch may have landed that no Result has reported.
func (memory *Memory) Unconfirmed() bool { return memory.unconfirmed != nil }

func (memory *Memory) noteUnconfirmed(r *Result) {
	entries := r.Change.Entries
	if len(entries) == 0 {
		return
	}
	sent := &unconfirmed{version: r.Workflow.ResourceVersion, entries: entries, since: entries[0].At}
	if earlier := memory.unconfirmed; earlier != nil {
		sent.since = earlier.since
	}
	memory.unconfirmed = sent
}

// confirm returns the entries of a patch that landed although its reply did not say so.
func (memory *Memory) confirm(r *Result) (landed []v1alpha1.Repair) {
	sent := memory.unconfirmed
	if sent == nil {
		return nil
	}
	stored := repair.ByNode(r.ledger)
	for _, ours := range sent.entries {
		entry, ok := stored[ours.Node]
		inTime := entry.At.Equal(ours.At) || !entry.At.Before(sent.since) && entry.At.Before(ours.At)
		if ok && inTime && entry.Count == ours.Count && entry.Undone() == ours.Undone() {
			landed = append(landed, entry)
		}
	}
	if len(landed) > 0 || r.Workflow.ResourceVersion != sent.version {
		memory.unconfirmed = nil
	}
	return landed
}

package mend

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/repair"
	"github.com/wfmend/wfmend/internal/rules"
)

// maxRepairsPerNode ends a tug of war with another writer.
const maxRepairsPerNode = 3

// plan applies the holds that are about writing rather than proof, and prepares the change. The
// lasting reasons come before `archiving`, which passes by itself.
func (r *Result) plan(memory *Memory, now time.Time) error {
	r.holdRepeats()
	if age := now.Sub(r.LastMoved); r.Policy.MaxAge > 0 && age > r.Policy.MaxAge {
		r.holdAll(v1alpha1.ReasonTooOld, fmt.Sprintf("the Workflow last moved more than %s ago", r.Policy.MaxAge))
		// A pod's objection is still recorded, or a later `wfmend repair` would not know of it.
	}
	if memory.Refused != "" && memory.Refused == r.Workflow.ResourceVersion {
		r.holdAll(v1alpha1.ReasonTooLarge, ErrTooLarge.Error())
		return nil
	}
	err := r.prepareChange(now)
	if tooLarge(err) {
		r.holdAll(v1alpha1.ReasonTooLarge, err.Error())
		err = r.prepareChange(now) // The pods' objections may still fit.
	}
	if tooLarge(err) {
		r.EvidenceErr = err
	}
	if err != nil && !tooLarge(err) {
		return UnreadableError{err}
	}
	if r.archiving() == argo.ArchivingPending {
		r.holdAll(v1alpha1.ReasonArchiving, "Argo is archiving the Workflow")
	}
	return nil
}

func tooLarge(err error) bool {
	return errors.Is(err, repair.ErrLedgerTooLarge) || errors.Is(err, repair.ErrWorkflowTooLarge)
}

func (r *Result) prepareChange(now time.Time) error {
	var acting []rules.Finding
	for _, finding := range r.Findings {
		if !r.Acts(finding) || finding.Verdict != v1alpha1.VerdictRepair && !finding.OnlyPodObjects {
			continue
		}
		// Each takes an entry, so this shows that the ledger is too large before its memory is spent.
		if len(acting) == v1alpha1.MaxLedgerEntries {
			return repair.ErrLedgerTooLarge
		}
		acting = append(acting, finding)
	}
	change, err := repair.Plan(r.Workflow, r.Graph, r.ledger, acting, now)
	// The archive has no limit.
	if change != nil && !r.Policy.InArchive {
		err = change.Fit(r.nodes)
	}
	if err != nil {
		return err
	}
	r.Change = change
	return nil
}

func (r *Result) holdRepeats() {
	entries := repair.ByNode(r.ledger)
	for i := range r.Findings {
		finding := &r.Findings[i]
		if finding.Node == nil {
			continue
		}
		switch entry := entries[finding.Node.ID]; {
		case entry.Undone() && !r.Policy.Redo && finding.Reason == v1alpha1.ReasonLikely:
			finding.Reason = v1alpha1.ReasonUndone // Accepting it would not repair it.
			finding.Evidence = slices.Concat([]string{undoneAt(entry)}, finding.Evidence)
		case entry.Undone() && !r.Policy.Redo:
			hold(finding, v1alpha1.ReasonUndone, undoneAt(entry))
		case entry.Count >= maxRepairsPerNode:
			hold(finding, v1alpha1.ReasonReverted, fmt.Sprintf("it came back after each of %d repairs", entry.Count))
		}
	}
}

func undoneAt(entry v1alpha1.Repair) string {
	return "its repair was undone at " + entry.UndoneAt.Format(time.RFC3339)
}

func (r *Result) holdAll(reason v1alpha1.Reason, why string) {
	r.Change = nil
	for i := range r.Findings {
		hold(&r.Findings[i], reason, why)
	}
}

func hold(finding *rules.Finding, reason v1alpha1.Reason, why string) {
	if finding.Verdict == v1alpha1.VerdictRepair {
		finding.Verdict, finding.Reason = v1alpha1.VerdictHold, reason
		finding.Evidence = slices.Concat([]string{why}, finding.Evidence)
	}
}

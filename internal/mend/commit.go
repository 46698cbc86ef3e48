package mend

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/repair"
)

const (
	// ArchiveSettleTime lets a duplicate of Argo's archive job finish: its blind write of Archived would
	// swallow our Pending, and leave the archive stale for good.
	ArchiveSettleTime = 2 * time.Second
	maxTries          = 5
)

var (
	// ErrArchiveBusy is for a Gate to return. The findings are then held as `archiving`.
	ErrArchiveBusy = errors.New("too many repaired Workflows wait for Argo to archive them")
	// ErrArchiving refuses an undo while Argo archives the Workflow.
	ErrArchiving = errors.New("it is being archived; try again shortly")
)

// Repair judges a Workflow and commits what follows.
func (m *Mender) Repair(ctx context.Context, raw []byte, policy Policy, memory *Memory) (*Result, error) {
	return m.commitAnew(ctx, raw, memory, func(raw []byte) (*Result, error) {
		return m.Judge(ctx, raw, policy, memory)
	})
}

// PlanUndo finds what Undo would change. It fails with the reason if the undo must be refused.
// Neither the skip label nor a policy's modes stand in its way: those are how one stops the operator first.
func (m *Mender) PlanUndo(ctx context.Context, raw []byte, policy Policy, selection repair.Selection, memory *Memory) (*Result, error) {
	workflow, err := argo.DecodeWorkflow(raw)
	r := &Result{Workflow: workflow, Policy: policy}
	if err == nil {
		r.ledger, err = r.StoredLedger()
	}
	if err != nil {
		return r, UnreadableError{err}
	}
	if len(selection.Pick(r.ledger)) == 0 {
		return r, nil
	}
	if err := m.loadNodes(ctx, r); err != nil {
		return r, err
	}
	memory.noteArchiving(workflow, m.Now())
	r.Change, err = repair.Undo(r.Workflow, r.Graph, r.ledger, selection, m.Now())
	if r.Change != nil && r.archiving() == argo.ArchivingPending {
		r.Change, err = nil, ErrArchiving
	}
	return r, err
}

// Undo takes back the selected repairs.
func (m *Mender) Undo(ctx context.Context, raw []byte, policy Policy, selection repair.Selection, memory *Memory) (*Result, error) {
	return m.commitAnew(ctx, raw, memory, func(raw []byte) (*Result, error) {
		return m.PlanUndo(ctx, raw, policy, selection, memory)
	})
}

// commitAnew never sends a patch twice: after a conflict it reads and judges again.
func (m *Mender) commitAnew(ctx context.Context, raw []byte, memory *Memory, judge func([]byte) (*Result, error)) (*Result, error) {
	var written []v1alpha1.Repair
	for try := 1; ; try++ {
		r, err := judge(raw)
		if err == nil {
			written = append(written, memory.confirm(r.ledger)...)
			err = m.commit(ctx, r, memory)
		}
		r.Written = slices.Concat(written, r.Written)
		if !errors.Is(err, ErrConflict) || try == maxTries {
			return r, err
		}
		if raw, err = m.Source.Reload(ctx, r.Workflow); err != nil {
			return r, err
		}
	}
}

func (m *Mender) commit(ctx context.Context, r *Result, memory *Memory) error {
	if r.Change == nil {
		return nil
	}
	if settled := memory.ArchivedSince.Add(ArchiveSettleTime); r.Rearchives() && m.Now().Before(settled) {
		r.RetryAt = settled
		return nil
	}
	if err := m.admit(r); err != nil {
		return err
	}
	patch, err := r.Change.Patch(ctx, r.nodes, r.Rearchives())
	if err != nil {
		return err
	}
	// Compressing or offloading the nodes can take seconds, in which a policy may have been suspended.
	if err := m.admit(r); err != nil {
		return err
	}
	switch r.PatchedVersion, err = m.Source.Patch(ctx, r.Workflow, patch); {
	case err == nil:
		r.Patched, r.Written = true, r.Change.Entries
		memory.ArchivedSince = time.Time{}
	case errors.Is(err, ErrTooLarge):
		memory.Refused = r.Workflow.ResourceVersion
		r.holdAll(v1alpha1.ReasonTooLarge, ErrTooLarge.Error())
	default:
		// Even a conflict may answer the client's own repeat of a patch that landed.
		memory.Unconfirmed = r.Change.Entries
	}
	return err
}

func (m *Mender) admit(r *Result) error {
	if m.Gate == nil {
		return nil
	}
	err := m.Gate(r)
	if errors.Is(err, ErrArchiveBusy) {
		r.holdAll(v1alpha1.ReasonArchiving, err.Error())
	}
	return err
}

// confirm returns the entries of a patch that landed although its reply did not say so.
func (memory *Memory) confirm(ledger v1alpha1.Ledger) []v1alpha1.Repair {
	if len(memory.Unconfirmed) == 0 {
		return nil
	}
	stored := repair.ByNode(ledger)
	landed := slices.DeleteFunc(slices.Clone(memory.Unconfirmed), func(sent v1alpha1.Repair) bool {
		entry, ok := stored[sent.Node]
		return !ok || !entry.At.Equal(sent.At) || entry.Count != sent.Count || entry.Undone() != sent.Undone()
	})
	memory.Unconfirmed = nil
	return landed
}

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
	// ErrLedgerDropped is for a Source to return. The rest of the patch was stored, unless it comes with ErrRefused.
	ErrLedgerDropped = errors.New("an admission webhook removes or alters the annotation " + v1alpha1.LedgerAnnotation +
		"; nothing more is written in this namespace until it lets that through")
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
		return r, r.fail(Unreadable, UnreadableError{err})
	}
	if len(selection.Pick(r.ledger)) == 0 {
		return r, nil
	}
	if err := m.loadNodes(ctx, r); err != nil {
		return r, r.fail(ReadFailed, err)
	}
	memory.NoteArchiving(workflow, m.Now())
	r.Change, err = repair.Undo(r.Workflow, r.Graph, r.ledger, selection, m.Now())
	if r.Change != nil && r.archiving() == argo.ArchivingPending {
		r.Change, err = nil, ErrArchiving
	}
	return r, r.fail(WriteFailed, err)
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
			written = append(written, memory.confirm(r)...)
			err = m.commit(ctx, r, memory)
		}
		r.Written = slices.Concat(written, r.Written)
		if !errors.Is(err, ErrConflict) || try == maxTries {
			return r, err
		}
		if raw, err = m.Source.Reload(ctx, r.Workflow); err != nil {
			return r, r.fail(ReadFailed, err)
		}
	}
}

func (m *Mender) commit(ctx context.Context, r *Result, memory *Memory) error {
	if r.Change == nil {
		return nil
	}
	if settled := memory.ArchivedSince.Add(ArchiveSettleTime); r.Rearchives() && m.Now().Before(settled) {
		r.Outcome, r.RetryAt = Deferred, settled
		return nil
	}
	if err := m.admit(r); err != nil {
		return r.fail(Deferred, err)
	}
	if m.Pace != nil {
		if err := m.Pace(ctx); err != nil {
			return r.fail(Deferred, err)
		}
	}
	nodes := r.nodes
	if r.Workflow.Status.OffloadVersion != "" {
		nodes = offloadOnce{nodes, m, r, memory}
	}
	patch, err := r.Change.Patch(ctx, nodes, r.Rearchives())
	if err != nil {
		return r.fail(WriteFailed, err)
	}
	if m.Reservation != nil { // A patch that hangs must not keep the budget from others.
		r.shedGraph()
		m.Reservation.Release()
	}
	// Waiting, compressing or offloading can take seconds, in which a policy may have been suspended.
	if err := m.admit(r); err != nil {
		return r.fail(Deferred, err)
	}
	return r.fail(WriteFailed, m.send(ctx, r, memory, patch))
}

// shedGraph frees the memory of the graph, but for the nodes of the findings, which lose their links.
func (r *Result) shedGraph() {
	kept := map[string]*argo.Node{}
	for _, finding := range r.Findings {
		if finding.Node != nil {
			finding.Node.DisplayName = finding.Node.Label() // A step group is named by its place, which it is about to lose.
			kept[finding.Node.ID] = finding.Node
		}
	}
	for _, node := range r.Graph.Nodes {
		node.Place = argo.Place{}
	}
	*r.Graph = argo.Graph{ByID: kept}
}

func (m *Mender) send(ctx context.Context, r *Result, memory *Memory, patch []byte) (err error) {
	r.PatchedVersion, err = m.Source.Patch(ctx, r.Workflow, patch)
	switch {
	case err == nil, errors.Is(err, ErrLedgerDropped) && !errors.Is(err, ErrRefused):
		r.Outcome, r.Patched, r.Written = Patched, true, r.Change.Entries
		memory.ArchivedSince, memory.unconfirmed, memory.unusedRow = time.Time{}, nil, nil
	case errors.Is(err, ErrTooLarge):
		memory.Refused = r.Workflow.ResourceVersion
		r.holdAll(v1alpha1.ReasonTooLarge, ErrTooLarge.Error())
	case errors.Is(err, ErrConflict), errors.Is(err, ErrRefused):
		// The patch was not stored, so equal entries in the ledger are another writer's to report.
	default:
		memory.noteUnconfirmed(r)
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

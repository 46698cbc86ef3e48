package mend

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/nodestore"
	"github.com/wfmend/wfmend/internal/repair"
	"github.com/wfmend/wfmend/internal/rules"
	"github.com/wfmend/wfmend/internal/stall"
)

// Hang is how a Workflow stands, with all that `wfmend free` needs to change it.
type Hang struct {
	*rules.Hang
	Nodes nodestore.Nodes
	// Ledger is that of this run.
	Ledger v1alpha1.Ledger
}

// Diagnose applies no quiet time and no policy, and writes nothing.
func (m *Mender) Diagnose(ctx context.Context, raw []byte, memory *Memory) (*Hang, error) {
	workflow, err := argo.DecodeWorkflow(raw)
	if err != nil {
		return nil, UnreadableError{err}
	}
	r := &Result{Workflow: workflow, Policy: DefaultPolicy()}
	if err := m.loadNodes(ctx, r); err != nil {
		return nil, err
	}
	stored, err := r.StoredLedger()
	if err != nil {
		return nil, UnreadableError{err}
	}
	r.ledger = stored.For(workflow.Run())
	snapshot := r.snapshot(memory)
	r.ledger.Earlier = snapshot.Earlier
	if err := m.readPods(ctx, &snapshot, rules.Needs{AllPods: true}); err != nil {
		return nil, fmt.Errorf("reading its pods: %w", err)
	}
	hang, err := m.diagnose(ctx, r, snapshot)
	if err != nil {
		return nil, UnreadableError{err}
	}
	return &Hang{hang, r.nodes, r.ledger}, nil
}

func (m *Mender) diagnose(ctx context.Context, r *Result, snapshot rules.Snapshot) (*rules.Hang, error) {
	now := m.Now()
	hang, needs, err := rules.Diagnose(snapshot, r.Policy.Rules, now, true)
	if err != nil {
		return nil, err
	}
	needs.TaskResults = hang.Stall != nil // A remedy can have to complete them, whatever the cause.
	needs.Peers = needs.Peers || hang.Stall != nil && hang.Stall.AwaitsController
	if m.readOthers(ctx, &snapshot, needs) {
		hang, _, err = rules.Diagnose(snapshot, r.Policy.Rules, now, true)
	}
	if err == nil && hang.Stall != nil && hang.Stall.Remedy.Action == stall.Restore && !r.canWrite(hang.Restore, now) {
		hang, _, err = rules.Diagnose(snapshot, r.Policy.Rules, now, false)
	}
	return hang, err
}

// canWrite reports that the writer has no hold against any of these repairs. A user who asks has overruled an undo.
func (r *Result) canWrite(repairs []rules.Finding, now time.Time) bool {
	r.Findings, r.Policy.Redo = repairs, true
	return r.plan(&Memory{}, now) == nil && r.Change != nil && len(r.Change.Entries) == len(repairs)
}

// RestorePatch returns the patch that makes the hang's repairs, and records them in this ledger.
func (h *Hang) RestorePatch(ctx context.Context, ledger v1alpha1.Ledger, now time.Time) ([]byte, error) {
	change, err := repair.Plan(h.Workflow, h.Graph, ledger, h.Restore, now)
	if err != nil {
		return nil, err
	}
	if err := change.Fit(h.Nodes); err != nil {
		return nil, err
	}
	return change.Patch(ctx, h.Nodes, false)
}

// ControllerMayBeDown reports a hang that a stopped controller would explain, with no sign against that. Ending such
// a Workflow would fail one that the controller may yet finish.
func (h *Hang) ControllerMayBeDown() bool {
	return h.Stall != nil && h.Stall.AwaitsController && !slices.ContainsFunc(h.Peers, func(peer argo.Peer) bool {
		return peer.Instance == h.Workflow.Labels[argo.InstanceLabel] && peer.TakenUpAfter.After(h.QuietSince)
	})
}

package mend

import (
	"context"
	"errors"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/nodestore"
	"github.com/wfmend/wfmend/internal/repair"
	"github.com/wfmend/wfmend/internal/rules"
)

// Result is one look at a Workflow. Even beside an error it is never nil, and names the Workflow.
type Result struct {
	Workflow *argo.Workflow
	Graph    *argo.Graph
	Policy   Policy
	// Excluded says why the Workflow was not judged, or is empty.
	Excluded string
	// Report has the findings of the rules that are on, with the writer's own holds applied.
	rules.Report
	// Change is what a write would do, or nil.
	Change *repair.Change

	// Written has the entries that are now known to be stored.
	Written []v1alpha1.Repair
	// PatchedVersion is the Workflow's resourceVersion after this look's patch, if Patched.
	PatchedVersion string
	Patched        bool
	// RetryAt is set if the write must wait for the archive to settle.
	RetryAt time.Time

	nodes nodestore.Nodes
	// ledger is that of this run.
	ledger v1alpha1.Ledger
}

// Judge finds what is wrong with a Workflow, given as JSON, and writes nothing.
func (m *Mender) Judge(ctx context.Context, raw []byte, policy Policy, memory *Memory) (*Result, error) {
	workflow, err := argo.DecodeWorkflow(raw)
	r := &Result{Workflow: workflow, Policy: policy, Excluded: policy.excludes(workflow.Labels)}
	if r.Excluded != "" {
		return r, nil
	}
	if err != nil {
		return r, UnreadableError{err}
	}
	if err := m.loadNodes(ctx, r); err != nil {
		return r, err
	}
	now := m.Now()
	memory.noteArchiving(r.Workflow, now)
	stored, ledgerErr := r.StoredLedger()
	r.ledger = stored.For(r.Workflow.Run())
	if err := m.applyRules(ctx, r, memory, now); err != nil {
		return r, err
	}
	memory.keepHolds(r)
	if len(r.Findings) == 0 {
		return r, nil
	}
	if ledgerErr != nil {
		r.Findings = nil // The ledger may have recorded a hold against them.
		return r, UnreadableError{ledgerErr}
	}
	return r, r.plan(memory, now)
}

func (m *Mender) loadNodes(ctx context.Context, r *Result) (err error) {
	if r.nodes, err = nodestore.Load(ctx, r.Workflow, m.Offloads); errors.Is(err, nodestore.ErrUnavailable) {
		return err
	}
	if err == nil {
		r.Graph, err = argo.NewGraph(r.nodes.JSON())
	}
	if err != nil {
		return UnreadableError{err}
	}
	return checkWhole(r.Workflow, r.Graph)
}

// checkWhole catches a status that was cut short, or stripped of its nodes.
func checkWhole(workflow *argo.Workflow, graph *argo.Graph) error {
	_, ranWork := argo.ParseProgress(workflow.Status.Progress)
	switch {
	case !workflow.Completed():
		return nil
	case len(graph.Nodes) > 0 && workflow.Status.StartedAt.IsZero():
		return UnreadableError{errors.New("it has nodes but no status.startedAt; is it cut short?")}
	case len(graph.Nodes) == 0 && ranWork:
		return UnreadableError{errors.New("its progress counts nodes, but it has none")}
	}
	return nil
}

// StoredLedger returns the Workflow's ledger, whatever run it is from.
func (r *Result) StoredLedger() (v1alpha1.Ledger, error) {
	return v1alpha1.ParseLedger(r.Workflow.Annotations[v1alpha1.LedgerAnnotation])
}

// Acts reports whether the policy lets the finding's rule write.
func (r *Result) Acts(finding rules.Finding) bool {
	return r.Policy.Modes[finding.Rule] == v1alpha1.ModeRepair
}

// Rearchives reports whether a write sets the archiving label back to Pending. Only Archived may be
// replaced: on any other Workflow, Argo would archive what its own selector leaves out.
func (r *Result) Rearchives() bool {
	return r.Policy.Rearchive && r.archiving() == argo.ArchivingDone
}

// archiving is the archiving label, which means nothing on the archive's own copy.
func (r *Result) archiving() string {
	if r.Policy.InArchive {
		return ""
	}
	return r.Workflow.Labels[argo.ArchivingLabel]
}

func (memory *Memory) noteArchiving(workflow *argo.Workflow, now time.Time) {
	if workflow.Labels[argo.ArchivingLabel] != argo.ArchivingDone {
		memory.ArchivedSince = time.Time{}
	} else if memory.ArchivedSince.IsZero() {
		memory.ArchivedSince = now
	}
}

package mend

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/nodestore"
	"github.com/wfmend/wfmend/internal/repair"
	"github.com/wfmend/wfmend/internal/rules"
)

// Result is a Mender's answer on one Workflow. Even beside an error it is never nil, and names the Workflow.
type Result struct {
	Outcome  Outcome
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
	// PatchedVersion is the Workflow's resourceVersion after this call's patch, if Patched.
	PatchedVersion string
	Patched        bool
	// RetryAt is set if the write must wait for the archive to settle.
	RetryAt time.Time
	// DueIfUnchanged is NextCheck for a Workflow that does not change, and whose pods do not.
	DueIfUnchanged time.Time
	// RecheckAt is set if a daemon's pod ended too recently to tell whether Argo stopped it.
	RecheckAt time.Time
	// ProofPending reports a daemon that Argo has just stopped, and may mark Failed at any moment. Its proof is
	// then due before the Workflow completes, so each update must be read at once.
	ProofPending bool
	// EvidenceErr says why some evidence cannot be written down.
	EvidenceErr error

	nodes nodestore.Nodes
	// ledger is that of this run.
	ledger v1alpha1.Ledger
}

// Judge finds what is wrong with a Workflow, given as JSON, and writes nothing.
func (m *Mender) Judge(ctx context.Context, raw []byte, policy Policy, memory *Memory) (*Result, error) {
	workflow, err := argo.DecodeWorkflow(raw)
	if err != nil && policy.Covers(workflow.Labels) {
		return &Result{Workflow: workflow, Policy: policy, Outcome: Unreadable}, UnreadableError{err}
	}
	return m.JudgeDecoded(ctx, workflow, policy, memory)
}

// Covers reports whether a Workflow with these labels is judged at all.
func (p Policy) Covers(workflowLabels map[string]string) bool {
	return p.excludes(workflowLabels) == ""
}

// JudgeDecoded is Judge for a caller who has decoded the Workflow already.
func (m *Mender) JudgeDecoded(ctx context.Context, workflow *argo.Workflow, policy Policy, memory *Memory) (*Result, error) {
	r := &Result{Workflow: workflow, Policy: policy, Excluded: policy.excludes(workflow.Labels)}
	if r.Excluded != "" {
		return r, nil
	}
	return r, r.fail(ReadFailed, m.judge(ctx, r, memory))
}

func (m *Mender) judge(ctx context.Context, r *Result, memory *Memory) error {
	if err := m.loadNodes(ctx, r); err != nil {
		return err
	}
	now := m.Now()
	memory.NoteArchiving(r.Workflow, now)
	stored, ledgerErr := r.StoredLedger()
	r.ledger = stored.For(r.Workflow.Run())
	if m.WatchedPods != nil {
		if err := m.witness(ctx, r, memory); err != nil {
			return err
		}
	}
	if err := m.applyRulesWatchFirst(ctx, r, memory, now); err != nil {
		return err
	}
	memory.keepEvidence(r, now)
	if ledgerErr != nil && len(r.Findings) > 0 {
		r.Findings = nil // The ledger may have recorded a hold against them.
		return UnreadableError{ledgerErr}
	}
	if len(r.Findings) > 0 {
		if err := r.plan(memory, now); err != nil {
			return err
		}
	}
	// A damaged ledger is never overwritten, so the evidence then stays in memory.
	if m.WatchedPods != nil && ledgerErr == nil {
		return m.planRecord(r, stored, memory, now)
	}
	return nil
}

func (m *Mender) loadNodes(ctx context.Context, r *Result) (err error) {
	r.nodes, err = nodestore.LoadWithin(ctx, r.Workflow, m.Offloads, m.Reservation)
	if errors.Is(err, nodestore.ErrUnavailable) || err != nil && ctx.Err() != nil {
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

// Open leaves out the findings that have just been repaired, and the stall that such a repair ends.
func (r *Result) Open() []rules.Finding {
	if !r.Patched || len(r.Change.Entries) == 0 {
		return r.Findings
	}
	return slices.DeleteFunc(slices.Clone(r.Findings), func(finding rules.Finding) bool {
		return finding.Verdict == v1alpha1.VerdictRepair && r.Acts(finding) || finding.Rule == v1alpha1.RuleStalled
	})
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

// NoteArchiving starts the wait for the archive to settle, when it first sees the label Archived.
func (memory *Memory) NoteArchiving(workflow *argo.Workflow, now time.Time) {
	if workflow.Labels[argo.ArchivingLabel] != argo.ArchivingDone {
		memory.ArchivedSince = time.Time{}
	} else if memory.ArchivedSince.IsZero() {
		memory.ArchivedSince = now
	}
}

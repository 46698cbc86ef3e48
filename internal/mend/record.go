package mend

import (
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts"
	"github.com/wfmend/wfmend/internal/facts/daemons"
	"github.com/wfmend/wfmend/internal/repair"
)

// planRecord makes it the change to write a running Workflow's evidence down, if any is new. A repair that
// is due goes first, and carries the evidence with it. So does that of a completed Workflow.
func (m *Mender) planRecord(r *Result, stored v1alpha1.Ledger, memory *Memory, now time.Time) error {
	refused := memory.Refused != "" && memory.Refused == r.Workflow.ResourceVersion
	if r.Workflow.Completed() || refused || r.Change != nil {
		return nil
	}
	snapshot := r.snapshot(memory)
	if len(memory.Holds)+len(memory.Stops)+len(snapshot.Earlier) == 0 {
		return nil
	}
	snapshot.GonePods = m.WatchedPods(r.Workflow)
	known, err := facts.New(snapshot, r.Policy.Rules.DaemonExitCodes)
	if err != nil {
		return UnreadableError{err}
	}
	if known.DaemonJudge().MayBeStopping() {
		return nil // The end of the daemon's pod brings the Workflow back here.
	}
	writes := func(rule v1alpha1.Rule) bool { return r.Policy.Modes[rule] == v1alpha1.ModeRepair }
	var evidence repair.Evidence
	if writes(v1alpha1.RuleDaemonTeardown) {
		evidence.Holds, evidence.Stops = dueObjections(r.Graph, memory.Holds), dueProofs(known.Daemons(), r.Graph, memory.Stops)
	}
	if writes(v1alpha1.RuleStrandedGroup) || writes(v1alpha1.RuleBlockingGroup) {
		evidence.Earlier = snapshot.Earlier
	}
	err = r.record(stored, evidence, now)
	if tooLarge(err) {
		r.EvidenceErr = err
		evidence.Earlier = nil // What the pods showed is smaller, and may still fit.
		err = r.record(stored, evidence, now)
	}
	if tooLarge(err) {
		return nil
	}
	return err
}

func (r *Result) record(stored v1alpha1.Ledger, evidence repair.Evidence, now time.Time) error {
	change, err := repair.Record(r.Workflow, r.Graph, stored, evidence, now)
	if change == nil {
		return err
	}
	if err := change.Fit(r.nodes); err != nil {
		return err
	}
	r.Change = change
	return nil
}

// dueObjections leaves out a mere doubt about a daemon that Argo has not marked Failed, since nothing would repair that.
func dueObjections(graph *argo.Graph, holds []v1alpha1.Hold) []v1alpha1.Hold {
	return slices.DeleteFunc(slices.Clone(holds), func(hold v1alpha1.Hold) bool {
		return hold.Reason == v1alpha1.ReasonUnproven && graph.ByID[hold.Node].Phase != argo.Failed
	})
}

// dueProofs keeps those about daemons that Argo has marked Failed, and against which nothing else speaks.
func dueProofs(fates daemons.Fates, graph *argo.Graph, stops []v1alpha1.Stop) []v1alpha1.Stop {
	return slices.DeleteFunc(slices.Clone(stops), func(stop v1alpha1.Stop) bool {
		fate, failed := fates[graph.ByID[stop.Node]]
		return !failed || !fate.Stopped() && fate.Hold != v1alpha1.ReasonExitCode
	})
}

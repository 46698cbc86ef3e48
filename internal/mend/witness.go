package mend

import (
	"errors"
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts"
	"github.com/wfmend/wfmend/internal/repair"
	"github.com/wfmend/wfmend/internal/rules"
)

// witness notes in memory what may vanish: how a completed run ended, or what the watched pods say
// against the daemons of a running one.
func (m *Mender) witness(r *Result, memory *Memory) error {
	snapshot := r.snapshot(memory)
	if run, ended := facts.EndedRun(r.Workflow, r.Graph); ended {
		memory.Earlier = slices.Concat(snapshot.Earlier, []v1alpha1.EarlierRun{run})
	}
	if r.Workflow.Completed() {
		return nil
	}
	snapshot.GonePods = m.WatchedPods(r.Workflow)
	if !slices.ContainsFunc(snapshot.GonePods, DaemonMayHaveEnded) {
		return nil
	}
	holds, recheckAt, err := rules.Objections(snapshot, r.Policy.Rules, memory.CurrentAt)
	if err != nil {
		return UnreadableError{err}
	}
	memory.Holds = slices.Concat(memory.Holds, holds)
	r.RecheckAt = recheckAt
	return nil
}

// DaemonMayHaveEnded reports whether a pod could say anything against a daemon of a running Workflow.
func DaemonMayHaveEnded(pod *argo.Pod) bool {
	return pod.MayBeDaemon && (len(pod.Ended) > 0 || pod.Failure != "" || !pod.DeletedAt.IsZero())
}

// planRecord makes it the change to write a running Workflow's evidence down, if any is new. A repair
// that is due follows at the next call. A completed Workflow's evidence is written with its findings.
func (r *Result) planRecord(stored v1alpha1.Ledger, memory *Memory, now time.Time) error {
	if r.Workflow.Completed() || memory.Refused != "" && memory.Refused == r.Workflow.ResourceVersion {
		return nil
	}
	writes := func(rule v1alpha1.Rule) bool { return r.Policy.Modes[rule] == v1alpha1.ModeRepair }
	var evidence repair.Evidence
	if writes(v1alpha1.RuleDaemonTeardown) {
		evidence.Holds = memory.Holds
	}
	if writes(v1alpha1.RuleStrandedGroup) || writes(v1alpha1.RuleBlockingGroup) {
		evidence.Earlier = r.snapshot(memory).Earlier
	}
	change, err := repair.Record(r.Workflow, r.Graph, stored, evidence, now)
	if errors.Is(err, repair.ErrLedgerTooLarge) {
		evidence.Earlier = nil // The objections matter more: without these records, groups are still deduced.
		change, err = repair.Record(r.Workflow, r.Graph, stored, evidence, now)
	}
	if errors.Is(err, repair.ErrLedgerTooLarge) {
		return nil
	}
	if change != nil {
		r.Change = change
	}
	return err
}

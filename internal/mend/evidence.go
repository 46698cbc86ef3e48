package mend

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts"
	"github.com/wfmend/wfmend/internal/repair"
	"github.com/wfmend/wfmend/internal/rules"
)

// snapshot has all that is known of the Workflow without reading anything else.
func (r *Result) snapshot(memory *Memory) rules.Snapshot {
	snapshot := rules.Snapshot{
		Workflow: r.Workflow, Graph: r.Graph,
		Holds:   slices.Concat(r.ledger.Holds, memory.Holds),
		Earlier: facts.NeededRuns(r.Workflow, r.Graph, slices.Concat(r.ledger.Earlier, memory.Earlier)),
	}
	for _, entry := range r.ledger.Repairs {
		snapshot.RepairedAt = argo.Latest(snapshot.RepairedAt, entry.At)
	}
	return snapshot
}

// applyRules judges the Workflow alone first, since most need nothing else read to be found healthy.
func (m *Mender) applyRules(ctx context.Context, r *Result, memory *Memory, now time.Time) error {
	snapshot, options := r.snapshot(memory), r.Policy.ruleOptions()
	alone, err := rules.Judge(snapshot, options, now)
	if err != nil {
		return UnreadableError{err}
	}
	if !alone.Needs.AllPods && len(alone.Needs.Pods) == 0 {
		r.Report = alone
		return nil
	}
	nodes := alone.Needs.Pods
	if alone.Needs.AllPods {
		nodes = nil
	}
	if snapshot.Pods, snapshot.GonePods, err = m.Source.Pods(ctx, r.Workflow, nodes); err != nil {
		return fmt.Errorf("reading its pods: %w", err)
	}
	r.Report, err = rules.Judge(snapshot, options, now)
	return err
}

// keepHolds adds the objections among the findings, and drops those against nodes that a retry has
// replaced. The others stay without a finding: their rule may be off for now, or the Workflow running.
func (memory *Memory) keepHolds(r *Result) {
	var kept []v1alpha1.Hold
	seen := map[string]bool{}
	for _, hold := range slices.Concat(memory.Holds, repair.Holds(r.Findings)) {
		node := r.Graph.ByID[hold.Node]
		if node != nil && node.StartedAt.Equal(hold.NodeStartedAt) && !seen[hold.Node] {
			seen[hold.Node] = true
			kept = append(kept, hold)
		}
	}
	memory.Holds = kept
}

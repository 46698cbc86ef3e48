package mend

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts/history"
	"github.com/wfmend/wfmend/internal/rules"
)

// snapshot has all that is known of the Workflow without reading anything else.
func (r *Result) snapshot(memory *Memory) rules.Snapshot {
	snapshot := rules.Snapshot{
		Workflow: r.Workflow, Graph: r.Graph,
		Holds:   slices.Concat(r.ledger.Holds, memory.Holds),
		Stops:   slices.Concat(r.ledger.Stops, memory.Stops),
		Earlier: history.NeededRuns(r.Workflow, r.Graph, slices.Concat(r.ledger.Earlier, memory.Earlier)),
	}
	for _, entry := range r.ledger.Repairs {
		snapshot.RepairedAt = argo.Latest(snapshot.RepairedAt, entry.At)
	}
	for _, command := range r.ledger.Commands {
		snapshot.RepairedAt = argo.Latest(snapshot.RepairedAt, command.At)
	}
	return snapshot
}

// applyRules judges the Workflow alone first, since most need nothing else read to be found healthy.
func (m *Mender) applyRules(ctx context.Context, r *Result, memory *Memory, now time.Time) error {
	snapshot, options := r.snapshot(memory), r.Policy.ruleOptions()
	if m.ControllerActiveAt != nil {
		snapshot.ControllerActiveAt = m.ControllerActiveAt(r.Workflow)
	}
	// A write keeps the records, so that a later retry and the command line have them too.
	r.ledger.Earlier = snapshot.Earlier
	report, err := rules.Judge(snapshot, options, now)
	if err == nil && report.Needs.AnyPods() {
		if err := m.readPods(ctx, &snapshot, report.Needs); err != nil {
			return fmt.Errorf("reading its pods: %w", err)
		}
		report, err = rules.Judge(snapshot, options, now)
	}
	if err == nil && m.readOthers(ctx, &snapshot, report.Needs) {
		report, err = rules.Judge(snapshot, options, now)
	}
	if err != nil {
		return UnreadableError{err}
	}
	r.Report = report
	return nil
}

func (m *Mender) readPods(ctx context.Context, snapshot *rules.Snapshot, needs rules.Needs) (err error) {
	// To a Source, nil means all pods, and an empty list those that cost no request.
	nodes := append([]*argo.Node{}, needs.Pods...)
	if needs.AllPods {
		nodes = nil
	}
	snapshot.Pods, snapshot.GonePods, err = m.Source.Pods(ctx, snapshot.Workflow, nodes)
	// A file that has any of the Workflow's pods is taken to have them all.
	snapshot.AllPods = needs.AllPods && (m.SeesAllPods || len(snapshot.Pods) > 0)
	return err
}

// readOthers reports whether it has read anything. It does not fail: these only sharpen the cause of a stall.
func (m *Mender) readOthers(ctx context.Context, snapshot *rules.Snapshot, needs rules.Needs) bool {
	results, peers := needs.TaskResults && m.TaskResults != nil, needs.Peers && m.Peers != nil
	if results {
		m.readTaskResults(ctx, snapshot)
	}
	if peers {
		snapshot.Peers, _ = m.Peers(ctx, snapshot.Workflow)
	}
	return results || peers
}

func (m *Mender) readTaskResults(ctx context.Context, snapshot *rules.Snapshot) {
	results, err := m.TaskResults(ctx, snapshot.Workflow)
	if err != nil {
		snapshot.TaskResultsErr = err
		return
	}
	snapshot.TaskResultsFromFile = !m.SeesAllPods
	snapshot.TaskResults = map[string]*argo.TaskResult{}
	for _, result := range results {
		if result.Of(snapshot.Workflow) {
			snapshot.TaskResults[result.NodeID] = result
		}
	}
}

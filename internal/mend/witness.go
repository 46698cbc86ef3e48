package mend

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts"
	"github.com/wfmend/wfmend/internal/facts/daemons"
	"github.com/wfmend/wfmend/internal/facts/history"
	"github.com/wfmend/wfmend/internal/repair"
)

// flipTime is how long after a daemon's pod has ended Argo may yet mark the daemon Failed.
const flipTime = time.Minute

// witness notes in memory what may vanish: how a completed run ended, and what the watched pods show of the daemons.
func (m *Mender) witness(ctx context.Context, r *Result, memory *Memory) error {
	snapshot := r.snapshot(memory)
	remembered := memory.Earlier
	// Only a read soon after a retry shows which run followed a record, so that is noted in it.
	memory.Earlier = history.RunsBefore(r.Workflow, remembered)
	if run, ended := history.EndedRun(r.Workflow, r.Graph); ended {
		// The spec can be edited after the run has ended, so the checksums that were seen first count.
		if last := len(remembered) - 1; last >= 0 && remembered[last].StartedAt.Equal(run.StartedAt) {
			run.Parameters, run.Templates = remembered[last].Parameters, remembered[last].Templates
		}
		memory.Earlier = slices.Concat(snapshot.Earlier, []v1alpha1.EarlierRun{run})
	}
	snapshot.GonePods = m.WatchedPods(r.Workflow)
	settled := r.Workflow.Completed() && !slices.ContainsFunc(r.Graph.Nodes, (*argo.Node).FailedDaemon)
	if settled || !slices.ContainsFunc(snapshot.GonePods, DaemonMayHaveEnded) {
		return nil
	}
	known, err := facts.New(snapshot, r.Policy.Rules.DaemonExitCodes)
	if err != nil {
		return UnreadableError{err}
	}
	orders, err := m.orders(ctx, r, known.DaemonJudge())
	if err != nil {
		return err
	}
	seen := known.DaemonJudge().Watch(orders, memory.CurrentAt)
	memory.Holds, memory.Stops = slices.Concat(memory.Holds, seen.Holds), slices.Concat(memory.Stops, seen.Stops)
	r.RecheckAt = seen.RecheckAt
	return nil
}

// orders finds, for each daemon that has not been decided, whether Argo had stopped it when its first container
// ended. The API server stores pods and Workflows in one sequence, so that takes no clock.
func (m *Mender) orders(ctx context.Context, r *Result, judge *daemons.Judge) (map[*argo.Node]daemons.Order, error) {
	orders := map[*argo.Node]daemons.Order{}
	for node, pod := range judge.Pods {
		_, objected := judge.Objections[node]
		_, proven := judge.Stops[node]
		if objected || proven || !node.WasDaemon() || daemons.Serving(node) || node.Repaired() || pod.VersionAtEnd == "" {
			continue
		}
		graph, err := m.graphAt(ctx, r, pod.VersionAtEnd)
		if err != nil {
			return nil, err
		}
		if graph == nil {
			continue
		}
		switch then := graph.Started(node.ID, node.StartedAt); {
		case then == nil:
		case then.Phase.Open():
			orders[node] = daemons.DaemonFirst
		default:
			orders[node] = daemons.BoundaryFirst
		}
	}
	return orders, nil
}

// graphAt gives the Workflow's nodes as they were at a resourceVersion, or nil if they cannot be had any more.
func (m *Mender) graphAt(ctx context.Context, r *Result, version string) (*argo.Graph, error) {
	if order, err := resourceversion.CompareResourceVersion(r.Workflow.ResourceVersion, version); err == nil && order < 0 {
		return r.Graph, nil // It has not changed since.
	}
	if m.ReadVersion == nil {
		return nil, nil
	}
	raw, err := m.ReadVersion(ctx, r.Workflow, version)
	if raw == nil {
		return nil, err
	}
	older := &Result{}
	if older.Workflow, err = argo.DecodeWorkflow(raw); err == nil {
		err = m.loadNodes(ctx, older)
	}
	if err != nil && !IsUnreadable(err) {
		return nil, err
	}
	return older.Graph, nil
}

// DaemonMayHaveEnded reports whether a pod could say anything about the end of a daemon.
func DaemonMayHaveEnded(pod *argo.Pod) bool { return pod.MayBeDaemon && pod.BeganToEnd() }

// keepEvidence adds the objections among the findings, and drops what is about nodes that a retry has replaced.
// The rest stays without a finding: its rule may be off for now, or the Workflow running.
func (memory *Memory) keepEvidence(r *Result, now time.Time) {
	objections := facts.MatchObjections(r.Graph, slices.Concat(memory.Holds, repair.Holds(r.Findings)))
	stops := facts.MatchStops(r.Graph, memory.Stops)
	memory.Holds, memory.Stops = nil, nil
	if len(objections)+len(stops) == 0 {
		return
	}
	for _, node := range r.Graph.Nodes {
		hold, objected := objections[node]
		stop, proven := stops[node]
		switch {
		case objected:
			memory.Holds = append(memory.Holds, hold)
		case proven && (node.FailedDaemon() || !r.Workflow.Completed()):
			memory.Stops = append(memory.Stops, stop)
			r.ProofPending = r.ProofPending || node.Phase == argo.Succeeded && now.Sub(stop.At) < flipTime
		}
	}
}

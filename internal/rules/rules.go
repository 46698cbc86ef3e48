// Package rules proves which statuses of a Workflow are wrong. It is pure: a snapshot and a time go
// in, findings come out.
package rules

import (
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// all lists the rules. None depends on another's findings, so their order does not matter.
var all = []func(*inquiry) []Finding{
	daemonTeardown,
	strandedGroup,
	unfinishedNode,
	blockingGroup,
	stalled,
}

// Snapshot is all that is known of one Workflow.
type Snapshot struct {
	Workflow *argo.Workflow
	Graph    *argo.Graph
	// Pods are the Workflow's pods that still exist, and GonePods the last state of deleted ones.
	Pods, GonePods []*argo.Pod
	// Holds are objections of pods that may be gone by now.
	Holds []v1alpha1.Hold
	// RepairedAt is when wfmend last repaired this run.
	RepairedAt time.Time
}

// Options are what a policy can tune.
type Options struct {
	DaemonExitCodes  []int
	AllowRetryChange bool
	BlockingAfter    time.Duration
	StalledAfter     time.Duration
}

// Defaults returns the options that apply without a policy.
func Defaults() Options {
	return Options{DaemonExitCodes: []int{0, 137, 143}, BlockingAfter: 5 * time.Minute, StalledAfter: 10 * time.Minute}
}

// Finding is one status that is, or looks, wrong.
type Finding struct {
	Rule    v1alpha1.Rule
	Verdict v1alpha1.Verdict
	// Reason is set for a hold.
	Reason v1alpha1.Reason
	// Node is nil for a finding about the whole Workflow.
	Node *argo.Node
	// To is the right phase, where it is known.
	To argo.Phase
	// Evidence is in plain words. The first line becomes a repaired node's message.
	Evidence []string
	// StartedAt and FinishedAt are the node's right times, for a repair.
	StartedAt, FinishedAt time.Time
	// OnlyPodObjects marks a hold that would be lost with the pod, unless it is recorded.
	OnlyPodObjects bool
}

// Report is the rules' answer on one snapshot.
type Report struct {
	Findings []Finding
	// Crashes says, by node id, why a Failed daemon is no finding.
	Crashes map[string]string
	// LastMoved is the newest timestamp in the Workflow.
	LastMoved time.Time
	// NextCheck is when a finding can first appear in a running Workflow, however it changes until then.
	// It is zero once all quiet times are up.
	NextCheck time.Time
}

// Judge applies every rule. It fails only if the Workflow's templates cannot be decoded.
func Judge(snapshot Snapshot, options Options, now time.Time) (Report, error) {
	q := &inquiry{Snapshot: snapshot, options: options, now: now, lastMoved: snapshot.Graph.LastMoved(snapshot.Workflow)}
	report := Report{LastMoved: q.lastMoved, NextCheck: q.nextCheck()}
	if !q.suspect() {
		return report, nil
	}
	if err := q.establish(); err != nil {
		return Report{}, err
	}
	for _, rule := range all {
		report.Findings = append(report.Findings, rule(q)...)
	}
	slices.SortStableFunc(report.Findings, func(a, b Finding) int { return a.order() - b.order() })
	report.Crashes = q.crashes()
	return report, nil
}

// Witnesses returns the Pod nodes of a completed Workflow whose pods could change a finding.
func Witnesses(graph *argo.Graph) []*argo.Node {
	var nodes []*argo.Node
	for _, node := range graph.Nodes {
		if node.Type == argo.TypePod && (unsettled(node) || slices.ContainsFunc(node.Members, unsettled)) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

func unsettled(node *argo.Node) bool { return node.Phase.Open() || failedDaemon(node) }

func (f Finding) order() int {
	if f.Node == nil {
		return -1
	}
	return f.Node.Index
}

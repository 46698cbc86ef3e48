package rules

import (
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// inquiry holds the facts about one snapshot that the rules share. Slices are indexed by Node.Index.
type inquiry struct {
	Snapshot
	options   Options
	now       time.Time
	lastMoved time.Time

	definition *argo.Definition
	podOf      map[*argo.Node]*argo.Pod
	objections map[*argo.Node]v1alpha1.Hold
	daemons    map[*argo.Node]daemonFate
	// history is what survives of each node's past.
	history []history
	// retried reports that some node started before the run did.
	retried bool
	// outcomes has every node's true phase, as far as it is proven.
	outcomes []outcome
	spans    []span
	// decisions has the `depends` of a task's node as Argo saw it, and blindDecisions with no phase known.
	decisions      map[*argo.Node]*argo.Decision
	blindDecisions map[*argo.Task]*argo.Decision
}

// outcome is a node's true phase, or the reason why that is not known.
type outcome struct {
	phase argo.Phase
	hold  v1alpha1.Reason
	why   string
	// incomplete marks a hold for which nothing speaks against success; only the proof is lacking.
	incomplete bool
	// onlyPodObjects marks a Pod node that would pass for Succeeded without its pod.
	onlyPodObjects bool
}

func proven(phase argo.Phase, why string) outcome { return outcome{phase: phase, why: why} }

func unproven(why string) outcome { return outcome{hold: v1alpha1.ReasonUnproven, why: why} }

func incomplete(why string) outcome {
	return outcome{hold: v1alpha1.ReasonUnproven, why: why, incomplete: true}
}

// suspect spares healthy Workflows, which are nearly all, the decoding of their templates.
func (q *inquiry) suspect() bool {
	if q.Workflow.Completed() {
		return slices.ContainsFunc(q.Graph.Nodes, unsettled)
	}
	return q.Workflow.Running() && q.quietFor(min(q.options.BlockingAfter, q.options.StalledAfter))
}

func (q *inquiry) establish() (err error) {
	if q.definition, err = argo.NewDefinition(q.Workflow, q.Graph); err != nil {
		return err
	}
	q.matchPods()
	q.matchObjections()
	q.traceHistory()
	q.judgeDaemons()
	q.judgeOutcomes()
	q.rebuildSpans()
	return nil
}

// matchPods keeps each node's newest pod, and prefers one that still exists to a memory of it.
func (q *inquiry) matchPods() {
	q.podOf = map[*argo.Node]*argo.Pod{}
	for _, pod := range slices.Concat(q.GonePods, q.Pods) {
		node := q.Graph.ByID[pod.NodeID]
		if node == nil || !pod.Of(q.Workflow) || !pod.Ran(node) {
			continue
		}
		if known := q.podOf[node]; known == nil || !pod.CreatedAt.Before(known.CreatedAt) {
			q.podOf[node] = pod
		}
	}
}

// matchObjections leaves out those against a node that a retry has replaced.
func (q *inquiry) matchObjections() {
	q.objections = map[*argo.Node]v1alpha1.Hold{}
	for _, hold := range q.Holds {
		if node := q.Graph.ByID[hold.Node]; node != nil && hold.NodeStartedAt.Equal(node.StartedAt) {
			q.objections[node] = hold
		}
	}
}

func (q *inquiry) judgeOutcomes() {
	q.decisions, q.blindDecisions = map[*argo.Node]*argo.Decision{}, map[*argo.Task]*argo.Decision{}
	surroundings := q.askSurroundings()
	q.outcomes = make([]outcome, len(q.Graph.Nodes))
	for _, node := range slices.Backward(q.Graph.Nodes) {
		switch {
		case failedDaemon(node):
			q.outcomes[node.Index] = q.daemons[node].asMember()
		case !node.Phase.Open():
			q.outcomes[node.Index] = outcome{phase: node.Phase}
		case node.StartedAt.IsZero():
			// A memoized resubmit copies a failed pod's node with its exit code, but without its times.
			q.outcomes[node.Index] = podUnknown("it never started in this Workflow")
		case node.Type.Group():
			q.outcomes[node.Index] = weigh(surroundings[node.Index], q.askMembers(node))
		default:
			q.outcomes[node.Index] = q.leafOutcome(node)
		}
	}
}

// closing is the finding that gives an open node its outcome.
func (q *inquiry) closing(rule v1alpha1.Rule, node *argo.Node) Finding {
	o := q.outcomes[node.Index]
	finding := Finding{Rule: rule, Verdict: v1alpha1.VerdictHold, Reason: o.hold, Node: node, Evidence: []string{o.why}}
	finding.OnlyPodObjects = o.onlyPodObjects && node.Type == argo.TypePod
	if o.hold == "" {
		finding.Verdict, finding.To = v1alpha1.VerdictRepair, o.phase
		finding.StartedAt, finding.FinishedAt = q.spans[node.Index].start, q.spans[node.Index].finish
	}
	return finding
}

func clock(t time.Time) string { return t.UTC().Format(time.RFC3339) }

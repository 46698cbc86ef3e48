package rules

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// daemonTeardown finds daemons that Argo stopped itself, and then marked Failed. It waits for
// completion: until then Argo would undo the repair within a second.
func daemonTeardown(q *inquiry) []Finding {
	if !q.Workflow.Completed() {
		return nil
	}
	var findings []Finding
	failures := q.firstFailures()
	for _, node := range q.Graph.Nodes {
		fate, ok := q.daemons[node]
		if !ok || fate.crashed {
			continue
		}
		if fate.hold == "" && q.Workflow.Status.Phase != argo.Succeeded && !q.options.AllowRetryChange {
			fate = fate.unlessRetryChanges(failures[node.Boundary.Index])
		}
		findings = append(findings, fate.finding(node))
		if fate.hold == "" {
			findings = append(findings, stoppedContainers(node, fate)...)
		}
	}
	return findings
}

func failedDaemon(node *argo.Node) bool {
	return node.WasDaemon() && node.Phase == argo.Failed && node.Boundary != nil
}

// firstFailures gives, for each node, itself or a node in it that failed or may have. Stopped daemons
// and their containers do not count.
func (q *inquiry) firstFailures() []*argo.Node {
	failures := make([]*argo.Node, len(q.Graph.Nodes))
	for _, node := range slices.Backward(q.Graph.Nodes) {
		if fate, ok := q.daemons[node]; ok && fate.stopped() {
			continue
		}
		for _, member := range node.Members {
			if failures[node.Index] == nil && !runsOutside(member) {
				failures[node.Index] = failures[member.Index]
			}
		}
		if o := q.outcomes[node.Index]; failures[node.Index] == nil && (o.hold != "" || o.phase.Bad()) {
			failures[node.Index] = node
		}
	}
	return failures
}

// unlessRetryChanges holds a repair after which `argo retry` would run a client without its daemon:
// retry starts a Failed daemon again, but never a Succeeded one.
func (f daemonFate) unlessRetryChanges(failure *argo.Node) daemonFate {
	if failure == nil {
		return f
	}
	f.hold = v1alpha1.ReasonChangesRetry
	f.evidence = slices.Concat([]string{fmt.Sprintf(
		"%q did not succeed, and after a repair `argo retry` would run it again without this daemon", failure.Label(),
	)}, f.evidence)
	return f
}

func (f daemonFate) finding(node *argo.Node) Finding {
	finding := Finding{
		Rule: v1alpha1.RuleDaemonTeardown, Verdict: v1alpha1.VerdictHold, Reason: f.hold, Node: node,
		Evidence: f.evidence, OnlyPodObjects: f.onlyPodObjects,
	}
	if f.hold == "" || f.hold == v1alpha1.ReasonChangesRetry {
		finding.To = argo.Succeeded
	}
	if f.hold == "" {
		finding.Verdict = v1alpha1.VerdictRepair
		finding.StartedAt, finding.FinishedAt = node.StartedAt, argo.Latest(node.StartedAt, node.FinishedAt)
	}
	return finding
}

// stoppedContainers needs no proof of its own: any container that ended otherwise holds the daemon.
func stoppedContainers(daemon *argo.Node, fate daemonFate) []Finding {
	var findings []Finding
	for _, member := range containers(daemon) {
		if member.Phase == argo.Failed {
			findings = append(findings, fate.finding(member))
		}
	}
	return findings
}

func containers(pod *argo.Node) []*argo.Node {
	return slices.DeleteFunc(slices.Clone(pod.Members), func(node *argo.Node) bool { return node.Type != argo.TypeContainer })
}

func (q *inquiry) crashes() map[string]string {
	crashes := map[string]string{}
	for node, fate := range q.daemons {
		if fate.crashed {
			crashes[node.ID] = fate.evidence[0]
		}
	}
	return crashes
}

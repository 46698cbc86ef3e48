package rules

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts"
	"github.com/wfmend/wfmend/internal/facts/daemons"
	"github.com/wfmend/wfmend/internal/facts/outcomes"
)

// daemonTeardown finds daemons that Argo stopped itself, and then marked Failed. It waits for
// completion: until then Argo would undo the repair within a second.
var daemonTeardown = Rule{
	Name:     v1alpha1.RuleDaemonTeardown,
	applies:  func(s subject) bool { return s.completedWith((*argo.Node).FailedDaemon) },
	check:    checkDaemons,
	needs:    daemonPods,
	describe: func(in input, report *Report) { report.Crashes = crashes(in) },
}

func checkDaemons(in input) []Finding {
	var findings []Finding
	failures := firstFailures(in)
	mindsRetry := in.Workflow.Status.Phase != argo.Succeeded && !in.options.AllowRetryChange
	for _, node := range in.Graph.Nodes {
		fate, ok := in.Daemons()[node]
		if !ok || fate.Crashed {
			continue
		}
		finding := daemonFinding(node, fate)
		// A retry never restarts a Succeeded daemon, and only some Failed ones.
		if failure := failures[node.Boundary.Index]; mindsRetry && failure != nil && in.Restarts().IfFailed(node) {
			finding = finding.held(v1alpha1.ReasonChangesRetry, fmt.Sprintf(
				"%q did not succeed, and after a repair `argo retry` would run it again without this daemon; `wfmend retry` starts the daemon again either way",
				failure.Label()))
		}
		findings = append(findings, finding.likely(in.options, fate.Missing))
		if finding.Verdict == v1alpha1.VerdictRepair {
			for _, container := range failedContainers(node) {
				findings = append(findings, daemonFinding(container, fate).likely(in.options, fate.Missing))
			}
		}
	}
	return findings
}

// daemonPods also asks for the pod of a daemon that looks crashed, which may show that Argo stopped it after all.
// That changes no status, so it is worth a request only if a person asks about this Workflow.
func daemonPods(in input, findings []Finding) Needs {
	if in.options.Explain || len(findings) > 0 {
		return podsOfUnsettled(in)
	}
	return Needs{PodsAtHand: true}
}

// StoppedDaemons returns the Failed daemons that a repair would make Succeeded, with their containers. Unlike
// the rule, it also judges a running Workflow.
func StoppedDaemons(snapshot Snapshot, options Options) ([]*argo.Node, error) {
	known, err := facts.New(snapshot, options.DaemonExitCodes)
	if err != nil {
		return nil, err
	}
	var stopped []*argo.Node
	for _, node := range snapshot.Graph.Nodes {
		if fate, ok := known.Daemons()[node]; ok && (fate.Stopped() || options.AcceptLikely && fate.Hold == v1alpha1.ReasonLikely) {
			stopped = append(stopped, node)
			stopped = append(stopped, failedContainers(node)...)
		}
	}
	return stopped, nil
}

// firstFailures gives, for each node, itself or a node in it that failed or may have. Stopped daemons
// and their containers do not count.
func firstFailures(in input) []*argo.Node {
	failures := make([]*argo.Node, len(in.Graph.Nodes))
	for _, node := range slices.Backward(in.Graph.Nodes) {
		if fate, ok := in.Daemons()[node]; ok && (fate.Stopped() || fate.Hold == v1alpha1.ReasonLikely) {
			continue
		}
		for _, member := range node.Members {
			if failures[node.Index] == nil && !member.RunsOutside() {
				failures[node.Index] = failures[member.Index]
			}
		}
		outcome := in.Outcomes()[node.Index]
		if failures[node.Index] == nil && (outcome.Doubt != outcomes.NoDoubt || outcome.Phase.Bad()) {
			failures[node.Index] = node
		}
	}
	return failures
}

func daemonFinding(node *argo.Node, fate daemons.Fate) Finding {
	finding := Finding{
		Verdict: v1alpha1.VerdictHold, Reason: fate.Hold, Node: node,
		Evidence: fate.Evidence, OnlyPodObjects: fate.OnlyPodObjects,
	}
	if fate.Stopped() || fate.Hold == v1alpha1.ReasonLikely {
		finding.Verdict, finding.Reason, finding.To = v1alpha1.VerdictRepair, "", argo.Succeeded
		finding.StartedAt, finding.FinishedAt = node.StartedAt, argo.Latest(node.StartedAt, node.FinishedAt)
	}
	return finding
}

// failedContainers need no proof of their own: any container that ended otherwise holds the daemon.
func failedContainers(daemon *argo.Node) []*argo.Node {
	return slices.DeleteFunc(daemon.Containers(), func(node *argo.Node) bool { return node.Phase != argo.Failed })
}

// Crash is why a Failed daemon is no finding.
type Crash struct {
	Why string
	// PodSeen is false where only Argo's record speaks, which can take a daemon that it stopped for crashed.
	PodSeen bool
}

func crashes(in input) map[string]Crash {
	crashes := map[string]Crash{}
	for node, fate := range in.Daemons() {
		if fate.Crashed {
			crashes[node.ID] = Crash{fate.Evidence[0], in.NodePods()[node] != nil}
		}
	}
	return crashes
}

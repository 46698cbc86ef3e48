package rules

import (
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// Needs is what the rules want read, beside the Workflow.
type Needs struct {
	// Pods are the Pod nodes whose pods could change a finding.
	Pods []*argo.Node
	// AllPods includes pods that have no node.
	AllPods bool
	// PodsAtHand asks only for the pods that cost no request: those in a file, or that a watch has seen.
	PodsAtHand  bool
	TaskResults bool
	// Peers asks for the other Workflows.
	Peers bool
}

// AnyPods reports whether the Source must be asked for pods.
func (n Needs) AnyPods() bool { return n.AllPods || n.PodsAtHand || len(n.Pods) > 0 }

func (n *Needs) add(other Needs) {
	n.Pods = append(n.Pods, other.Pods...)
	slices.SortFunc(n.Pods, func(a, b *argo.Node) int { return a.Index - b.Index })
	n.Pods = slices.Compact(n.Pods)
	n.AllPods = n.AllPods || other.AllPods
	n.PodsAtHand = n.PodsAtHand || other.PodsAtHand
	n.TaskResults = n.TaskResults || other.TaskResults
	n.Peers = n.Peers || other.Peers
}

// unsettledPods asks for the pods that decide the outcome of open nodes and Failed daemons.
func unsettledPods(in input, findings []Finding) Needs {
	if len(findings) == 0 {
		return Needs{}
	}
	return podsOfUnsettled(in)
}

func podsOfUnsettled(in input) Needs {
	unsettled := func(node *argo.Node) bool { return node.Phase.Open() || node.FailedDaemon() }
	var needs Needs
	for _, node := range in.Graph.Nodes {
		if node.Type == argo.TypePod && (unsettled(node) || slices.ContainsFunc(node.Members, unsettled)) {
			needs.Pods = append(needs.Pods, node)
		}
	}
	return needs
}

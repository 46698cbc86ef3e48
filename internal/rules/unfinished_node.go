package rules

import "github.com/wfmend/wfmend/api/v1alpha1"

// unfinishedNode finds whatever is left open in a completed Workflow, and was not reopened by a retry.
var unfinishedNode = Rule{
	Name:    v1alpha1.RuleUnfinishedNode,
	applies: func(s subject) bool { return s.completedWith(unfinished) },
	check:   checkUnfinishedNodes,
	needs:   unsettledPods,
}

func checkUnfinishedNodes(in input) []Finding {
	var findings []Finding
	for _, node := range in.Graph.Nodes {
		if unfinished(node) && !in.Reopened(node) {
			findings = append(findings, closingCompleted(in, node))
		}
	}
	return findings
}

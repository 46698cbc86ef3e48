package rules

import (
	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// strandedGroup finds the groups of a completed Workflow that a manual retry reopened and Argo never
// came back to.
var strandedGroup = Rule{
	Name:    v1alpha1.RuleStrandedGroup,
	applies: func(s subject) bool { return s.completedWith(unfinished) },
	check:   checkStrandedGroups,
	needs:   unsettledPods,
}

func checkStrandedGroups(in input) []Finding {
	var findings []Finding
	for _, node := range in.Graph.Nodes {
		if in.Lineage().Reopened(node) {
			findings = append(findings, closingCompleted(in, node, "`argo retry` reopened it at "+argo.FormatTime(node.StartedAt)))
		} else if in.Reopened(node) {
			findings = append(findings, closingCompleted(in, node))
		}
	}
	return findings
}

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
		if in.Reopened(node) {
			finding := closing(in, node)
			if in.Lineage().Reopened(node) {
				finding.Evidence = append(finding.Evidence, "`argo retry` reopened it at "+argo.FormatTime(node.StartedAt))
			}
			finding = unlessRetryChanges(in, finding)
			findings = append(findings, finding)
		}
	}
	return findings
}

package rules

import "github.com/wfmend/wfmend/api/v1alpha1"

// strandedGroup finds the groups of a completed Workflow that a manual retry reopened and Argo never
// came back to.
func strandedGroup(q *inquiry) []Finding {
	if !q.Workflow.Completed() {
		return nil
	}
	var findings []Finding
	for _, node := range q.Graph.Nodes {
		if q.reopened(node) {
			finding := q.closing(v1alpha1.RuleStrandedGroup, node)
			finding.Evidence = append(finding.Evidence, "a retry reopened it at "+clock(node.StartedAt))
			findings = append(findings, finding)
		}
	}
	return findings
}

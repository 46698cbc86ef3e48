package retry

import (
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// markInProgress marks, by Node.Index, the groups that Argo was in the middle of when the Workflow ended. It closed
// neither them nor any group around them. One that an earlier retry only reopened has no work of this run in it.
func (p *planner) markInProgress() []bool {
	count := len(p.Graph.Nodes)
	workedThisRun := make([]bool, count)
	for _, node := range slices.Backward(p.Graph.Nodes) {
		isNewWork := node.Type.Work() && !node.StartedAt.Before(p.Workflow.Status.StartedAt)
		if node.Parent != nil && (isNewWork || workedThisRun[node.Index]) {
			workedThisRun[node.Parent.Index] = true
		}
	}
	isFirstRun := p.isFirstRun()
	neverClosed, inProgress := make([]bool, count), make([]bool, count)
	for _, node := range p.Graph.Nodes {
		if node.Parent == nil || node.IsLeaf() {
			continue
		}
		neverClosed[node.Index] = !node.ClosedByArgo() && (node.Parent.Parent == nil || neverClosed[node.Parent.Index])
		// Argo can have made a step group, and hung before it began any step in it.
		isNextUp := node.Role == argo.RoleStepGroup && inProgress[node.Parent.Index]
		inProgress[node.Index] = neverClosed[node.Index] && (isFirstRun || workedThisRun[node.Index] || isNextUp)
	}
	return inProgress
}

// failedForMissingWork reports a group that may be red only because some of its work never ran. No continueOn
// excuses that, if Argo was still going to run it.
func (p *planner) failedForMissingWork(group *argo.Node) bool {
	if !p.phase(group).Bad() {
		return false
	}
	causes, _ := p.causes(group) // An unknown template has no missing steps.
	return len(causes.missing) > 0
}

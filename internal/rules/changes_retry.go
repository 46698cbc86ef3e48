package rules

import (
	"fmt"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// unlessRetryChanges holds a group that Argo left half done, in a Workflow that can still be retried.
// `argo retry` would go on with the open group. It would not reopen a Failed one that has no failed pod
// to restart, so the Workflow would fail again. Nor would it wait for that group inside one that is Succeeded
// because the failure is allowed.
func unlessRetryChanges(in input, finding Finding) Finding {
	group := finding.Node
	if in.Workflow.Status.Phase == argo.Succeeded || !group.Type.Group() || finding.Verdict != v1alpha1.VerdictRepair {
		return finding
	}
	newWork := hasNewWork(in, group)
	if danger := misleadsRetry(in, group, newWork); danger != "" {
		finding.heldForArgoRetry = in.Outcomes()[group.Index].Likely == ""
		return finding.held(v1alpha1.ReasonChangesRetry, danger)
	}
	// With its links whole, a group that had ended before a retry only gets back what the next retry would have found then.
	hadEnded := finding.Basis == v1alpha1.BasisWitnessed || in.Reopened(group) && !inAbandonedAttempt(group) && newWork != argo.Yes
	if hadEnded || !in.Restarts().ResumesFailure(group) {
		return finding
	}
	if !finding.To.Bad() {
		return finding.held(v1alpha1.ReasonChangesRetry,
			"Argo left work in it half done; `argo retry` would go on with that, but would not wait for it once this is closed")
	}
	return finding.held(v1alpha1.ReasonChangesRetry,
		"Argo left it half done; `argo retry` would go on with it as it is, but would fail over it once it is closed")
}

// misleadsRetry says how the next `argo retry` could end in a wrong success once the group is closed, or gives "".
// The open groups are what would keep that retry from going on, so closing them is no safer than a Restore.
func misleadsRetry(in input, group *argo.Node, newWork argo.Truth) string {
	if newWork != argo.No && group.Outputs.Any() {
		return "its outputs may be older than its work; once this is closed, another `argo retry` would go on with them"
	}
	if in.Restarts().Unlinks(group) {
		return "a retry has deleted steps from which later tasks are linked; once this is closed, another `argo retry` could overlook a failure"
	}
	if kept := in.Restarts().Misleading(); kept != nil && in.Retried() {
		return fmt.Sprintf("a retry has left %q as no first run would have it; once this is closed, another `argo retry` could succeed over that", kept.Label())
	}
	return ""
}

// inAbandonedAttempt reports a node that is, or lies in, an open last attempt of a Retry node that has ended.
func inAbandonedAttempt(node *argo.Node) bool {
	for ; node.Parent != nil && node.Phase.Open(); node = node.Parent {
		if node.Role == argo.RoleAttempt && node.NextAttempt() == nil && !node.Parent.Phase.Open() {
			return true
		}
	}
	return false
}

package rules

import (
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts"
)

// blockers returns the groups to close in a retried Workflow with which Argo can do nothing, or nil.
// Closing the stranded ones lets Argo go on by itself. Only where there are none, a group that Argo still
// comes to is closed in its place.
func blockers(in input) []*argo.Node {
	if !in.Retried() || !atStandstill(in) {
		return nil
	}
	pass := in.NextPass()
	chosen := make([]bool, len(in.Graph.Nodes))
	for _, node := range pass.InTheWay {
		chosen[node.Index] = in.Reach().Stranded(node) && node.Type.Group()
	}
	lastResort := !slices.Contains(chosen, true)
	chooseAttempts(in, chosen)
	retryIsToBlame := len(pass.Unlinked) > 0 || slices.ContainsFunc(pass.InTheWay, in.Reopened)
	for _, dag := range pass.Stuck {
		if canCloseForArgo(in, dag) && (seenWhole(in, dag) || lastResort && retryIsToBlame) {
			chosen[dag.Index] = true
		}
	}
	for _, start := range pass.Starts {
		// atStandstill has shown that the step can never start.
		if lastResort && in.Outcomes()[start.Group.Index].Phase.Bad() && canCloseForArgo(in, start.Group) {
			chosen[start.Group.Index] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(in.Graph.Nodes), func(node *argo.Node) bool { return !chosen[node.Index] })
}

// atStandstill reports that another pass of Argo's controller would change nothing.
func atStandstill(in input) bool {
	pass := in.NextPass()
	// Argo acts on a stop, and on the end of a suspension, whatever is in the way.
	return in.Definition.Shutdown == "" && !in.Definition.Suspended && len(pass.Advances) == 0 &&
		!slices.ContainsFunc(pass.Starts, func(start facts.Start) bool { return !waitsForAbandonedOutput(in, start) })
}

// waitsForAbandonedOutput reports a step that cannot start because Argo looks for an output that it needs
// in the extra attempt that it made after the retry, and then abandoned.
func waitsForAbandonedOutput(in input, start facts.Start) bool {
	missing := start.LacksOutput(in.Graph)
	if missing == nil {
		return false
	}
	attempt := missing.Source.LastAttempt()
	return attempt != nil && attempt.Type.Group() && !facts.ClosedByArgo(attempt)
}

// chooseAttempts adds the stranded attempts that belong with the chosen groups. Argo does not wait for an
// attempt itself, so one that is unproven stays open, and so does a last one that would fail a later retry.
func chooseAttempts(in input, chosen []bool) {
	for _, node := range in.Graph.Nodes {
		if node.Role != argo.RoleAttempt || !node.Type.Group() || !in.Reach().Stranded(node) {
			continue
		}
		belongs := chosen[node.Parent.Index] || slices.ContainsFunc(node.Members, func(member *argo.Node) bool { return chosen[member.Index] })
		outcome := in.Outcomes()[node.Index]
		harmsRetry := outcome.Phase.Bad() && !outcome.Witnessed && inAbandonedAttempt(node)
		if belongs && outcome.Phase != "" && !harmsRetry {
			chosen[node.Index] = true
		}
	}
}

// seenWhole reports a DAG that was seen to succeed and has lost nothing. Argo would close it once its
// stranded groups are closed, but with the times of the retry.
func seenWhole(in input, dag *argo.Node) bool {
	outcome := in.Outcomes()[dag.Index]
	return dag.Parent != nil && outcome.Witnessed && outcome.Intact && outcome.Phase == argo.Succeeded
}

// canCloseForArgo reports that closing a group leaves undone none of what Argo does when it closes one:
// to release its lock, stop its daemons, and compute the outputs of new work.
func canCloseForArgo(in input, group *argo.Node) bool {
	if group.Type == argo.TypeStepGroup {
		return true
	}
	template := in.Definition.Template(group)
	if template == nil || bool(template.Locks) {
		return false
	}
	hasDaemon := slices.ContainsFunc(in.Graph.Nodes[group.Index:group.End], func(node *argo.Node) bool { return node.Daemoned })
	newOutputs := template.Outputs.Any() && in.Lineage().WorkedThisRun(group) && !in.Outcomes()[group.Index].Phase.Bad()
	return !hasDaemon && !newOutputs
}

package rules

import (
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// blockers returns the groups to close in a retried Workflow with which Argo can do nothing, or nil.
// It takes the first of three ways that is open, since each costs more than the one before.
func blockers(in input) []*argo.Node {
	if !in.Retried() || !atStandstill(in) {
		return nil
	}
	if stranded := strandedBlockers(in); len(stranded) > 0 {
		return withStuckDAGs(in, stranded)
	}
	if stuck := stuckGroups(in); len(stuck) > 0 {
		return withAttempts(in, withSucceededRetries(in, stuck))
	}
	return withAttempts(in, awaitedStepGroups(in))
}

// strandedBlockers are the groups in Argo's way that it never comes to. Once they are closed, it goes on by itself.
func strandedBlockers(in input) []*argo.Node {
	return filter(in.NextPass().InTheWay, func(node *argo.Node) bool { return node.Type.Group() && in.Reach().Stranded(node) })
}

// withStuckDAGs adds the DAGs to close along with the stranded groups. A stranded group that is unproven must
// stay open, so the DAGs that wait for it are then closed instead, if all were seen to fail. Deduction is not
// enough for that, since the DAG's outcome may rest on the unproven group.
func withStuckDAGs(in input, stranded []*argo.Node) []*argo.Node {
	stuck := in.NextPass().Stuck
	closable := filter(stuck, func(dag *argo.Node) bool { return canCloseForArgo(in, dag) })
	failed := filter(closable, func(dag *argo.Node) bool { return seenToFail(in, dag) })
	proven := filter(stranded, func(group *argo.Node) bool { return isProven(in, group) })
	if len(proven) < len(stranded) && len(stuck) > 0 && len(failed) == len(stuck) {
		return withAttempts(in, slices.Concat(proven, failed))
	}
	// Argo would close these once their stranded groups are closed, but with the times of the retry.
	whole := filter(closable, func(dag *argo.Node) bool { return seenWhole(in, dag) })
	return withAttempts(in, slices.Concat(stranded, withSucceededRetries(in, whole)))
}

// stuckGroups are the groups that Argo comes to and cannot end, and that can be closed in its place.
func stuckGroups(in input) []*argo.Node {
	pass := in.NextPass()
	retryIsToBlame := len(pass.Unlinked) > 0 || slices.ContainsFunc(pass.InTheWay, in.Reopened)
	groups := filter(pass.Stuck, func(dag *argo.Node) bool { return retryIsToBlame || seenWhole(in, dag) })
	for _, start := range pass.Starts {
		// atStandstill has shown that the step can never start.
		if in.Outcomes()[start.Group.Index].Phase.Bad() {
			groups = append(groups, start.Group)
		}
	}
	return filter(slices.Compact(groups), func(group *argo.Node) bool { return canCloseForArgo(in, group) })
}

// awaitedStepGroups are the reopened step groups that a stuck DAG waits for while they wait for the DAG, and
// the groups in them. With those closed, Argo ends the DAG itself, but does not run their work again. So each
// must have been seen to fail, or have lost nothing: otherwise the Workflow could succeed without that work.
func awaitedStepGroups(in input) []*argo.Node {
	pass := in.NextPass()
	if len(pass.Stuck) == 0 || len(pass.Unlinked) > 0 {
		return nil
	}
	var groups []*argo.Node
	var stepGroup *argo.Node
	for _, node := range pass.InTheWay {
		if stepGroup != nil && stepGroup.Contains(node) {
			groups = append(groups, node)
		} else if followsOpenStepGroup(in.Graph, node) {
			if !seenToFail(in, node) && !seenWholeThroughout(in, node) {
				return nil
			}
			stepGroup = node
			groups = append(groups, node)
		}
	}
	return filter(groups, func(node *argo.Node) bool { return node.Type.Group() })
}

func followsOpenStepGroup(graph *argo.Graph, node *argo.Node) bool {
	if node.Role != argo.RoleStepGroup {
		return false
	}
	previous := graph.Member(node.Parent, argo.RoleStepGroup, node.Number-1)
	return previous != nil && previous.Phase.Open()
}

// withAttempts adds the open attempts that belong with the groups, and gives all in the graph's order. Argo does
// not wait for an attempt itself, so one that is unproven stays open, and so does a last one that would fail a later retry.
func withAttempts(in input, groups []*argo.Node) []*argo.Node {
	chosen := make([]bool, len(in.Graph.Nodes))
	for _, group := range groups {
		chosen[group.Index] = true
	}
	isChosen := func(node *argo.Node) bool { return chosen[node.Index] }
	for _, node := range in.Graph.Nodes {
		if node.Role != argo.RoleAttempt || !node.Type.Group() || !node.Phase.Open() {
			continue
		}
		belongs := isChosen(node.Parent) || in.Reach().Stranded(node) && slices.ContainsFunc(node.Members, isChosen)
		outcome := in.Outcomes()[node.Index]
		isExtra := node.NextAttempt() == nil && in.Outcomes()[node.Parent.Index].Phase == argo.Succeeded
		harmsRetry := outcome.Phase.Bad() && !outcome.Witnessed && (isExtra || inAbandonedAttempt(node))
		if belongs && isProven(in, node) && !harmsRetry {
			chosen[node.Index] = true
		}
	}
	return filter(in.Graph.Nodes, isChosen)
}

// withSucceededRetries adds the Retry node of each last attempt that succeeded. Left to close that itself while
// later groups are open, Argo would start an extra attempt, and so run the work a second time.
func withSucceededRetries(in input, groups []*argo.Node) []*argo.Node {
	succeeded := func(node *argo.Node) bool { return in.Outcomes()[node.Index].Phase == argo.Succeeded }
	all := slices.Clone(groups)
	for _, group := range groups {
		retry := group.Parent
		if group.Role == argo.RoleAttempt && group.NextAttempt() == nil && retry.Phase.Open() && succeeded(group) && succeeded(retry) {
			all = append(all, retry)
		}
	}
	return all
}

func filter(nodes []*argo.Node, keep func(*argo.Node) bool) []*argo.Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(node *argo.Node) bool { return !keep(node) })
}

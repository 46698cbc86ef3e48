package engine

import (
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// Restarts says what a plain `argo retry` would do, from Argo 3.6.6 on. It restarts a failed pod only if
// nothing after it has succeeded, deletes all that follows that pod, and reopens the groups on the way to it.
type Restarts struct {
	// All are by Node.Index.
	followedBySuccess, containsRestart, resumesFailure, unlinks []bool
	// misleading is a node that the retry would keep, and over which it could end in a wrong success.
	misleading *argo.Node
}

// PlanRestarts takes each open node for what it will be repaired to.
func PlanRestarts(graph *argo.Graph, definition *argo.Definition, truePhase func(*argo.Node) argo.Phase) Restarts {
	closed := NewState(graph, definition)
	for _, node := range graph.Nodes {
		if node.Phase.Open() {
			closed.phases[node.Index] = truePhase(node)
		}
	}
	count := len(graph.Nodes)
	r := Restarts{followedBySuccess: make([]bool, count), containsRestart: make([]bool, count)}
	for _, node := range slices.Backward(graph.Flow) {
		r.followedBySuccess[node.Index] = slices.ContainsFunc(node.Next, func(next *argo.Node) bool {
			return closed.phase(next) == argo.Succeeded || r.followedBySuccess[next.Index]
		})
	}
	restarted := make([]bool, count)
	for _, node := range slices.Backward(graph.Nodes) {
		restarted[node.Index] = node.Type.Work() && node.Type != argo.TypeSuspend && closed.phase(node).Bad() && r.IfFailed(node)
		if group := node.PartOf(); group != nil && (restarted[node.Index] || r.containsRestart[node.Index]) {
			r.containsRestart[group.Index] = true
		}
	}
	deleted := slices.Clone(restarted)
	for _, node := range graph.Flow {
		if slices.ContainsFunc(node.Previous, func(before *argo.Node) bool { return deleted[before.Index] }) {
			deleted[node.Index] = true
		}
	}
	isResumed := resumed(graph, restarted, deleted, r.containsRestart)
	r.unlinks = closed.unlinking(isResumed, deleted)
	if slices.Contains(restarted, true) {
		r.misleading = closed.firstMisleading(deleted)
	}
	r.resumesFailure = make([]bool, count)
	for _, node := range slices.Backward(graph.Nodes) {
		inMember := slices.ContainsFunc(node.Members, func(member *argo.Node) bool { return r.resumesFailure[member.Index] })
		r.resumesFailure[node.Index] = isResumed[node.Index] && node.Type.Group() && (closed.phase(node).Bad() || inMember)
	}
	return r
}

// firstMisleading finds a node, not among the deleted, that an earlier retry has left out of date or open to misreading.
func (s *State) firstMisleading(deleted []bool) *argo.Node {
	suspects, replaced := s.Outdated(), s.rightlyReplaced()
	for _, node := range s.graph.Nodes {
		misread := node.Type == argo.TypeRetry && slices.ContainsFunc(node.Members, s.byMistake) && (s.mayBeRead(node) || s.definition.ReadsFailures())
		if !replaced[node.Index] && (misread || s.omittedRuns(node) == argo.Yes) {
			suspects = append(suspects, node)
		}
	}
	for _, node := range suspects {
		if !deleted[node.Index] {
			return node
		}
	}
	return nil
}

// resumed finds the open nodes that the retry would leave as they are, and that Argo could then go on with.
func resumed(graph *argo.Graph, restarted, deleted, containsRestart []bool) []bool {
	count := len(graph.Nodes)
	resumed := make([]bool, count)
	// The retry refuses a Workflow in which a node lists a child that does not exist.
	if slices.ContainsFunc(graph.Nodes, func(node *argo.Node) bool { return node.Dangling }) {
		return resumed
	}
	leadsToRestart := slices.Clone(restarted)
	for _, node := range slices.Backward(graph.Flow) {
		if slices.ContainsFunc(node.Next, func(next *argo.Node) bool { return leadsToRestart[next.Index] }) {
			leadsToRestart[node.Index] = true
		}
	}
	entered := make([]bool, count)
	for _, node := range graph.Nodes {
		around := node.PartOf()
		exitHandler := around == nil && node.IsExitHook()
		if deleted[node.Index] || exitHandler || node.NextAttempt() != nil || around != nil && !entered[around.Index] {
			continue
		}
		// Argo walks through the step groups of an open steps template again, even those that have ended.
		entered[node.Index] = node.Phase.Open() || node.Role == argo.RoleStepGroup ||
			leadsToRestart[node.Index] || containsRestart[node.Index]
		resumed[node.Index] = node.Phase.Open() && !containsRestart[node.Index]
	}
	return resumed
}

// IfFailed reports whether the retry would restart this pod, were it Failed. An attempt goes by its Retry node.
func (r Restarts) IfFailed(pod *argo.Node) bool {
	if pod.Role == argo.RoleAttempt {
		pod = pod.Parent
	}
	return !r.followedBySuccess[pod.Index]
}

// ResumesFailure reports an open group that has failed, or has such a group in it, and with which the retry
// would go on as long as it is open.
func (r Restarts) ResumesFailure(group *argo.Node) bool { return r.resumesFailure[group.Index] }

// Unlinks reports an open group with which the retry would go on. Once it is closed, Argo could overlook a failure in
// it or after it, for want of a link.
func (r Restarts) Unlinks(group *argo.Node) bool { return r.unlinks[group.Index] }

// Misleading returns a node that the retry would keep, and over which it could end in a wrong success, or nil. It means
// something only in a Workflow that was retried before.
func (r Restarts) Misleading() *argo.Node { return r.misleading }

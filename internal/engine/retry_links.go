package engine

import (
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// unlinking marks, by Node.Index, the resumed groups that must stay open for a DAG to keep its links. Argo lists a
// group's last steps only when it closes the group itself, and an earlier retry may have deleted some of them.
// The state has the true phases, and deleted has what the next retry would delete.
func (s *State) unlinking(resumed, deleted []bool) []bool {
	unlinks, toLink, branches := s.flags(), s.toLink(deleted), s.branches()
	for _, node := range slices.Backward(s.graph.Nodes) {
		if !resumed[node.Index] || !node.Type.Group() {
			continue
		}
		inMember := slices.ContainsFunc(node.Members, func(member *argo.Node) bool { return unlinks[member.Index] })
		unlinks[node.Index] = inMember || toLink[node.Index] && !s.handsOnPhase(node, branches)
	}
	// Argo takes a group's last steps from its members, so those stay open with it.
	for _, node := range s.graph.Nodes {
		if around := node.PartOf(); around != nil && resumed[node.Index] && unlinks[around.Index] {
			unlinks[node.Index] = true
		}
	}
	return unlinks
}

// toLink marks, by Node.Index, the nodes from whose last steps Argo would link a task that it has yet to make.
func (s *State) toLink(deleted []bool) []bool {
	return s.followedBy(func(dag *argo.Node, dependent *argo.Task) bool {
		after := s.graph.Task(dag, dependent.Name)
		return after == nil || deleted[after.Index]
	})
}

package cli

import (
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

const (
	// maxAlike is how many healthy siblings with one phase and message are drawn. Of more, only the first is.
	maxAlike = 5
	// maxInside is how many nodes are drawn inside a step that succeeded.
	maxInside = 10
)

// folder marks, by Node.Index, the healthy nodes: those in which nothing has failed, and of which there is
// nothing to say.
type folder []bool

func newFolder(graph *argo.Graph, remarks map[string][]remark) folder {
	healthy := make(folder, len(graph.Nodes))
	for _, node := range slices.Backward(graph.Nodes) {
		healthy[node.Index] = !node.Phase.Bad() && !node.Repaired() && remarks[node.ID] == nil &&
			!slices.ContainsFunc(node.Members, func(member *argo.Node) bool {
				return !healthy[member.Index] || member.Phase.Open() && !node.Phase.Open()
			})
	}
	return healthy
}

// inside returns how many nodes in this one are left out.
func (f folder) inside(node *argo.Node) int {
	count := node.End - node.Index - 1
	if !f[node.Index] || node.Parent == nil || node.Phase.Open() || count <= maxInside {
		return 0
	}
	return count
}

// siblings gives a line to each node, but one line to many that are alike.
func (f folder) siblings(nodes []*argo.Node) []branch {
	type look struct {
		phase   argo.Phase
		message string
	}
	counts, seen := map[look]int{}, map[look]int{}
	for _, node := range nodes {
		if f[node.Index] {
			counts[look{node.Phase, node.Message}]++
		}
	}
	var lines []branch
	for _, node := range nodes {
		key := look{node.Phase, node.Message}
		if !f[node.Index] || counts[key] <= maxAlike {
			lines = append(lines, branch{node: node})
			continue
		}
		if seen[key]++; seen[key] == 1 {
			lines = append(lines, branch{node: node}, branch{node: node, alike: counts[key] - 1})
		}
	}
	return lines
}

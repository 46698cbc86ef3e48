package repair

import (
	"maps"
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// maxSumSteps limits groups times (nodes plus edges). Past it, groups keep the sums that they had.
const maxSumSteps = 20_000_000

// workflowID stands for the Workflow itself in Ledger.Progress.
const workflowID = ""

// updateSums recomputes, as Argo does, the sums that the changed nodes enter: the progress of whatever
// leads to changed work, and the resources of the groups that were closed.
func (c *Change) updateSums() {
	stale, edges := c.leadingToChangedProgress()
	var groups []*argo.Node
	for _, node := range c.graph.Nodes {
		if !node.Type.Work() && (stale[node.Index] || c.closes(node)) {
			groups = append(groups, node)
		}
	}
	c.Ledger.Progress = maps.Clone(c.Ledger.Progress)
	if slices.Contains(stale, true) {
		total := c.sumProgress(c.graph.Nodes).String()
		c.rememberProgress(workflowID, c.progress, total)
		c.progress = total
	}
	if len(groups)*(len(c.graph.Nodes)+edges) > maxSumSteps {
		return
	}
	entries := ByNode(c.Ledger)
	seenBy := make([]*argo.Node, len(c.graph.Nodes))
	for _, group := range groups {
		values, after := c.values(group), reachable(group, seenBy)
		if sum := c.sumProgress(after); stale[group.Index] && sum.Valid() {
			if entry, ok := entries[group.ID]; !ok || entry.Undone() {
				c.rememberProgress(group.ID, values.Progress, sum.String())
			}
			values.Progress = sum.String()
		}
		if c.closes(group) {
			values.ResourcesDuration = sumResources(after)
		}
		c.nodes[group] = values
	}
}

func (c *Change) closes(node *argo.Node) bool {
	return node.Phase.Open() && !argo.Phase(c.values(node).Phase).Open()
}

func (c *Change) leadingToChangedProgress() (stale []bool, edges int) {
	stale = make([]bool, len(c.graph.Nodes))
	for _, node := range slices.Backward(c.graph.Flow) {
		edges += len(node.Next)
		stale[node.Index] = node.Type.Work() && c.values(node).Progress != node.Progress ||
			slices.ContainsFunc(node.Next, func(next *argo.Node) bool { return stale[next.Index] })
	}
	return stale, edges
}

// rememberProgress keeps the first value only, which is Argo's own.
func (c *Change) rememberProgress(id, before, after string) {
	if _, known := c.Ledger.Progress[id]; known || before == after {
		return
	}
	if c.Ledger.Progress == nil {
		c.Ledger.Progress = map[string]string{}
	}
	c.Ledger.Progress[id] = before
}

// reachable follows `children`, so like Argo's sums it includes the steps after the group.
func reachable(from *argo.Node, seenBy []*argo.Node) []*argo.Node {
	nodes := []*argo.Node{from}
	for i := 0; i < len(nodes); i++ {
		for _, next := range nodes[i].Next {
			if seenBy[next.Index] != from {
				seenBy[next.Index] = from
				nodes = append(nodes, next)
			}
		}
	}
	return nodes[1:]
}

func (c *Change) sumProgress(nodes []*argo.Node) argo.Progress {
	var sum argo.Progress
	for _, node := range nodes {
		if node.Type.Work() {
			progress, _ := argo.ParseProgress(c.values(node).Progress)
			sum = sum.Add(progress)
		}
	}
	return sum
}

func sumResources(nodes []*argo.Node) map[string]int64 {
	sum := map[string]int64{}
	for _, node := range nodes {
		if node.Type == argo.TypePod {
			for resource, seconds := range node.ResourcesDuration {
				sum[resource] += seconds
			}
		}
	}
	if len(sum) == 0 {
		return nil
	}
	return sum
}

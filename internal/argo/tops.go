package argo

// OpenTops returns the open nodes that Argo's controller enters from the Workflow itself, and so waits for
// before it ends the Workflow: the entrypoint, the Workflow's hooks, and its exit handler.
func (g *Graph) OpenTops(workflow *Workflow) []*Node {
	var tops []*Node
	root := g.ByID[workflow.Name]
	for _, node := range g.Nodes {
		isTop := node.Parent == nil && node.Boundary == nil || node.Parent == root && node.RunsOutside()
		if isTop && node.Phase.Open() {
			tops = append(tops, node)
		}
	}
	return tops
}

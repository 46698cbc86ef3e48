package engine

import (
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

func (p *pass) enterDAG(group *argo.Node) {
	dag := p.definition.DAG(group)
	if dag == nil {
		p.advance(group)
		return
	}
	p.assess(group)
	visited, waitsFor := visitedTasks(p.graph, group, dag), map[*argo.Task]bool{}
	for _, task := range dag.Required {
		if !visited[task] {
			continue
		}
		node := p.graph.Task(group, task.Name)
		if node != nil && unfulfilled(node) && (Start{group, task.Step}).LacksOutput(p.graph) != nil {
			// Argo fills in a task's arguments each time that it comes to it, and so never gets into this one.
			p.Starts = append(p.Starts, Start{group, task.Step})
		} else if node != nil && !p.visit(node) {
			continue
		}
		if node == nil && !slices.ContainsFunc(task.Needs, func(need *argo.Task) bool { return waitsFor[need] }) {
			p.start(group, task.Step)
		}
		waitsFor[task] = true
	}
	if len(waitsFor) > 0 {
		return
	}
	unlinked := p.unlinked(group, dag)
	if !p.openAhead[group.Index] && len(unlinked) == 0 {
		p.advance(group)
		return
	}
	p.Stuck = append(p.Stuck, group)
	p.Unlinked = append(p.Unlinked, unlinked...)
}

// unlinked returns the tasks whose missing links keep Argo from reaching a target, and so from ending the DAG.
func (p *pass) unlinked(group *argo.Node, dag *argo.DAG) []*argo.Node {
	failFast := dag.FailFast == nil || *dag.FailFast
	var unlinked []*argo.Node
	lacksTarget := false
	for _, task := range dag.Required {
		node := p.graph.Task(group, task.Name)
		switch {
		case node == nil:
		case !p.assessed[node.Index]:
			lacksTarget = lacksTarget || task.IsTarget
			// Argo takes a task that follows a hook's Retry node for an attempt, and skips it.
			if !slices.ContainsFunc(node.Previous, func(before *argo.Node) bool { return !isRetriedHook(before) }) {
				unlinked = append(unlinked, node)
			}
		case failFast && task.IsTarget && (node.Phase.Bad() && !task.Excuses(node.Phase) || p.inherits[node.Index]):
			return nil // One failed target decides the DAG.
		}
	}
	if !lacksTarget {
		return nil
	}
	return unlinked
}

func isRetriedHook(node *argo.Node) bool {
	return node.Type == argo.TypeRetry && node.Role == argo.RoleHook
}

// assess notes the open nodes that keep a DAG open. Argo looks at all that follows it, even outside it.
func (p *pass) assess(dag *argo.Node) {
	for stack := []*argo.Node{dag}; len(stack) > 0; {
		node := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for _, next := range assessedAfter(node) {
			if !p.assessed[next.Index] {
				p.assessed[next.Index] = true
				p.inTheWay[next.Index] = p.inTheWay[next.Index] || unfulfilled(next)
				stack = append(stack, next)
			}
		}
	}
}

// assessedAfter follows `children` as Argo does to find a DAG's phase. It skips the children of a Retry node, but
// not what follows them. Hooks are not skipped, and neither are their attempts.
func assessedAfter(node *argo.Node) []*argo.Node {
	if node.Type != argo.TypeRetry {
		return node.Next
	}
	var after []*argo.Node
	for _, child := range node.Next {
		if child.Role == argo.RoleHook || child.Role == argo.RoleAttempt && node.Role == argo.RoleHook {
			after = append(after, child)
		} else {
			after = append(after, child.Next...)
		}
	}
	return after
}

// InheritsFailure marks, by Node.Index, the nodes that were left out and that a failure links to.
func InheritsFailure(graph *argo.Graph, phaseOf func(*argo.Node) argo.Phase) []bool {
	inherits := make([]bool, len(graph.Nodes))
	for _, node := range graph.Flow {
		inherits[node.Index] = node.Phase.LeftOut() && slices.ContainsFunc(node.Previous, func(before *argo.Node) bool {
			if before.Role == argo.RoleAttempt {
				before = before.Parent
			}
			return phaseOf(before).Bad() || inherits[before.Index]
		})
	}
	return inherits
}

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
	visited, waitsFor := p.visitedTasks(group, dag), map[*argo.Task]bool{}
	for _, task := range dag.Required {
		if !visited[task] {
			continue
		}
		node := p.graph.Task(group, task.Name)
		if node != nil && p.unfulfilled(node) && (Start{group, task.Step}).LacksOutput(p.graph) != nil {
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
	phase, _ := dagPhase(dag, func(task *argo.Task) argo.Phase {
		node := p.graph.Task(group, task.Name)
		if node == nil || !p.assessed[node.Index] {
			return ""
		}
		return p.branch[node.Index]
	})
	var unlinked []*argo.Node
	if phase == argo.Running {
		unlinked = p.unlinked(group, dag)
	}
	switch {
	case p.openAhead[group.Index] || len(unlinked) > 0:
		p.Stuck = append(p.Stuck, group)
		p.Unlinked = append(p.Unlinked, unlinked...)
	case phase == argo.Running:
		p.advance(group)
	default:
		p.close(group, phase)
	}
}

// unlinked returns the tasks at which the links from the DAG break off.
func (p *pass) unlinked(group *argo.Node, dag *argo.DAG) (unlinked []*argo.Node) {
	for _, task := range dag.Required {
		node := p.graph.Task(group, task.Name)
		// Argo takes a task that follows a hook's Retry node for an attempt, and skips it.
		if node != nil && !p.assessed[node.Index] && !slices.ContainsFunc(node.Previous, func(before *argo.Node) bool { return !isRetriedHook(before) }) {
			unlinked = append(unlinked, node)
		}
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
				p.inTheWay[next.Index] = p.inTheWay[next.Index] || p.unfulfilled(next)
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

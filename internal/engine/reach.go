package engine

import "github.com/wfmend/wfmend/internal/argo"

// Reach says which nodes Argo's controller can still come to. It starts each pass at the root, and goes
// only into open groups, into the last attempt of a Retry node, and from a DAG's targets back through
// the tasks that have not ended. Where a template is not known, every node in it counts as reachable.
type Reach []bool

// Stranded reports an open node that Argo will never come to, whatever else happens.
func (r Reach) Stranded(node *argo.Node) bool { return node.Phase.Open() && !r[node.Index] }

// Reach works from the outside in.
func (s *State) Reach() Reach {
	graph, definition := s.graph, s.definition
	reach := make(Reach, len(graph.Nodes))
	for _, node := range graph.Nodes {
		if node.Parent == nil {
			reach[node.Index] = true
		}
		if !reach[node.Index] {
			continue
		}
		// Argo may go through the steps of a step group again after it has ended.
		enters := s.open(node) || node.Role == argo.RoleStepGroup
		dag := definition.DAG(node)
		var tasks map[*argo.Task]bool
		if enters && node.Type == argo.TypeDAG && dag != nil {
			tasks = s.visitedTasks(node, dag)
		}
		for _, member := range node.Members {
			switch {
			case member.Role == argo.RoleHook:
				reach[member.Index] = true
			case !enters || member.NextAttempt() != nil || dropped(definition, member):
			case member.Role == argo.RoleStep && tasks != nil && dag.Task(member.Step) != nil:
				reach[member.Index] = tasks[dag.Task(member.Step)]
			default:
				reach[member.Index] = true
			}
		}
	}
	return reach
}

// visitedTasks goes back from the targets, and stops at each task that has ended.
func (s *State) visitedTasks(group *argo.Node, dag *argo.DAG) map[*argo.Task]bool {
	visited := map[*argo.Task]bool{}
	for i := len(dag.Required) - 1; i >= 0; i-- {
		task := dag.Required[i]
		node := s.graph.Task(group, task.Name)
		if task.IsTarget || node != nil && node.Daemoned {
			visited[task] = true
		}
		if visited[task] && (node == nil || s.open(node)) {
			for _, need := range task.Needs {
				visited[need] = true
			}
		}
	}
	return visited
}

// dropped reports an item that its loop no longer has, since `argo retry -p` shortened the list.
func dropped(definition *argo.Definition, item *argo.Node) bool {
	step := definition.Step(item)
	if item.Role != argo.RoleItem || step == nil {
		return false
	}
	count, known := definition.CurrentItems(step)
	return known && item.Number >= count
}

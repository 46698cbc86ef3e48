package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
)

// DueButOmitted finds the tasks that are Omitted although their `depends` now holds. Argo decides a task once, and
// a retry can keep that decision while it changes what it rested on. Replaced attempts do not count.
func DueButOmitted(graph *argo.Graph, definition *argo.Definition) (due []*argo.Node) {
	s := NewState(graph, definition)
	replaced := s.replaced()
	for _, node := range graph.Nodes {
		if !replaced[node.Index] && s.omittedRuns(node) == argo.Yes {
			due = append(due, node)
		}
	}
	return due
}

// omittedRuns says whether an Omitted task would run if Argo decided it now. It gives No for any other node.
func (s *State) omittedRuns(node *argo.Node) argo.Truth {
	if s.phase(node) != argo.Omitted || s.task(node) == nil {
		return argo.No
	}
	return s.runs(node)
}

// ranUndue reports a task that has begun although its `depends` no longer holds. That needs no times, which a later
// retry can have deleted.
func (s *State) ranUndue(node *argo.Node) bool {
	return s.task(node) != nil && s.phase(node) != argo.Omitted && s.runs(node) == argo.No
}

// runs evaluates a task's `depends` with the phases as they now are.
func (s *State) runs(node *argo.Node) argo.Truth {
	dag, task := s.definition.DAG(node.Parent), s.task(node)
	decision := dag.Decide(task, func(name string) argo.Phase {
		need := s.graph.Task(node.Parent, name)
		if need == nil || s.open(need) || need.WasDaemon() && !s.phase(need).Bad() {
			return ""
		}
		return s.phase(need)
	})
	for _, need := range task.Needs {
		if !task.AsksForItemsOf(need) {
			continue
		}
		if items, known := s.itemPhases(s.graph.Task(node.Parent, need.Name)); known {
			decision.KnowItems(need.Name, items)
		}
	}
	return decision.Runs()
}

// itemPhases knows the phases of a task's items once it has ended, if they are all there and have ended too.
func (s *State) itemPhases(task *argo.Node) (phases []argo.Phase, known bool) {
	if task == nil || s.open(task) {
		return nil, false
	}
	if task.Type != argo.TypeTaskGroup {
		return nil, true
	}
	items := task.MembersIn(argo.RoleItem)
	if s.mayLackWork(task) || slices.ContainsFunc(items, s.open) || slices.ContainsFunc(items, s.definition.IsDaemon) {
		return nil, false
	}
	for _, item := range items {
		phases = append(phases, s.phase(item))
	}
	return phases, true
}

// DeadEnds has the failed tasks of Succeeded DAGs after which every task was omitted.
type DeadEnds map[*argo.Node]bool

// FindDeadEnds works back from each DAG's targets.
func FindDeadEnds(graph *argo.Graph, definition *argo.Definition) DeadEnds {
	deadEnds := DeadEnds{}
	for _, group := range graph.Nodes {
		dag := definition.DAG(group)
		if group.Type != argo.TypeDAG || group.Phase != argo.Succeeded || dag == nil {
			continue
		}
		// nothingAfter has the tasks whose dependents were all omitted, and theirs in turn.
		nothingAfter := map[*argo.Task]bool{}
		for _, task := range slices.Backward(dag.Required) {
			nothingAfter[task] = !slices.ContainsFunc(task.Dependents, func(dependent *argo.Task) bool {
				node := graph.Task(group, dependent.Name)
				return node == nil || node.Phase != argo.Omitted || !nothingAfter[dependent]
			})
			node := graph.Task(group, task.Name)
			if node != nil && node.Phase.Bad() && len(task.Dependents) > 0 && nothingAfter[task] {
				deadEnds[node] = true
			}
		}
	}
	return deadEnds
}

// KeptPastFailures finds the tasks of Succeeded DAGs that have failed since a retry, and would have failed their DAG
// had that retry not kept the tasks that need them.
func KeptPastFailures(graph *argo.Graph, definition *argo.Definition, retriedAt time.Time) (failed []*argo.Node) {
	s := NewState(graph, definition)
	replaced, undue := s.replaced(), map[*argo.Node]argo.Phase{}
	var dags []*argo.Node
	for _, group := range graph.Nodes {
		if group.Type == argo.TypeDAG && group.Phase == argo.Succeeded && !replaced[group.Index] {
			before := len(undue)
			s.omitUndue(group, retriedAt, undue)
			if len(undue) > before {
				dags = append(dags, group)
			}
		}
	}
	failures := s.With(undue).Failures()
	for _, group := range dags {
		if cause := failures[group.Index].Cause; cause != nil && !cause.WasDaemon() && !cause.StartedAt.Before(retriedAt) {
			failed = append(failed, cause)
		}
	}
	return failed
}

// omitUndue notes as Omitted the tasks that succeeded before the retry, and that Argo would not run now.
func (s *State) omitUndue(group *argo.Node, retriedAt time.Time, undue map[*argo.Node]argo.Phase) {
	dag := s.definition.DAG(group)
	if dag == nil {
		return
	}
	phaseOf := func(name string) argo.Phase {
		if need := s.graph.Task(group, name); need != nil && !need.WasDaemon() && !s.open(need) {
			return cmp.Or(undue[need], need.Phase)
		}
		return ""
	}
	for _, task := range dag.Required {
		node := s.graph.Task(group, task.Name)
		if node != nil && node.Phase == argo.Succeeded && node.StartedAt.Before(retriedAt) && dag.Decide(task, phaseOf).Runs() == argo.No {
			undue[node] = argo.Omitted
		}
	}
}

package retry

import "github.com/wfmend/wfmend/internal/argo"

// spread adds to a DAG's selection all that follows it, and the daemons and outputs that it needs.
type spread struct {
	*planner
	group  *argo.Node
	dag    *argo.DAG
	chosen *selection
	// runs has the tasks that Argo comes to again, and needed those that they depend on, however far back.
	runs, needed map[*argo.Task]bool
	queue        []*argo.Task
}

func (s *spread) fromChosen() {
	for _, choice := range s.chosen.picks {
		s.add(s.dag.Task(choice.node.Step))
	}
	for _, name := range s.chosen.missing {
		s.add(s.dag.Task(name))
	}
	if len(s.queue) == 0 {
		return
	}
	// Any task may use a daemon that none depends on, through a Service.
	for _, task := range s.dag.Required {
		if len(task.Dependents) == 0 {
			s.restartIfDaemon(task)
		}
	}
	for len(s.queue) > 0 {
		task := s.queue[0]
		s.queue = s.queue[1:]
		s.restartDependents(task)
		s.resumeSources(task)
		s.restartDaemonsBefore(task)
	}
}

// resumeInherited adds the failures that would fail the DAG again although their own templates passed over them,
// and reports whether there are any. A target that stays left out inherits from whatever Argo linked it to, and
// that can be an excused step deep inside a task, or a hook.
func (s *spread) resumeInherited() (found bool) {
	var stack []*argo.Node
	for _, task := range s.dag.Required {
		node := s.Graph.Task(s.group, task.Name)
		if task.IsTarget && !s.runs[task] && !task.MayFail() && node != nil && node.Phase.LeftOut() {
			stack = append(stack, node)
		}
	}
	seen := map[*argo.Node]bool{}
	for len(stack) > 0 {
		node := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for _, before := range node.Previous {
			before = stepAround(before)
			if seen[before] || before == s.group || !s.group.Contains(before) {
				continue
			}
			seen[before] = true
			if before.Phase.LeftOut() {
				stack = append(stack, before)
			} else if s.phase(before).Bad() {
				s.force(before)
				found = true
			}
		}
	}
	return found
}

// force has Argo come to a node again, through all the groups between it and the DAG.
func (s *spread) force(node *argo.Node) {
	for ; node.Parent != s.group; node = node.Parent {
		s.forced[node.Index] = true
	}
	if s.dag.Task(node.Step) != nil {
		s.chosen.resume(node, s.ownReason(node))
	}
}

func (s *spread) add(task *argo.Task) {
	if !s.runs[task] {
		s.runs[task] = true
		s.queue = append(s.queue, task)
	}
}

func (s *spread) restartDependents(task *argo.Task) {
	for _, dependent := range task.Dependents {
		if node := s.Graph.Task(s.group, dependent.Name); node != nil {
			s.chosen.restart(node, Reason{Cause: Follows, Step: task.Name})
			s.add(dependent)
		}
	}
}

func (s *spread) resumeSources(task *argo.Task) {
	if node := s.Graph.Task(s.group, task.Name); node != nil && node.Type != argo.TypeSkipped {
		return // Argo has filled in its arguments before.
	}
	for _, reference := range task.References() {
		source, node := s.dag.Task(reference.Step), s.Graph.Task(s.group, reference.Step)
		if source != nil && s.lacksOutput(node, reference) {
			s.chosen.resume(node, Reason{Cause: MissingOutput, Step: task.Name})
			s.add(source)
		}
	}
}

func (s *spread) restartDaemonsBefore(task *argo.Task) {
	for stack := []*argo.Task{task}; len(stack) > 0; {
		last := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for _, need := range last.Needs {
			if !s.needed[need] {
				s.needed[need] = true
				s.restartIfDaemon(need)
				stack = append(stack, need)
			}
		}
	}
}

func (s *spread) restartIfDaemon(task *argo.Task) {
	if node := s.Graph.Task(s.group, task.Name); node != nil && s.isDaemon(node) {
		s.chosen.restart(node, Reason{Cause: Daemon})
		s.add(task)
	}
}

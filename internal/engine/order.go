package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
)

// hasItsNeeds holds unless a retry has kept a task and deleted one that it needs. Argo makes such a task an Error as it
// comes to it, whatever the task had come to.
func (d inspection) hasItsNeeds(node *argo.Node) string {
	if task := d.task(node); task != nil {
		for _, need := range task.Needs {
			if d.graph.Task(node.Parent, need.Name) == nil {
				return fmt.Sprintf("the task %q has been decided although %q, which it needs, has no node", node.Label(), need.Name)
			}
		}
	}
	return ""
}

// cameInOrder holds for a node that Argo made after all that it follows had ended.
func (d inspection) cameInOrder(node *argo.Node) string {
	if node.IsExitHook() && d.unfulfilled(node) && d.unfulfilled(node.Parent) {
		return fmt.Sprintf("%q has begun although %q has not ended", node.Label(), node.Parent.Label())
	}
	if node.Role == argo.RoleStepGroup && node.Number > 0 {
		before := d.graph.Member(node.Parent, argo.RoleStepGroup, node.Number-1)
		if before == nil || d.phase(before) != argo.Succeeded {
			return fmt.Sprintf("%s has begun although the steps before it have not succeeded", node.Label())
		}
	}
	if task := d.task(node); task != nil {
		for _, need := range task.Needs {
			if before := d.graph.Task(node.Parent, need.Name); before != nil && d.unfulfilled(before) {
				return fmt.Sprintf("the task %q has been decided although %q, which it needs, has not ended", node.Label(), need.Name)
			}
		}
	}
	return ""
}

// isCurrent holds for a node before which nothing has run again, or changed its phase, since Argo decided it.
func (d inspection) isCurrent(node *argo.Node) string {
	if d.stale[node.Index] {
		return fmt.Sprintf("%q was decided before the work that it follows had ended for good", node.Label())
	}
	return ""
}

// hidesNoOldDecision is isCurrent for a condition whose time a retry has overwritten, and that Outdated cannot date.
func (d inspection) hidesNoOldDecision(node *argo.Node) string {
	if step := d.definition.Step(node); step != nil && step.When != "" && node.Type.Group() && d.mayBeArgosRetry {
		return d.isCurrent(node)
	}
	return ""
}

// stale marks, by Node.Index, the steps that Argo ran or left out before something that they follow began. A retry
// kept them while it ran that again. Too much can pass from one step to the next to tell whether that matters. Even a
// task that would be omitted again keeps its links from the old last steps, and inherits their failures.
func (s *State) stale(past Past, lacksWork []bool) []bool {
	started := s.lastStarts(past, func(*argo.Node) bool { return true })
	return s.decidedBefore(started, func(node *argo.Node) time.Time { return s.earliestDecision(node, past, lacksWork[node.Index]) })
}

// earliestDecision is the earliest time at which Argo can have decided to run a node. Each retry gives the groups that
// it keeps a new start, so they may date from the first run. If that was not seen, only the steps in a group can date it,
// and only if the retry deleted none, and wfmend can evaluate the group's own condition again.
func (s *State) earliestDecision(node *argo.Node, past Past, lacksWork bool) time.Time {
	step := s.definition.Step(node)
	if !node.Type.Group() || step == nil || node.StartedAt.After(past.ReopenedBy) || node.StartedAt.Before(past.FirstRunEnd) {
		return node.StartedAt
	}
	isDue := step.When == "" && (s.task(node) == nil || s.runs(node) == argo.Yes)
	if past.FirstRunEnd.IsZero() && isDue && !lacksWork {
		return node.StartedAt
	}
	return past.FirstRunEnd
}

// decidedBefore takes, by Node.Index, when the last thing in each node began.
func (s *State) decidedBefore(started []time.Time, decidedAt func(*argo.Node) time.Time) []bool {
	// follows has the last start of the work that comes before each node.
	follows := make([]time.Time, len(s.graph.Nodes))
	stale := s.flags()
	for _, node := range s.graph.Nodes {
		if node.IsExitHook() {
			follows[node.Index] = argo.Latest(follows[node.Index], started[node.Parent.Index])
		}
		early := (node.IsLeaf() || isDecided(node)) && !node.StartedAt.IsZero() && decidedAt(node).Before(follows[node.Index])
		stale[node.Index] = stale[node.Index] || early
		s.markEarlyReaders(node, stale)
		for _, member := range node.Members {
			follows[member.Index] = follows[node.Index]
		}
		s.eachInOrder(node, func(before, after *argo.Node) {
			latest := argo.Latest(follows[before.Index], started[before.Index])
			follows[after.Index] = argo.Latest(follows[after.Index], latest)
		})
	}
	return stale
}

// isDecided reports a node for which Argo has evaluated a condition, as it does only when it makes the node.
func isDecided(node *argo.Node) bool {
	return node.Role == argo.RoleStep || node.Role == argo.RoleItem || node.Role == argo.RoleHook
}

// Outdated returns the steps that a retry has kept, and that an undamaged run would have decided later or otherwise.
// It leaves out hooks, containers, attempts that do not count, and tasks that would surely be omitted again.
func (s *State) Outdated() (outdated []*argo.Node) {
	// A daemon's phase changes after the steps that follow it are decided, and its next attempt may begin then too.
	daemons := map[*argo.Node]argo.Phase{}
	for _, node := range s.graph.Nodes {
		if s.definition.IsDaemon(node) {
			daemons[node] = argo.Running
		}
	}
	asDecided := s.With(daemons)
	started := s.lastStarts(Past{}, func(node *argo.Node) bool { return !s.definition.IsDaemon(node) })
	stale := asDecided.decidedBefore(started, func(node *argo.Node) time.Time {
		if s.phase(node) == argo.Omitted && asDecided.omittedRuns(node) == argo.No {
			return endOfTime
		}
		return node.StartedAt
	})
	ignored := s.rightlyReplaced()
	for _, node := range s.graph.Nodes {
		inIgnored := node.Parent != nil && ignored[node.Parent.Index]
		ignored[node.Index] = ignored[node.Index] || inIgnored || node.Role == argo.RoleHook || s.byMistake(node)
		if !ignored[node.Index] && node.Type != argo.TypeContainer && (stale[node.Index] || asDecided.ranUndue(node)) {
			outdated = append(outdated, node)
		}
	}
	return outdated
}

// lastStarts gives, by Node.Index, when the last thing that counts began in each node, or a group got its phase. An
// attempt made by mistake changes no outcome. Nor does a hook change that of its step, but it can fail the template.
func (s *State) lastStarts(past Past, counts func(*argo.Node) bool) []time.Time {
	started := make([]time.Time, len(s.graph.Nodes))
	for _, node := range slices.Backward(s.graph.Nodes) {
		started[node.Index] = argo.Latest(started[node.Index], past.Starts[node])
		if node.Role != argo.RoleStepGroup && !s.definition.IsDaemon(node) {
			started[node.Index] = argo.Latest(started[node.Index], past.PhaseSince[node])
		}
		if node.IsLeaf() && counts(node) {
			started[node.Index] = stillAtWork(node)
		}
		if node.Parent != nil && node.Parent.Type.Group() && node.Role != argo.RoleHook && !s.byMistake(node) {
			started[node.Parent.Index] = argo.Latest(started[node.Parent.Index], started[node.Index])
		}
		if node.Role == argo.RoleHook && node.Boundary != nil {
			// A template can end in the second in which such a hook begins.
			started[node.Boundary.Index] = argo.Latest(started[node.Boundary.Index], started[node.Index].Truncate(time.Second))
		}
	}
	return started
}

// stillAtWork is a time by Argo's clock at which a leaf had not ended. Times are in whole seconds, and a pod that has
// run cannot have been seen to end in the second in which Argo made it.
func stillAtWork(leaf *argo.Node) time.Time {
	if _, hasRun := leaf.Outputs.ExitCode.Value(); hasRun && leaf.Type == argo.TypePod && !leaf.StartedAt.IsZero() {
		return leaf.StartedAt.Add(time.Second - 1)
	}
	return leaf.StartedAt
}

// eachInOrder visits each member of a group with one that it directly follows, earlier members first.
func (s *State) eachInOrder(group *argo.Node, visit func(before, after *argo.Node)) {
	for number := 1; group.Type == argo.TypeSteps; number++ {
		before, after := s.graph.Member(group, argo.RoleStepGroup, number-1), s.graph.Member(group, argo.RoleStepGroup, number)
		if before == nil || after == nil {
			return
		}
		visit(before, after)
	}
	dag := s.definition.DAG(group)
	if group.Type != argo.TypeDAG || dag == nil {
		return
	}
	for _, task := range dag.Required {
		for _, need := range task.Needs {
			if before, after := s.graph.Task(group, need.Name), s.graph.Task(group, task.Name); before != nil && after != nil {
				visit(before, after)
			}
		}
	}
}

// WentOnAfter marks, by Node.Index, the nodes after which a pod began before this time and succeeded. Argo starts no
// such pod once a run has been stopped.
func (s *State) WentOnAfter(until time.Time) []bool {
	hasSuccess := s.flags()
	for _, node := range slices.Backward(s.graph.Nodes) {
		if node.Type == argo.TypePod && node.Phase == argo.Succeeded && node.StartedAt.Before(until) {
			hasSuccess[node.Index] = true
		}
		if node.Parent != nil && node.Role != argo.RoleHook && hasSuccess[node.Index] {
			hasSuccess[node.Parent.Index] = true
		}
	}
	wentOn := s.flags()
	for _, node := range s.graph.Nodes {
		for _, member := range node.Members {
			wentOn[member.Index] = wentOn[node.Index]
		}
		var pairs [][2]*argo.Node
		s.eachInOrder(node, func(before, after *argo.Node) { pairs = append(pairs, [2]*argo.Node{before, after}) })
		for _, pair := range slices.Backward(pairs) {
			before, after := pair[0].Index, pair[1].Index
			wentOn[before] = wentOn[before] || wentOn[after] || hasSuccess[after]
		}
	}
	return wentOn
}

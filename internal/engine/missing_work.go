package engine

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// mayLackWork reports a group that lacks a step, a task, an item or an attempt. A loop whose length cannot be
// found counts if a retry may have changed it.
func (s *State) mayLackWork(group *argo.Node) bool {
	switch group.Type {
	case argo.TypeDAG:
		return s.FirstMissing(group) != ""
	case argo.TypeSteps:
		template := s.definition.Template(group)
		return template != nil && len(group.MembersIn(argo.RoleStepGroup)) < len(template.Steps)
	case argo.TypeTaskGroup:
		step := s.definition.Step(group)
		return step != nil && s.mayLackItems(group, step, "")
	case argo.TypeStepGroup:
		steps, _ := s.definition.Steps(group)
		return s.FirstMissing(group) != "" || slices.ContainsFunc(steps, func(step argo.Step) bool {
			return step.Loops() && s.mayLackItems(group, &step, step.Name)
		})
	case argo.TypeRetry:
		succeeded := slices.ContainsFunc(group.MembersIn(argo.RoleAttempt), func(attempt *argo.Node) bool { return !s.phase(attempt).Bad() })
		return group.LastAttempt() == nil || s.phase(group) == argo.Succeeded && !succeeded
	default:
		return false
	}
}

// mayLackItems takes the name that the items have in Node.Step, which in a loop of a DAG is empty.
func (s *State) mayLackItems(group *argo.Node, step *argo.Step, name string) bool {
	items, anyRan := 0, false
	for _, member := range group.Members {
		if member.Role == argo.RoleStep && member.Step == name {
			return false // Argo skipped the loop as a whole.
		}
		if member.Role == argo.RoleItem && member.Step == name {
			items++
			anyRan = anyRan || !member.Phase.LeftOut() || member.Copied()
		}
	}
	if count, known := s.loopLength(group, step); known {
		return items < count
	}
	// Where no place is free, Argo makes only the items that it skips, and then takes those for the whole loop.
	around := s.definition.Template(group.Boundary)
	isLimited := s.definition.Parallelism != nil || around != nil && around.Parallelism != nil
	mayHaveHadNoPlace := isLimited && items > 0 && !anyRan
	if group.Phase.Open() || s.wasReset(group) || mayHaveHadNoPlace {
		return true
	}
	if !group.StartedAt.Before(s.runStart) {
		return false
	}
	// Before 3.7, a retry can delete an item and leave its group closed.
	return step.MayFail() || group.Phase.Bad() || !hasEachInput(group, step, items)
}

// hasEachInput reports a loop over an input with all the items that it began with. That need not be its length today,
// since a node keeps its inputs when a retry changes the parameters.
func hasEachInput(group *argo.Node, step *argo.Step, items int) bool {
	if group.Boundary == nil {
		return false
	}
	count, known := step.ItemsFrom(group.Boundary.Inputs)
	return known && items == count
}

// loopLength also follows a withParam to the output of another step.
func (s *State) loopLength(group *argo.Node, step *argo.Step) (count int, known bool) {
	reference, follows := step.LoopSource()
	if !follows {
		return s.definition.CurrentItems(step)
	}
	source := sourceOf(s.graph, group, reference.Step)
	if source == nil {
		return 0, false
	}
	if last := source.LastAttempt(); last != nil {
		source = last
	}
	return source.Outputs.Items(reference)
}

// lacksWorkWithin marks, by Node.Index, the groups that may lack work, and those around them.
func (s *State) lacksWorkWithin() []bool {
	lacks := s.flags()
	for _, node := range slices.Backward(s.graph.Nodes) {
		lacks[node.Index] = lacks[node.Index] || s.mayLackWork(node)
		if node.Parent != nil && lacks[node.Index] {
			lacks[node.Parent.Index] = true
		}
	}
	return lacks
}

// lacksOnlyItsFailure holds for a failed group from which no success can be missing. A user can have a retry delete a
// success so that it runs again, and Argo would go past the group without that.
func (d inspection) lacksOnlyItsFailure(group *argo.Node) string {
	if !d.phase(group).Bad() || d.uncounted[group.Index] || !d.mayLackWork(group) {
		return ""
	}
	failedInside := d.failures[group.Index].Cause != group
	// A DAG can inherit even an excused failure, or fail over its outputs, and the missing step may then have succeeded.
	hasOtherCause := d.phase(group) == argo.Error && d.mayErr(group) ||
		slices.ContainsFunc(group.Members, func(member *argo.Node) bool { return d.hasFailure[member.Index] })
	if failedInside && group.Type == argo.TypeSteps || !hasOtherCause && d.lacksOneLeaf(group) {
		return ""
	}
	return fmt.Sprintf("the retry may have deleted a success in %q, which Argo would not run again", group.Label())
}

// failedInFirstRun holds unless a group's failure has been deleted, and may date from after a retry. The damage of that
// retry may have caused it, and nothing is left to check.
func (d inspection) failedInFirstRun(group *argo.Node) string {
	failureIsGone := d.failures[group.Index].Cause == group && d.mayLackWork(group)
	if failureIsGone && !d.uncounted[group.Index] && d.mayBeKept(group) && !d.past.EndedInFirstRun[group] {
		return fmt.Sprintf("%q may have failed only over the damage of an earlier retry", group.Label())
	}
	return ""
}

// lacksOneLeaf reports a group that has all its work but for one step, which has no steps or items of its own.
func (s *State) lacksOneLeaf(group *argo.Node) bool {
	var missing []*argo.Step
	switch group.Type {
	case argo.TypeRetry:
		template := s.definition.Template(group)
		return template != nil && !template.HasSteps()
	case argo.TypeDAG:
		for _, task := range s.definition.DAG(group).Required {
			if s.graph.Task(group, task.Name) == nil {
				missing = append(missing, task.Step)
			}
		}
	case argo.TypeStepGroup:
		steps, _ := s.definition.Steps(group)
		if slices.ContainsFunc(steps, func(step argo.Step) bool { return step.Loops() && s.mayLackItems(group, &step, step.Name) }) {
			return false
		}
		missing = s.lacking(group, steps)
	}
	return len(missing) == 1 && !missing[0].Loops() && s.definition.AlwaysWorks(missing[0])
}

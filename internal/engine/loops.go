package engine

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// isWhole holds for a closed loop of a DAG that has all its items, and ended after them. Argo goes by the items that it
// finds, for the loop's phase, for its outputs and for a `depends`, and a retry can delete or reopen one under a closed loop.
func (d inspection) isWhole(loop *argo.Node) string {
	if loop.Type != argo.TypeTaskGroup || d.unfulfilled(loop) {
		return ""
	}
	if !loop.ClosedByArgo() && !d.isAskedForItems(loop) {
		return "" // It gets back the phase that Argo had given it over all its items.
	}
	if d.mayLackWork(loop) {
		return fmt.Sprintf("the loop %q may lack an item that the retry deleted", loop.Label())
	}
	for _, item := range loop.MembersIn(argo.RoleItem) {
		if d.unfulfilled(item) || loop.ClosedByArgo() && d.outlasted(item, loop) {
			return fmt.Sprintf("Argo closed %q before %q had ended", loop.Label(), item.Label())
		}
	}
	return ""
}

// isAskedForItems reports a loop for which another task's `depends` has AnySucceeded or AllFailed.
func (s *State) isAskedForItems(loop *argo.Node) bool {
	task := s.task(loop)
	return task != nil && slices.ContainsFunc(task.Dependents, func(dependent *argo.Task) bool { return dependent.AsksForItemsOf(task) })
}

// outlasted reports an item that was at work after Argo had closed its loop.
func (s *State) outlasted(item, loop *argo.Node) bool {
	started := s.firstStarts()[item.Index]
	// Argo makes a deleted item again in the pass in which it has closed the loop, and so in the same second.
	if s.wasReset(loop) && !item.Phase.LeftOut() && started.Equal(loop.FinishedAt) {
		return true
	}
	// A pod's end is by its machine's clock, so only a group's can be compared.
	if item.IsLeaf() {
		return stillAtWork(item).After(loop.FinishedAt)
	}
	return argo.Latest(started, item.FinishedAt).After(loop.FinishedAt)
}

package engine

import (
	"fmt"

	"github.com/wfmend/wfmend/internal/argo"
)

// A limit counts what a retry and a hang have changed: the time, or the failed nodes.

// tripped finds, for each template with failFast, a failure that counts for it. That may be a replaced attempt or a hook.
func (s *State) tripped() map[*argo.Node]*argo.Node {
	tripped := map[*argo.Node]*argo.Node{}
	for _, node := range s.graph.Nodes {
		if s.tripsFailFast(node) && !s.definition.IsDaemon(node) {
			tripped[node.Boundary] = node
		}
	}
	return tripped
}

// failedFast holds unless a template has succeeded because a retry hid a failure from its failFast.
func (d inspection) failedFast(node *argo.Node) string {
	if failed := d.tripped[node]; failed != nil && d.phase(node) == argo.Succeeded && d.wasReset(node) {
		return fmt.Sprintf("failFast would have failed %q over %q", node.Label(), failed.Label())
	}
	return ""
}

// hasTime holds unless the time that the hang took could make Argo give up attempts.
func (d inspection) hasTime(node *argo.Node) string {
	if d.unfulfilled(node) && d.definition.LimitsRetryTime(node) {
		return fmt.Sprintf("the hang has used up time for the attempts of %q", node.Label())
	}
	return ""
}

// endsAlone holds unless an error over a step's outputs could end its step group. Argo then abandons the other steps at
// once, so what they get done depends on timing, which the hang has changed.
func (d inspection) endsAlone(node *argo.Node) string {
	group := node.Call().Parent
	if group == nil || group.Type != argo.TypeStepGroup || !d.unfulfilled(node) || !d.mayErr(node) {
		return ""
	}
	if len(group.Members) > 1 || d.mayLackWork(group) {
		return fmt.Sprintf("an output of %q without a value would cut the steps beside it short", node.Label())
	}
	return ""
}

package engine

import (
	"fmt"

	"github.com/wfmend/wfmend/internal/argo"
)

// A limit counts what a retry and a hang have changed: the time, or the failed nodes.

const deadlineUsedUp = "the hang has used up time before the deadline, which could cut the remaining work short"

// exitHandlerMayLackTime reports a deadline that could cut the exit handler short, however the Workflow ends.
func (s *State) exitHandlerMayLackTime() bool {
	return s.definition.Deadline != nil && s.definition.HasExitHandler
}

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

// hasTime holds unless the time that the hang took could make Argo give up work. Argo can succeed without such work
// in too many ways to list, so time may count only if nothing is left for it to decide.
func (d inspection) hasTime(node *argo.Node) string {
	switch {
	case d.unfulfilled(node) && d.definition.LimitsRetryTime(node):
		return fmt.Sprintf("the hang has used up time for the attempts of %q", node.Label())
	case node.Parent == nil && d.ahead[node.Index] && d.definition.Deadline != nil:
		return deadlineUsedUp
	}
	return ""
}

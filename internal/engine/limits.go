package engine

import (
	"fmt"

	"github.com/wfmend/wfmend/internal/argo"
)

// A limit counts what a retry and a hang have changed: the time, the open nodes, or the failed ones.

const deadlineUsedUp = "the hang has used up time before the deadline, which could cut the remaining work short"

// limitInPlay says how a limit may have decided a phase wrongly, or may yet decide what runs however the Workflow
// ends. It gives "" if none can. Unlike the properties of Damage, it also counts the replaced attempts.
func (s *State) limitInPlay() string {
	for _, node := range s.graph.Nodes {
		// An open group takes a place, and Argo can take its own limit for an error.
		if around := s.definition.Template(node.Boundary); node.Phase == argo.Error && around != nil && around.Parallelism != nil {
			return fmt.Sprintf("%q may be an Error only because an open group took its place under `parallelism`", node.Label())
		}
	}
	if s.definition.Deadline != nil && s.definition.HasExitHandler {
		return deadlineUsedUp
	}
	return ""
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

package rules

import (
	"slices"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
)

// span is when a node really ran.
type span struct{ start, finish time.Time }

// rebuildSpans estimates the times of open nodes from the nodes around them. It never uses the clock.
func (q *inquiry) rebuildSpans() {
	q.spans = make([]span, len(q.Graph.Nodes))
	for _, node := range q.Graph.Nodes {
		q.spans[node.Index] = span{node.StartedAt, node.FinishedAt}
		if !node.Phase.Open() {
			continue
		}
		start := q.trueStart(node)
		q.spans[node.Index] = span{start, argo.Latest(start, q.ownFinish(node))}
	}
	for _, node := range slices.Backward(q.Graph.Nodes) {
		if parent := node.Parent; parent != nil && parent.Phase.Open() && node.Role != argo.RoleHook {
			q.spans[parent.Index].finish = argo.Latest(q.spans[parent.Index].finish, q.spans[node.Index].finish)
		}
	}
}

func (q *inquiry) trueStart(node *argo.Node) time.Time {
	if !q.reopened(node) || q.ranBefore(node, node.StartedAt) {
		return earliest(node.StartedAt, q.history[node.Index].firstStart)
	}
	// Nothing in it survived, so it began when what came before it had ended.
	var start time.Time
	for _, before := range q.cameBefore(node) {
		if closedByArgo(before) && before.FinishedAt.Before(node.StartedAt) {
			start = argo.Latest(start, before.FinishedAt)
		}
	}
	if node.Parent != nil {
		start = argo.Latest(start, q.spans[node.Parent.Index].start)
	}
	return earliest(earliest(start, q.history[node.Index].replacedAt), node.StartedAt)
}

func (q *inquiry) cameBefore(node *argo.Node) []*argo.Node {
	before := slices.DeleteFunc(slices.Clone(node.Previous), func(n *argo.Node) bool { return n == node.Parent })
	if node.Role == argo.RoleStepGroup || node.Role == argo.RoleAttempt {
		if previous := q.Graph.Member(node.Parent, node.Role, node.Number-1); previous != nil {
			before = append(before, previous)
		}
	}
	return before
}

// ownFinish is the node's end as far as its members do not tell it.
func (q *inquiry) ownFinish(node *argo.Node) time.Time {
	if node.Type == argo.TypeContainer {
		container, _ := q.podOf[node.Parent].Container(node.Step)
		return container.FinishedAt
	}
	var finish time.Time
	if pod := q.podOf[node]; pod != nil {
		for _, container := range pod.Ended {
			finish = argo.Latest(finish, container.FinishedAt)
		}
	}
	// The member that failed last is gone; the next attempt followed it.
	if q.reopened(node) && q.outcomes[node.Index].phase.Bad() {
		return q.history[node.Index].replacedAt
	}
	return finish
}

package outcomes

import (
	"slices"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts/history"
)

// Span is when a node really ran.
type Span struct{ Start, Finish time.Time }

// Spans has every node's span, by Node.Index.
type Spans []Span

type estimator struct {
	graph    *argo.Graph
	lineage  *history.Lineage
	pods     argo.NodePods
	outcomes Outcomes
	spans    Spans
}

// EstimateSpans gives an open node the times that it was seen with, or else estimates them from the nodes
// around it. It never uses the clock.
func EstimateSpans(graph *argo.Graph, lineage *history.Lineage, pods argo.NodePods, witnessed history.Witnessed, outcomes Outcomes) Spans {
	e := estimator{graph, lineage, pods, outcomes, make(Spans, len(graph.Nodes))}
	for _, node := range e.graph.Nodes {
		e.spans[node.Index] = Span{node.StartedAt, node.FinishedAt}
		if !node.Phase.Open() {
			continue
		}
		if outcomes[node.Index].Witnessed {
			e.spans[node.Index] = Span{witnessed[node].StartedAt, witnessed[node].FinishedAt}
			continue
		}
		start := e.trueStart(node)
		e.spans[node.Index] = Span{start, argo.Latest(start, e.ownFinish(node))}
	}
	for _, node := range slices.Backward(e.graph.Nodes) {
		parent := node.Parent
		if parent != nil && parent.Phase.Open() && !outcomes[parent.Index].Witnessed && node.Role != argo.RoleHook {
			e.spans[parent.Index].Finish = argo.Latest(e.spans[parent.Index].Finish, e.spans[node.Index].Finish)
		}
	}
	return e.spans
}

func (e estimator) trueStart(node *argo.Node) time.Time {
	if !e.lineage.Reopened(node) || e.lineage.RanBefore(node, node.StartedAt) {
		return argo.Earliest(node.StartedAt, e.lineage.FirstStart(node))
	}
	// Nothing in it survived, so it began when what came before it had ended.
	var start time.Time
	for _, before := range e.cameBefore(node) {
		if before.ClosedByArgo() && before.FinishedAt.Before(node.StartedAt) {
			start = argo.Latest(start, before.FinishedAt)
		}
	}
	if node.Parent != nil {
		start = argo.Latest(start, e.spans[node.Parent.Index].Start)
	}
	return argo.Earliest(argo.Earliest(start, e.lineage.ReplacedAt(node)), node.StartedAt)
}

func (e estimator) cameBefore(node *argo.Node) []*argo.Node {
	before := slices.DeleteFunc(slices.Clone(node.Previous), func(n *argo.Node) bool { return n == node.Parent })
	if node.Role == argo.RoleStepGroup || node.Role == argo.RoleAttempt {
		if previous := e.graph.Member(node.Parent, node.Role, node.Number-1); previous != nil {
			before = append(before, previous)
		}
	}
	return before
}

// ownFinish is the node's end as far as its members do not tell it.
func (e estimator) ownFinish(node *argo.Node) time.Time {
	if node.Type == argo.TypeContainer {
		container, _ := e.pods[node.Parent].Container(node.Step)
		return container.FinishedAt
	}
	var finish time.Time
	if pod := e.pods[node]; pod != nil {
		finish = pod.LastEnd()
	}
	// The member that failed last is gone; the next attempt followed it.
	if e.lineage.Reopened(node) && e.outcomes[node.Index].Phase.Bad() {
		return e.lineage.ReplacedAt(node)
	}
	return finish
}

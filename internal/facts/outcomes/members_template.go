package outcomes

import (
	"fmt"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/engine"
)

// tallyTemplate looks at the ways in which Argo fails a group although continueOn or depends excuse
// every failure in it, and at those that need no failure.
func (m *members) tallyTemplate(t *tally, group *argo.Node) {
	if t.excused != nil {
		if t.Phase == argo.Succeeded {
			t.Why = fmt.Sprintf("all its work is there, and the failure of %q in it is allowed", t.excused.Label())
		}
		if t.excused.StoppedByShutdown() {
			t.add(lacksProof(fmt.Sprintf("%q in it was cut short when the Workflow was stopped", t.excused.Label())))
		}
	}
	if failure := m.failsFast(group); failure != nil {
		t.add(lacksProof(fmt.Sprintf("%q did not succeed, and failFast overrides whatever allows that", failure.Label())))
	}
	template := m.definition.Template(group)
	// A group that waits for a lock, or is memoized, runs in phase Pending, in which a timeout fails it.
	if template != nil && bool(template.Timeout || template.PendingTimeout) && (bool(template.Locks || template.Memoized) || group.Phase == argo.Pending) {
		t.add(lacksProof("its work succeeded, but its template has a timeout that it may have passed"))
	}
	boundary := group.Type == argo.TypeSteps || group.Type == argo.TypeDAG
	if boundary && template != nil && !template.Outputs.CoveredBy(group.Outputs) {
		t.add(Outcome{Doubt: LacksOutputs, Why: "its work succeeded, but it lacks the outputs that it declares"})
	}
}

// failsFast returns a node over which Argo would fail this group because its template has failFast. Argo
// counts every attempt and hook, and fails the last step group along with the steps template.
func (m *members) failsFast(group *argo.Node) *argo.Node {
	boundary := group
	if group.Role == argo.RoleStepGroup {
		boundary = group.Parent
	}
	if boundary == nil || !engine.FailsFast(m.definition, boundary) {
		return nil
	}
	for at := group.Index + 1; at < group.End; at++ {
		node := m.graph.Nodes[at]
		if outcome := m.outcomes[at]; node.Boundary == boundary && (outcome.Phase.Bad() || outcome.Doubt != NoDoubt) {
			return node
		}
		if node.Boundary != boundary {
			at = node.End - 1
		}
	}
	return nil
}

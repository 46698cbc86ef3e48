package rules

import (
	"fmt"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts"
)

// maxOpenNodesNamed keeps the finding within what an Event can carry.
const maxOpenNodesNamed = 8

// stalled reports a running Workflow that has nothing left to move it. The cause is unknown, so there
// is nothing to patch.
var stalled = Rule{
	Name:        v1alpha1.RuleStalled,
	ReportsOnly: true,
	applies:     func(s subject) bool { return s.runningPast(s.stallsAt()) },
	check:       checkStalled,
	needs:       allPods,
}

func checkStalled(in input) []Finding {
	if facts.Waiting(in.Snapshot, in.Definition) {
		return nil
	}
	evidence := []string{fmt.Sprintf("nothing has moved since %s, and nothing runs or waits", facts.FormatTime(in.lastMoved))}
	var open []*argo.Node
	for _, node := range in.Graph.Nodes {
		if node.Phase.Open() {
			open = append(open, node)
		}
	}
	for _, node := range open[:min(len(open), maxOpenNodesNamed)] {
		evidence = append(evidence, fmt.Sprintf("%s %q has been open since %s", node.Type, node.Name, facts.FormatTime(node.StartedAt)))
	}
	if more := len(open) - maxOpenNodesNamed; more > 0 {
		evidence = append(evidence, fmt.Sprintf("%d more nodes are open", more))
	}
	return []Finding{{Verdict: v1alpha1.VerdictReport, Evidence: evidence}}
}

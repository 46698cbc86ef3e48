package rules

import (
	"fmt"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/engine"
)

// restore gives the open nodes that Argo can no longer reach their true phases, all at once. It also says what
// stands against that, if anything does. Argo acts on what is written, so nothing that is only likely will do.
func restore(in input, unreachable []*argo.Node, past engine.Past) (findings []Finding, obstacle string) {
	phases, hadEnded := map[*argo.Node]argo.Phase{}, map[*argo.Node]argo.Phase{}
	for _, node := range unreachable {
		finding := closing(in, node)
		finding.Evidence = append(finding.Evidence, "Argo can no longer reach it, and so will never close it")
		findings, phases[node] = append(findings, finding), finding.To
		if len(in.Outcomes()[node.Index].EndedAs) == 1 {
			hadEnded[node] = finding.To
		}
	}
	restored := in.State().With(phases)
	for _, node := range unreachable {
		if outcome := in.Outcomes()[node.Index]; outcome.Phase == "" || outcome.Likely != "" {
			return findings, fmt.Sprintf("the outcome of %q, which Argo can no longer reach, is unproven", node.Label())
		}
	}
	if damage := restored.Damage(past); damage != "" {
		return findings, "Argo would go on in a damaged graph, since " + damage
	}
	for _, id := range in.Workflow.StepsHoldingLocks() {
		// Argo releases a lock only as it ends the holder itself, or the Workflow.
		if holder := in.Graph.ByID[id]; holder == nil || !holder.Phase.Open() || !in.Reach()[holder.Index] {
			return findings, "a step that Argo has left behind still holds a lock, for which the remaining work could wait for ever"
		}
	}
	failures, moot := restored.Failures(), in.State().With(hadEnded).FailureIsMoot()
	for _, node := range unreachable {
		// An attempt that Argo abandoned is closed as Failed only where nothing can act on that.
		neverEnded := node.Type.Group() && len(in.Outcomes()[node.Index].EndedAs) == 0
		if neverEnded && failures[node.Index].Cause == node && !moot[node.Index] {
			return findings, fmt.Sprintf("%q has not failed, but its work never ran", node.Label())
		}
	}
	for _, root := range in.Graph.OpenTops(in.Workflow) {
		if failure := failures[root.Index]; failure.Cause != nil && !failedSinceRetry(in, failure.Cause) {
			return findings, fmt.Sprintf("%q has failed, and the retry did not run it again", failure.Cause.Label())
		}
	}
	if restored.NextPass().StandsStill(in.Graph) {
		return findings, "Argo would still not go on"
	}
	return findings, ""
}

// canRestore lets a caller ask whether Restore lacks nothing but a proof of the past.
func canRestore(in input, unreachable []*argo.Node, past engine.Past) bool {
	findings, obstacle := restore(in, unreachable, past)
	return len(findings) > 0 && obstacle == ""
}

// failedSinceRetry reports a failure of this run. Argo ends the Workflow over that with its own message.
func failedSinceRetry(in input, cause *argo.Node) bool {
	return cause.Type.Work() && !cause.StartedAt.Before(in.Workflow.Status.StartedAt)
}

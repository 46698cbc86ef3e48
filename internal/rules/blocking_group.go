package rules

import (
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// blockingGroup frees a retried Workflow with which Argo can do nothing, by one of two moves. It restores what
// Argo can no longer reach, if that leaves a state which an undamaged run could have left. Otherwise it ends the
// Workflow red, if a real failure has decided that. It never steers Argo through a damaged graph, and makes neither
// move in a Workflow that uses more of Argo than the model covers.
var blockingGroup = Rule{
	Name:       v1alpha1.RuleBlockingGroup,
	applies:    subject.mayBlock,
	quietUntil: subject.blocksAt,
	check:      checkBlockingGroups,
	needs:      func(in input, _ []Finding) Needs { return Needs{AllPods: hangsAfterRetry(in)} },
	describe: func(in input, report *Report) {
		report.AwaitsController = hangsAfterRetry(in) && !controllerHasLooked(in)
	},
}

func checkBlockingGroups(in input) []Finding {
	if !hangsAfterRetry(in) || !in.Activity().Idle() {
		return nil
	}
	unreachable := slices.DeleteFunc(slices.Clone(in.Graph.Nodes), func(node *argo.Node) bool {
		return !in.Reach().Stranded(node) || node.Daemoned
	})
	seen := seenPast(in)
	proven := provenPast(in, seen)
	findings, obstacle := restore(in, unreachable, proven)
	if reason := outsideModel(in, seen); reason != "" {
		return allHeld(findings, besides(reason, obstacle))
	}
	if obstacle == "" && len(findings) > 0 {
		if !in.State().AllReplaced(unreachable) && !controllerHasLooked(in) {
			return allHeld(findings, noSignOfController)
		}
		return findings
	}
	likely := likelyPast(in, seen)
	ending, isProven := end(in, unreachable, likely), end(in, unreachable, proven) != nil
	switch {
	case ending == nil, !isProven && canRestore(in, unreachable, likely):
		return allHeld(findings, obstacle)
	case !controllerHasLooked(in):
		return []Finding{ending.held(v1alpha1.ReasonUnproven, noSignOfController)}
	case !isProven:
		return []Finding{ending.likely(in.options, runWasNotSeen)}
	default:
		return []Finding{*ending}
	}
}

const (
	noSignOfController = "nothing shows that Argo's controller has been at work since the retry, and before 4.0 it leaves no trace when it finds nothing to do"
	runWasNotSeen      = "the run before the retry was not seen, so what failed may only have been cut short by a stop, or be an attempt that Argo made by mistake"
)

func besides(obstacle, other string) string {
	if other == "" {
		return obstacle
	}
	return obstacle + "; besides, " + other
}

func allHeld(findings []Finding, obstacle string) []Finding {
	for i := range findings {
		findings[i] = findings[i].held(v1alpha1.ReasonUnproven, obstacle)
	}
	return findings
}

// hangsAfterRetry reports a retried Workflow in which another pass of Argo's controller would change nothing.
func hangsAfterRetry(in input) bool {
	// Argo acts on a stop, and on the end of a suspension, whatever is in the way.
	return in.Retried() && in.Definition.Shutdown == "" && !in.Definition.Suspended && in.NextPass().StandsStill(in.Graph)
}

// queueTime lets the controller come to a Workflow that was queued before the one on which it was seen at work.
const queueTime = 2 * time.Second

// controllerHasLooked finds a sign that Argo's controller has had its chance since the retry, which guards against a
// release that does more than the model predicts. From 4.0 on, its first pass sets the phase and the label that the
// retry removed. Before that, it must have ended a node, or have worked on another Workflow.
func controllerHasLooked(in input) bool {
	status := in.Workflow.Status
	switch {
	case status.Phase != argo.Running:
		return false
	case in.ControllerActiveAt.After(in.lastMoved.Add(queueTime)):
		return true
	case in.Workflow.RetriedInPlace():
		return false // Its old nodes cannot be told from new ones.
	}
	return in.Workflow.Labels[argo.CompletedLabel] == "false" || slices.ContainsFunc(in.Graph.Nodes, func(node *argo.Node) bool {
		// A node can have ended in the very second of the retry, so only a later one counts.
		return !node.Repaired() && node.FinishedAt.After(status.StartedAt) && !node.FinishedAt.After(in.lastMoved)
	})
}

package rules

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// freeableGroup finds the hang that the rule blocking-group frees, whatever else is wrong with it.
func freeableGroup(in input) *stall {
	findings := checkBlockingGroups(in)
	if len(findings) == 0 || findings[0].Verdict != v1alpha1.VerdictRepair {
		return nil
	}
	advice := v1alpha1.Advice{
		Text:    "wfmend can close the open groups under the rule blocking-group. Argo then goes on with the Workflow, and runs its exit handler.",
		Command: command(in.Workflow, "wfmend", "repair", in.Workflow.Name),
	}
	if cost := findings[0].Advice; cost != nil {
		advice.Text += " " + cost.Text
	}
	return &stall{v1alpha1.ReasonReopenedGroup, leftOpen(in, findings[0].Node), advice}
}

// reopenedGroup finds the same hang where the proof for that is lacking.
func reopenedGroup(in input) *stall {
	if !in.Retried() {
		return nil
	}
	pass := in.NextPass()
	at := slices.IndexFunc(pass.InTheWay, in.Reach().Stranded)
	if at < 0 && len(pass.Stuck) > 0 && len(pass.Unlinked) == 0 {
		at = slices.IndexFunc(pass.InTheWay, func(node *argo.Node) bool { return in.Reopened(node) && !node.Contains(pass.Stuck[0]) })
	}
	if at < 0 {
		return nil
	}
	return &stall{
		v1alpha1.ReasonReopenedGroup, leftOpen(in, pass.InTheWay[at]),
		adviseStop(in, "wfmend lacks the proof to free it. First see that Argo's controller is running."),
	}
}

func leftOpen(in input, group *argo.Node) string {
	if in.Reopened(group) {
		return fmt.Sprintf("%q has been open since `argo retry`, and Argo waits for it without ever closing it", group.Label())
	}
	return fmt.Sprintf("Argo left %q open, and waits for it without ever closing it", group.Label())
}

// abandonedGroup finds the same hang without a manual retry, as when Argo ends a template over a crashed
// daemon and leaves a step group in it open. It has no reason of its own.
func abandonedGroup(in input) *stall {
	pass := in.NextPass()
	at := slices.IndexFunc(pass.InTheWay, in.Reach().Stranded)
	if at < 0 {
		return nil
	}
	return &stall{
		evidence: leftOpen(in, pass.InTheWay[at]),
		advice:   adviseStop(in, "Nothing will close it."),
	}
}

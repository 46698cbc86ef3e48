package rules

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/api/v1alpha1"
)

// reopenedGroup finds the hang that the rule blocking-group frees where it has the proof.
func reopenedGroup(in input) *stall {
	if !in.Retried() {
		return nil
	}
	pass := in.NextPass()
	at := slices.IndexFunc(pass.InTheWay, in.Reach().Stranded)
	if at < 0 && len(pass.Stuck) > 0 && len(pass.Unlinked) == 0 {
		at = slices.IndexFunc(pass.InTheWay, in.Reopened)
	}
	if at < 0 {
		return nil
	}
	found := &stall{
		reason:   v1alpha1.ReasonReopenedGroup,
		evidence: fmt.Sprintf("%q has been open since `argo retry`, and Argo waits for it without ever closing it", pass.InTheWay[at].Label()),
		advice: v1alpha1.Advice{
			Text: "wfmend lacks the proof to free it. Once you have seen that Argo's controller is running, stop the Workflow: " +
				"it fails, and its exit handler runs. `argo resubmit` then runs all of it anew.",
			Command: argoCommand(in.Workflow, "stop"),
		},
	}
	if findings := checkBlockingGroups(in); len(findings) > 0 && findings[0].Verdict == v1alpha1.VerdictRepair {
		found.advice = v1alpha1.Advice{
			Text:    "wfmend can free it under the rule blocking-group, by closing the open groups. Argo then goes on with the Workflow, and runs its exit handler.",
			Command: command(in.Workflow, "wfmend", "repair", in.Workflow.Name),
		}
		if cost := findings[0].Advice; cost != nil {
			found.advice.Text += " " + cost.Text
		}
	}
	return found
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
		evidence: fmt.Sprintf("Argo left %q open, and waits for it without ever closing it", pass.InTheWay[at].Label()),
		advice: v1alpha1.Advice{
			Text:    "Stop the Workflow: it fails, and its exit handler runs. `argo resubmit` then runs all of it anew.",
			Command: argoCommand(in.Workflow, "stop"),
		},
	}
}

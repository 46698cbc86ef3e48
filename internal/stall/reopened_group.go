package stall

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// freeableGroup finds the hang that the rule blocking-group frees, whatever else is wrong with it.
func freeableGroup(in Input) *Stall {
	blocking := in.Blocking()
	if blocking == nil {
		return nil
	}
	found := &Stall{
		Reason: v1alpha1.ReasonReopenedGroup, Evidence: leftOpen(in, blocking.Node),
		Advice: "`wfmend free` gives the open groups the phases that they really had, and Argo goes on with the Workflow.",
		Remedy: Remedy{Action: Restore}, Proven: true,
	}
	if slices.Contains(in.Graph.OpenTops(in.Workflow), blocking.Node) {
		found.Evidence, found.Advice, found.Remedy = blocking.Evidence, endsIt, Remedy{Action: End}
	}
	return found
}

// reopenedGroup finds the same hang where Argo cannot be shown to go on rightly.
func reopenedGroup(in Input) *Stall {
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
	return toEnd(in, Stall{
		Reason: v1alpha1.ReasonReopenedGroup, Evidence: leftOpen(in, pass.InTheWay[at]),
		Advice: "wfmend lacks the proof that Argo could go on rightly from here. " + endsIt,
	})
}

// abandonedGroup finds the same hang without a manual retry, as after a memoized resubmit, or when Argo
// ends a template over a crashed daemon and leaves a step group in it open. It has no reason of its own.
func abandonedGroup(in Input) *Stall {
	pass := in.NextPass()
	at := slices.IndexFunc(pass.InTheWay, in.Reach().Stranded)
	if at < 0 {
		return nil
	}
	return toEnd(in, Stall{Evidence: leftOpen(in, pass.InTheWay[at]), Advice: endsIt})
}

func leftOpen(in Input, group *argo.Node) string {
	switch {
	case in.Reopened(group):
		return fmt.Sprintf("%q has been open since `argo retry`, and Argo waits for it without ever closing it", group.Label())
	case in.Workflow.Resubmitted() && group.Phase == argo.Pending:
		return fmt.Sprintf("`argo resubmit --memoized` copied %q as Pending, and Argo waits for it without ever running it", group.Label())
	}
	return fmt.Sprintf("Argo left %q open, and waits for it without ever closing it", group.Label())
}

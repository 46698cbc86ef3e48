package stall

import (
	"slices"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/facts"
)

// suspendedPastStop finds a suspended Workflow that should have ended. Argo checks the suspension first.
// Its remedy is to end the Workflow, since under continueOn Argo can take a stopped step for a success.
func suspendedPastStop(in Input) *Stall {
	if !in.Definition.Suspended || in.Workflow.Completed() || slices.ContainsFunc(in.Activity().Waits, func(wait facts.Wait) bool { return podAtWork(in, wait) }) {
		return nil
	}
	found := &Stall{
		Reason: v1alpha1.ReasonSuspendedPastStop,
		Advice: "`wfmend free` lifts the suspension, and ends the Workflow as a failure without running its remaining steps.",
		Remedy: endForGood,
		Proven: true,
	}
	started := in.Workflow.Status.StartedAt
	switch {
	case in.Definition.Shutdown != "":
		found.Evidence = "it is suspended, so Argo does not act on the request to stop or terminate it"
	case in.Definition.Deadline != nil && !started.IsZero():
		found.Evidence = "it is suspended, so Argo does not act on its deadline, which has passed"
		found.Since = started.Add(*in.Definition.Deadline)
		found.NotBefore = found.Since
	default:
		return nil
	}
	return found
}

// podAtWork reports a pod that may be running an exit handler, or saving its outputs. Argo stops any other
// in spite of a suspension.
func podAtWork(in Input, wait facts.Wait) bool {
	return wait.For == facts.AwaitsPod && podLost(in, wait) == nil && podCannotStart(in, wait) == nil
}

package rules

import "github.com/wfmend/wfmend/api/v1alpha1"

// suspendedPastStop finds a suspended Workflow that should have ended. Argo checks the suspension first.
func suspendedPastStop(in input) *stall {
	if !in.Activity().SuspendedPastStop {
		return nil
	}
	evidence := "it is suspended, so Argo does not act on its deadline, which has passed"
	if in.Definition.Shutdown != "" {
		evidence = "it is suspended, so Argo does not act on the request to stop or terminate it"
	}
	return &stall{v1alpha1.ReasonSuspendedPastStop, evidence, v1alpha1.Advice{
		Text:    "Lift the suspension. Argo then ends the Workflow without running its remaining steps.",
		Command: patchCommand(in.Workflow, operation{"add", "/spec/suspend", false}),
	}}
}

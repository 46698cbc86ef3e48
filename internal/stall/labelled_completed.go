package stall

// labelledCompleted finds a running Workflow that Argo's controller ignores because of its label.
func labelledCompleted(in Input) *Stall {
	if !in.Workflow.LabelledCompleted() || in.Workflow.Completed() {
		return nil
	}
	return &Stall{
		Evidence: "it is labelled as completed although it is still running, so Argo's controller ignores it",
		Advice:   "`wfmend free` removes the label. Argo then goes on with the Workflow, and starts its remaining steps.",
		Remedy:   Remedy{Action: RemoveCompletedLabel},
		Proven:   true,
	}
}

package rules

import (
	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// labelledCompleted finds a running Workflow that Argo's controller ignores because of its label.
func labelledCompleted(in input) *stall {
	if !in.Workflow.LabelledCompleted() {
		return nil
	}
	return &stall{
		evidence: "it is labelled as completed although it is still running, so Argo's controller ignores it",
		advice: v1alpha1.Advice{
			Text:    "Remove the label. Argo then goes on with the Workflow, and starts its remaining steps.",
			Command: command(in.Workflow, "kubectl", "label", "workflows.argoproj.io", in.Workflow.Name, argo.CompletedLabel+"-"),
		},
	}
}

package stall

import (
	"fmt"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// missingOutput finds a step that needs an output which its source ended without. From 3.7 on, Argo
// waits for it to appear.
func missingOutput(in Input) *Stall {
	for _, start := range in.NextPass().Starts {
		missing := start.LacksOutput(in.Graph)
		if missing == nil {
			continue
		}
		return toEnd(in, Stall{
			Reason: v1alpha1.ReasonMissingOutput, Advice: "The output will never come. " + endsIt,
			Remedy: Remedy{Final: missing.Source.Phase == argo.Skipped},
			Evidence: fmt.Sprintf("%q needs %s of %q, which ended as %s, and Argo does not have it",
				start.Step.Name, missing.OutputReference, missing.Source.Label(), missing.Source.Phase),
		})
	}
	return nil
}

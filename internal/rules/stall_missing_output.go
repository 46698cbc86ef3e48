package rules

import (
	"fmt"
	"strings"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/engine"
)

// missingOutput finds a step that needs an output which its source ended without. From 3.7 on, Argo
// waits for it to appear.
func missingOutput(in input) *stall {
	for _, start := range in.NextPass().Starts {
		if missing := start.LacksOutput(in.Graph); missing != nil {
			output := strings.TrimSuffix("outputs."+missing.Kind+"."+missing.Name, ".")
			return &stall{
				v1alpha1.ReasonMissingOutput,
				fmt.Sprintf("%q needs %s of %q, which ended as %s, and Argo does not have it",
					start.Step.Name, output, missing.Source.Label(), missing.Source.Phase),
				adviseMissingOutput(in, start),
			}
		}
	}
	return nil
}

func adviseMissingOutput(in input, start engine.Start) v1alpha1.Advice {
	group := start.Group
	switch {
	case group.Type != argo.TypeStepGroup:
		return adviseStop(in, "The output will never come.")
	case !in.Workflow.NodesAreInline():
		return v1alpha1.Advice{Text: nodesOutOfReach + " Stopping it has no effect." + startOver}
	}
	operations := append([]operation{testPhase(group)}, closeAsError(in, group, "an output that it needs is missing")...)
	return v1alpha1.Advice{
		Text:    "The output will never come, so mark the step group Error. Its steps do not run, and the Workflow goes on as after any failure there.",
		Command: patchCommand(in.Workflow, operations...),
	}
}

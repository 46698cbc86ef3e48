package rules

import (
	"fmt"

	"github.com/wfmend/wfmend/api/v1alpha1"
)

// podUnnoticed finds a pod whose end Argo has not recorded, although nothing keeps it from doing so.
func podUnnoticed(in input) *stall {
	done := in.Activity().PodsDone
	if len(done) == 0 {
		return nil
	}
	node, fate := done[0], "is gone"
	if pod := in.NodePods()[node]; pod != nil && pod.Finished() {
		fate = "has finished"
	}
	evidence := fmt.Sprintf("the pod of %q %s, and Argo has not gone past it", node.Label(), fate)
	if in.TaskResultsErr != nil {
		evidence += fmt.Sprintf("; its WorkflowTaskResult may be at fault, but wfmend could not read that: %q", in.TaskResultsErr.Error())
	}
	return &stall{
		v1alpha1.ReasonPodUnnoticed, evidence,
		v1alpha1.Advice{
			Text: "Argo's controller is down, or gives up on this Workflow each time that it looks. Check that it is running, " +
				"and read what its log says about this Workflow. Nothing is lost: the Workflow goes on when the controller does.",
		},
	}
}

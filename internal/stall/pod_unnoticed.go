package stall

import (
	"fmt"

	"github.com/wfmend/wfmend/api/v1alpha1"
)

// podUnnoticed finds a pod whose end Argo has not recorded, although nothing in sight keeps it from doing so.
func podUnnoticed(in Input) *Stall {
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
	return &Stall{
		Reason: v1alpha1.ReasonPodUnnoticed, Evidence: evidence,
		Advice: checkController + " If it is down, the Workflow goes on when it is back. If it fails on this Workflow each time, " +
			"as over an edited template or a status that is too large, the Workflow never goes on, and " + endsIt,
		Remedy: Remedy{Action: End},
	}
}

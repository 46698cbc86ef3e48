package stall

import (
	"fmt"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts"
)

// uploadPatience is how long an executor may take to save a step's outputs.
const uploadPatience = time.Hour

// executorStuck finds a pod whose work has ended, and whose executor has not. Deleting only the pod would
// let a retryStrategy repeat work that succeeded, so its remedy is to end the Workflow.
func executorStuck(_ Input, wait facts.Wait) *Stall {
	if !workHasEnded(wait) || !wait.Pod.ExecutorRuns || wait.Pod.LastEnd().IsZero() {
		return nil
	}
	ended := wait.Pod.LastEnd()
	return &Stall{
		Reason:   v1alpha1.ReasonExecutorStuck,
		Evidence: fmt.Sprintf("the work of %q ended at %s, and Argo's executor in its pod still runs", wait.Node.Label(), argo.FormatTime(ended)),
		Advice: fmt.Sprintf("A long upload looks the same, so wfmend has allowed an hour. Read the executor's log in the pod %q. If it is stuck, ", wait.Pod.Name) +
			endsIt + " The outputs that the step has not saved are lost.",
		Remedy: Remedy{Action: End},
		Since:  ended, NotBefore: ended.Add(uploadPatience),
	}
}

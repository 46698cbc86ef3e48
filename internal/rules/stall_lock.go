package rules

import (
	"fmt"

	"github.com/wfmend/wfmend/api/v1alpha1"
)

// lockNotReleased finds a wait for a lock that a finished step has kept, or that is free.
func lockNotReleased(in input) *stall {
	if len(in.Activity().DeadLocks) == 0 {
		return nil
	}
	dead, waiter := in.Activity().DeadLocks[0], "the Workflow"
	if dead.Waiter != nil {
		waiter = fmt.Sprintf("%q", dead.Waiter.Label())
	}
	if dead.Holder != nil {
		return &stall{
			v1alpha1.ReasonLockNotReleased,
			fmt.Sprintf("%s waits for the lock %q, which %q still holds although it has ended", waiter, dead.Lock, dead.Holder.Label()),
			v1alpha1.Advice{
				Text:    "Only the end of the Workflow releases the lock. Terminating it fails it, and runs neither its remaining steps nor its exit handler.",
				Command: argoCommand(in.Workflow, "terminate"),
			},
		}
	}
	return &stall{
		v1alpha1.ReasonLockNotReleased,
		fmt.Sprintf("%s waits for the lock %q, which Argo's own message shows as free; that is healthy only if the Workflow ahead of it waits for a second lock", waiter, dead.Lock),
		v1alpha1.Advice{
			Text: "Another Workflow heads the lock's queue: one that was terminated while it waited, or one that also waits for a second lock. " +
				"Delete a terminated one, which removes it from the cluster, and wait a minute. Then update this Workflow so that Argo looks at it again.",
			Command: command(in.Workflow, "kubectl", "annotate", "workflows.argoproj.io", in.Workflow.Name,
				"wfmend.io/nudged="+in.Workflow.ResourceVersion, "--overwrite"),
		},
	}
}

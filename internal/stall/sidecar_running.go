package stall

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts"
)

// sidecarRunning finds a pod that is kept alive by a container which Argo's signals did not end.
func sidecarRunning(_ Input, wait facts.Wait) *Stall {
	if !workHasEnded(wait) || wait.Pod.Leftover == nil {
		return nil
	}
	leftover := wait.Pod.Leftover
	return &Stall{
		Reason:   v1alpha1.ReasonSidecarRunning,
		Evidence: fmt.Sprintf("the work of %q has ended, but its container %q still runs after its grace period", wait.Node.Label(), leftover.Containers[0]),
		Advice: "`wfmend free` makes the kubelet kill the sidecar, and whatever that has not saved is lost. " +
			"The step keeps its own result. Do not delete the pod, since Argo then marks the step Error.",
		Remedy: Remedy{Action: KillSidecars, Pods: []*argo.Pod{wait.Pod}},
		Proven: true, Since: leftover.KilledAt, NotBefore: leftover.KilledAt,
	}
}

// workHasEnded reports a pod all of whose main containers have ended.
func workHasEnded(wait facts.Wait) bool {
	return wait.Pod != nil && wait.Node != nil && !slices.ContainsFunc(wait.Node.MainContainers(), func(name string) bool {
		_, ended := wait.Pod.Container(name)
		return !ended
	})
}

package rules

import (
	"fmt"

	"github.com/wfmend/wfmend/api/v1alpha1"
)

// noImage cannot be pulled, so the kubelet starts nothing in the sidecar's place.
const noImage = "stopped.invalid/sidecar"

// sidecarRunning finds a pod that is kept alive by a container which Argo's signals did not end.
func sidecarRunning(in input) *stall {
	for _, node := range in.Activity().PodsDone {
		pod := in.NodePods()[node]
		if pod == nil || pod.Leftover == nil {
			continue
		}
		words := []string{"set", "image", "pod/" + pod.Name}
		for _, container := range pod.Leftover.Containers {
			words = append(words, container+"="+noImage)
		}
		return &stall{
			v1alpha1.ReasonSidecarRunning,
			fmt.Sprintf("the work of %q has ended, but its container %q still runs after its grace period", node.Label(), pod.Leftover.Containers[0]),
			v1alpha1.Advice{
				Text: "Change the sidecar's image, which makes the kubelet kill it; whatever it has not saved is lost. " +
					"The step keeps its own result. Do not delete the pod, since Argo then marks the step Error.",
				Command: command(in.Workflow, "kubectl", words...),
			},
		}
	}
	return nil
}

package stall

import (
	"fmt"
	"strings"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts"
)

// preparePatience allows for a volume that attaches slowly, and for the pull of a large image.
const preparePatience = 10 * time.Minute

// podCannotStart finds a pod that has a machine, and that the kubelet cannot start there.
func podCannotStart(_ Input, wait facts.Wait) *Stall {
	if wait.For != facts.AwaitsPod {
		return nil
	}
	found := &Stall{
		Reason: v1alpha1.ReasonPodCannotStart,
		Advice: "The kubelet keeps trying, so the step starts by itself if you supply what it lacks, such as the image, Secret or ConfigMap. " +
			"Otherwise " + endsIt,
		Remedy: Remedy{Action: End},
		Proven: true,
	}
	switch trouble := wait.Pod.Trouble(); {
	case trouble.Blocked.Name != "":
		found.Evidence = fmt.Sprintf("%s cannot start its container %q: %s", podOf(wait), trouble.Blocked.Name, kubeletSays(trouble.Blocked))
		found.Since = trouble.TriedSince
		if trouble.Blocked.Reason == "InvalidImageName" {
			found.Advice = "Correct the image's name where the Workflow is defined, and submit it again. " + endsIt
			found.Remedy = endForGood
		}
	case !trouble.UnpreparedSince.IsZero() && wait.Pod.MountFailure != "":
		found.Evidence = fmt.Sprintf("%s cannot start: FailedMount, %q", podOf(wait), wait.Pod.MountFailure)
	case !trouble.UnpreparedSince.IsZero():
		found.Evidence = fmt.Sprintf("the kubelet has been setting up %s since %s, as when a volume's Secret or ConfigMap is missing; the pod's Events say why",
			podOf(wait), argo.FormatTime(trouble.UnpreparedSince))
		found.Since, found.NotBefore = trouble.UnpreparedSince, trouble.UnpreparedSince.Add(preparePatience)
		found.Proven = false
	case wait.Pod == nil && wait.Node.Phase == argo.Pending && copiesStartFailure(wait.Node.Message):
		found.Evidence = fmt.Sprintf("%s cannot start: %q", podOf(wait), wait.Node.Message)
	default:
		return nil
	}
	return found
}

// copiesStartFailure reports a node's message into which Argo has copied the kubelet's reason.
func copiesStartFailure(message string) bool {
	reason, _, _ := strings.Cut(message, ":")
	return argo.IsStartFailure(reason)
}

func kubeletSays(container argo.BlockedContainer) string {
	if container.Message == "" {
		return container.Reason
	}
	return fmt.Sprintf("%s, %q", container.Reason, container.Message)
}

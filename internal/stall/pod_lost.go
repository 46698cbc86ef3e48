package stall

import (
	"fmt"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts"
)

const (
	// killPatience lets the kubelet report a pod that it killed at the end of its grace period.
	killPatience = time.Minute
	// unreachablePatience is twice the time after which Kubernetes evicts a pod from a silent machine by default.
	unreachablePatience = 10 * time.Minute
)

// podLost finds a pod whose machine no longer reports on it.
func podLost(_ Input, wait facts.Wait) *Stall {
	switch trouble := wait.Pod.Trouble(); {
	case !trouble.KillAt.IsZero():
		found := lost(wait.Pod, fmt.Sprintf("%s is still Terminating, although its grace period ended at %s", podOf(wait), argo.FormatTime(trouble.KillAt)))
		found.Since, found.NotBefore = trouble.KillAt, trouble.KillAt.Add(killPatience)
		return found
	case !trouble.UnreachableSince.IsZero():
		found := lost(wait.Pod, fmt.Sprintf("%s has not been heard from since %s", podOf(wait), argo.FormatTime(trouble.UnreachableSince)))
		found.Since, found.NotBefore = trouble.UnreachableSince, trouble.UnreachableSince.Add(unreachablePatience)
		found.Proven = false
		return found
	}
	return nil
}

// podAbandoned finds a pod that Kubernetes failed when its machine went. Argo 3.5 waits for its executor to end.
func podAbandoned(in Input) *Stall {
	var stalls []*Stall
	for _, node := range in.Activity().PodsDone {
		if pod := in.NodePods()[node]; node.Phase.Open() && pod.Trouble().Abandoned {
			stalls = append(stalls, lost(pod, fmt.Sprintf("the pod of %q is Failed, but its containers still show as running, and Argo waits for them", node.Label())))
		}
	}
	if len(stalls) == 0 {
		return nil
	}
	return merged(stalls)
}

func lost(pod *argo.Pod, evidence string) *Stall {
	machine := "its machine"
	if name := pod.Trouble().Machine; name != "" {
		machine = fmt.Sprintf("the machine %q", name)
	}
	return &Stall{
		Reason: v1alpha1.ReasonPodLost, Evidence: evidence,
		Advice: "First see that " + machine + " is really down: if it is only cut off, the step still runs there, and a new attempt would run beside it. " +
			"`wfmend free` force-deletes the pod, and Argo goes on as after any failure of that step.",
		Remedy: Remedy{Action: ForceDeletePods, Pods: []*argo.Pod{pod}},
		Proven: true,
	}
}

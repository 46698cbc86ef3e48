package stall

import (
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts"
)

const maxNamedPeers = 3

// Describe names what is waited for, so that it can follow "It is waiting for".
func Describe(in Input, wait facts.Wait) string {
	switch node := wait.Node; wait.For {
	case facts.AwaitsPod:
		return describePod(in, wait)
	case facts.AwaitsPodCreation:
		return fmt.Sprintf("Argo to create the pod of %q: %q", node.Label(), node.Message)
	case facts.AwaitsAgent:
		return fmt.Sprintf("the %s step %q", node.Type, node.Label())
	case facts.AwaitsLock:
		return describeLock(in, wait)
	case facts.AwaitsPlace:
		return describePlace(in)
	case facts.AwaitsStart:
		return fmt.Sprintf("Argo to start it: %q", in.Workflow.Status.Message)
	case facts.AwaitsBackoff:
		return fmt.Sprintf("the next attempt of %q: %q", node.Label(), node.Message)
	case facts.AwaitsResume:
	}
	switch {
	case wait.Node == nil && in.Workflow.Annotations[v1alpha1.RetryingAnnotation] != "":
		return "`wfmend retry` to finish; run that again if it was interrupted"
	case wait.Node == nil:
		return "`argo resume`, since it is suspended"
	}
	return fmt.Sprintf("the suspend step %q, until `argo resume` or the end of its duration", wait.Node.Label())
}

// Holders returns the other Workflows that have what is waited for.
func Holders(in Input, wait facts.Wait) []types.NamespacedName {
	var keys []types.NamespacedName
	for _, peer := range in.Peers {
		if wait.For == facts.AwaitsLock && !peer.Completed && peer.Key != in.Workflow.Key() && slices.Contains(peer.Locks, wait.Lock) {
			keys = append(keys, peer.Key)
		}
	}
	switch {
	case wait.For == facts.AwaitsPlace:
		for _, peer := range placeTakers(in) {
			keys = append(keys, peer.Key)
		}
	case wait.For == facts.AwaitsLock && len(keys) == 0:
		keys = in.Workflow.OtherLockHolders(wait.Lock)
	}
	return keys
}

func describeLock(in Input, wait facts.Wait) string {
	if wait.Lock == "" {
		return "a lock that the whole Workflow needs"
	}
	text := fmt.Sprintf("the lock %q", wait.Lock)
	if wait.Node != nil {
		text += fmt.Sprintf(", which %q needs", wait.Node.Label())
	}
	if holders := Holders(in, wait); len(holders) > 0 {
		text += ", last seen held by " + nameWorkflows(holders)
	}
	return text
}

// describePlace cannot know which Workflows share the limit, since that is in the controller's configuration.
func describePlace(in Input) string {
	var running, finished []argo.Peer
	for _, peer := range placeTakers(in) {
		if peer.Completed {
			finished = append(finished, peer)
		} else {
			running = append(running, peer)
		}
	}
	text := "a place under the parallelism of Argo's controller"
	if len(running) > 0 {
		text += "; running Workflows that may have those are " + namePeers(running)
	}
	if len(finished) > 0 {
		text += "; Argo also counts finished ones that keep artifacts, such as " + namePeers(finished)
	}
	return text
}

func namePeers(peers []argo.Peer) string {
	var keys []types.NamespacedName
	for _, peer := range peers {
		keys = append(keys, peer.Key)
	}
	return nameWorkflows(keys)
}

func nameWorkflows(keys []types.NamespacedName) string {
	var names []string
	for _, key := range keys {
		names = append(names, strconv.Quote(key.String()))
	}
	return FirstOf(names, maxNamedPeers)
}

func podOf(wait facts.Wait) string {
	if wait.Node == nil {
		return fmt.Sprintf("the pod %q", wait.Pod.Name)
	}
	return fmt.Sprintf("the pod of %q", wait.Node.Label())
}

// describePod goes by the pod. Its node can say Pending of one that runs, and Failed of one that Argo could not stop.
func describePod(in Input, wait facts.Wait) string {
	pod, trouble := wait.Pod, wait.Pod.Trouble()
	if pod == nil {
		return fmt.Sprintf("the step %q, which Argo shows as %s; wfmend has not seen its pod", wait.Node.Label(), wait.Node.Phase)
	}
	template := in.Definition.Template(wait.Node)
	state := "is " + string(pod.Phase)
	switch {
	case !trouble.KillAt.IsZero():
		state = "is Terminating"
	case !trouble.UnreachableSince.IsZero():
		state = "is on a machine that has stopped reporting"
	case trouble.Unschedulable != "":
		state = fmt.Sprintf("has no machine yet: %q", trouble.Unschedulable)
	case workHasEnded(wait) && pod.ExecutorRuns:
		state = "has ended its work, and may still be saving its outputs; wfmend allows an hour for that"
	case workHasEnded(wait) && pod.Leftover != nil:
		state = "has ended its work, and whose sidecars are being stopped"
	case pod.Leftover != nil:
		state = "is still at work although Argo's executor in it has died, so that its outputs will not be saved"
	case template != nil && template.Daemon && pod.Phase == corev1.PodRunning && !pod.Ready:
		state = "is a daemon that is Running and not ready; the steps after it start when its readiness probe passes"
	case pod.Phase == "":
		state = "has not finished"
	}
	return podOf(wait) + ", which " + state
}

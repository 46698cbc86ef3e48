package stall

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts"
)

// neverStarted finds a Workflow that no controller has looked at since it was submitted, or retried.
// Nothing can free it, since nothing would answer a write.
func neverStarted(in Input) *Stall {
	if in.Workflow.Status.Phase != "" {
		return nil
	}
	found := &Stall{
		Reason:   v1alpha1.ReasonNotStarted,
		Evidence: "no controller of Argo has picked it up",
		Advice:   "Check that Argo's controller is running, that it watches this namespace, and that it has no instanceID.",
	}
	if instance := in.Workflow.Labels[argo.InstanceLabel]; instance != "" {
		found.Evidence += fmt.Sprintf(", and only one with the instanceID %q would", instance)
		found.Advice = "Check that this controller is running, and that it watches this namespace. If the id is wrong, correct or remove the label " +
			argo.InstanceLabel + ", and the Workflow starts."
	}
	return found
}

// queuedBehindFinished finds a Workflow that waits for a place which only finished Workflows take. Argo
// counts one as running for as long as it has the finalizer for artifacts.
func queuedBehindFinished(in Input, wait facts.Wait) *Stall {
	if wait.For != facts.AwaitsPlace {
		return nil
	}
	takers := placeTakers(in)
	if len(takers) == 0 || slices.ContainsFunc(takers, func(peer argo.Peer) bool { return !peer.Completed }) {
		return nil
	}
	return &Stall{
		Reason: v1alpha1.ReasonNotStarted,
		Evidence: "it waits for a place under the controller's parallelism, although wfmend sees no Workflow running. " +
			"Argo counts finished ones that keep artifacts: " + namePeers(takers),
		Advice: "Raise the controller's parallelism, or delete those Workflows, which deletes their artifacts too. Restarting the controller does not help.",
	}
}

// placeTakers returns the Workflows that may count towards the parallelism of this one's controller, those of
// its own namespace first.
func placeTakers(in Input) []argo.Peer {
	var near, far []argo.Peer
	for _, peer := range in.Peers {
		counts := peer.Running || peer.Completed && peer.KeepsArtifacts
		switch {
		case !counts || peer.Instance != in.Workflow.Labels[argo.InstanceLabel]:
		case peer.Key.Namespace == in.Workflow.Namespace:
			near = append(near, peer)
		default:
			far = append(far, peer)
		}
	}
	return append(near, far...)
}

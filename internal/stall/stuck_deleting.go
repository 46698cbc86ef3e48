package stall

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

const (
	artifactGCError   = "ArtifactGCError"
	maxNamedArtifacts = 5
)

// stuckDeleting finds a deleted Workflow that a finalizer keeps. Argo runs a deleted Workflow to its end
// before it looks at the artifacts, so until then the other causes apply.
func stuckDeleting(in Input) *Stall {
	workflow := in.Workflow
	if !workflow.Completed() || workflow.DeletedAt().IsZero() || len(workflow.Finalizers) == 0 || workflow.ArchivedCopy() {
		return nil
	}
	found := &Stall{Reason: v1alpha1.ReasonStuckDeleting, Since: workflow.DeletedAt()}
	if !slices.Contains(workflow.Finalizers, argo.ArtifactFinalizer) {
		found.Evidence = fmt.Sprintf("it was deleted, and the finalizer %q keeps it", workflow.Finalizers[0])
		found.Advice = "That finalizer is not Argo's, so wfmend leaves it alone. Ask the controller that set it what it waits for."
		return found
	}
	// A pod that belongs to no node of a completed Workflow is one that deletes artifacts.
	collectors := ownPods(in, func(pod *argo.Pod) bool { return pod.NodeID == "" && !pod.Agent && !pod.Finished() })
	if slices.ContainsFunc(collectors, func(pod *argo.Pod) bool { return pod.Trouble().Blocked.Name == "" }) {
		return nil
	}
	why, proven := whyNotCollected(in, collectors)
	found.Evidence, found.Proven = "it was deleted, and Argo's finalizer for artifacts keeps it: "+why, proven
	found.Advice = "`wfmend free` drops the finalizer, and the Workflow is then gone for good. " + LeftBehind(in.Graph)
	found.Remedy = Remedy{Action: DropArtifactFinalizer}
	return found
}

func whyNotCollected(in Input, blocked []*argo.Pod) (why string, proven bool) {
	for _, condition := range in.Workflow.Status.Conditions {
		if condition.Type == artifactGCError && condition.Status == "True" {
			return fmt.Sprintf("Argo says %q", condition.Message), true
		}
	}
	if len(blocked) > 0 {
		return fmt.Sprintf("the pod %q, which would delete them, cannot start: %s", blocked[0].Name, kubeletSays(blocked[0].Trouble().Blocked)), true
	}
	if !in.AllPods {
		return "Argo gives no reason", false
	}
	// Argo starts the pods only once, and notes that it has. Until then its controller may merely be down.
	return "no pod is deleting them", in.Workflow.Status.ArtifactGC.Started.OnDeletion
}

// LeftBehind says which artifacts Argo has not deleted.
func LeftBehind(graph *argo.Graph) string {
	var names []string
	for _, node := range graph.Nodes {
		for _, artifact := range node.Outputs.Artifacts {
			// Other nodes only pass on the artifacts of pods.
			if node.Type == argo.TypePod && !artifact.Deleted {
				names = append(names, fmt.Sprintf("%q of %q", artifact.Name, node.Label()))
			}
		}
	}
	if len(names) == 0 {
		return "It has no artifact that would be left behind."
	}
	return "These artifacts stay in their store, and nothing will delete them: " + FirstOf(names, maxNamedArtifacts) + "."
}

// FirstOf joins the start of a list, and counts the rest.
func FirstOf(names []string, limit int) string {
	if len(names) <= limit {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
}

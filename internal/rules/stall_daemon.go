package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// daemonBlocks finds daemons that Argo counts as work in progress. It stops a daemon only when the
// template around it has ended, and that template waits for the daemon.
func daemonBlocks(in input) *stall {
	var all []*argo.Node
	byBoundary, failures := map[*argo.Node][]*argo.Node{}, map[*argo.Node]*argo.Node{}
	for _, node := range in.Graph.Nodes {
		if node.Type == argo.TypePod && node.Daemoned && node.Phase.Open() {
			all = append(all, node)
			byBoundary[node.Boundary] = append(byBoundary[node.Boundary], node)
		} else if node.Phase.Bad() && node.Type != argo.TypeStepGroup && failures[node.Boundary] == nil {
			failures[node.Boundary] = node
		}
	}
	if limit := in.Definition.Parallelism; limit != nil && len(all) > 0 && len(all) >= *limit {
		return daemonsFillWorkflow(in, all, *limit)
	}
	if root := in.Graph.ByID[in.Workflow.Name]; root != nil && !root.Phase.Open() && len(all) > 0 {
		return stopDaemons(in, all, fmt.Sprintf("its entrypoint has ended, and Argo waits for the daemon %q without ever stopping it", all[0].Label()))
	}
	for _, daemon := range all {
		boundary, template := daemon.Boundary, in.Definition.Template(daemon.Boundary)
		switch {
		case template == nil || !boundary.Phase.Open() || in.Reach().Stranded(boundary):
		case template.FailFast && failures[boundary] != nil:
			return stopDaemons(in, byBoundary[boundary], fmt.Sprintf(
				"%q has failed, and failFast waits for the daemon %q, which Argo stops only after that wait", failures[boundary].Label(), daemon.Label()))
		case template.Parallelism != nil && len(byBoundary[boundary]) >= *template.Parallelism:
			return &stall{
				v1alpha1.ReasonDaemonBlocks,
				fmt.Sprintf("daemons such as %q take all %d places under the parallelism of %q", daemon.Label(), *template.Parallelism, boundary.Label()),
				v1alpha1.Advice{Text: "Raise that template's parallelism above its number of daemons, then delete the Workflow and submit it again."},
			}
		}
	}
	return nil
}

func daemonsFillWorkflow(in input, daemons []*argo.Node, limit int) *stall {
	found := &stall{
		reason:   v1alpha1.ReasonDaemonBlocks,
		evidence: fmt.Sprintf("daemons such as %q take all %d places under the Workflow's parallelism", daemons[0].Label(), limit),
	}
	if len(in.Workflow.Status.StoredSpec) > 0 {
		// Argo runs its stored copy of the spec.
		found.advice.Text = "Raise the parallelism above the number of daemons where the Workflow is defined, then delete it and submit it again."
		return found
	}
	found.advice = v1alpha1.Advice{
		Text:    "Raise the parallelism so that one step can run beside the daemons. That is one more pod at a time than its author allowed.",
		Command: patchCommand(in.Workflow, operation{"add", "/spec/parallelism", len(daemons) + 1}),
	}
	return found
}

func stopDaemons(in input, daemons []*argo.Node, evidence string) *stall {
	found := &stall{reason: v1alpha1.ReasonDaemonBlocks, evidence: evidence}
	if !in.Workflow.NodesAreInline() {
		found.advice.Text = nodesOutOfReach + startOver
		return found
	}
	var operations []operation
	deletion := []string{"delete", "pod", "--wait=false"}
	for _, daemon := range daemons {
		// A daemon may be marked Succeeded only while its pod shows it alive and whole.
		pod := in.NodePods()[daemon]
		_, objected := in.Objections[daemon]
		if objected || !slices.Contains(in.Pods, pod) || !pod.Healthy() {
			found.advice.Text = fmt.Sprintf("No pod shows that %q is still healthy, so no command is safe.", daemon.Label()) + startOver
			return found
		}
		operations = append(operations, markStopped(daemon)...)
		if daemon.Role == argo.RoleAttempt && daemon.Parent.Daemoned {
			operations = append(operations, markStopped(daemon.Parent)...)
		}
		deletion = append(deletion, pod.Name)
	}
	found.advice = v1alpha1.Advice{
		Text:    "Mark the daemon as stopped and delete its pod, whose logs go with it. Every failure stays, and Argo goes on to end the Workflow.",
		Command: strings.Join([]string{patchCommand(in.Workflow, operations...), command(in.Workflow, "kubectl", deletion...)}, " && "),
	}
	return found
}

// markStopped does to the node what Argo does when it stops a daemon.
func markStopped(node *argo.Node) []operation {
	return []operation{testPhase(node), {"replace", nodePath(node, "phase"), argo.Succeeded}, {Op: "remove", Path: nodePath(node, "daemoned")}}
}

package stall

import (
	"fmt"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

const endsWithDaemons = "`wfmend free` stops the daemons, and ends the Workflow as a failure without running its remaining steps."

// daemonBlocks finds daemons that Argo counts as work in progress. It stops a daemon only when the
// template around it has ended, and that template waits for the daemon.
func daemonBlocks(in Input) *Stall {
	var all []*argo.Node
	counts, failures := map[*argo.Node]int{}, map[*argo.Node]*argo.Node{}
	for _, node := range in.Graph.Nodes {
		if node.Type == argo.TypePod && node.Daemoned && node.Phase.Open() {
			all = append(all, node)
			counts[node.Boundary]++
		} else if node.Phase.Bad() && node.Type != argo.TypeStepGroup && failures[node.Boundary] == nil {
			failures[node.Boundary] = node
		}
	}
	if len(all) == 0 {
		return nil
	}
	found := &Stall{Reason: v1alpha1.ReasonDaemonBlocks, Remedy: Remedy{Action: End}, Proven: true}
	if limit := in.Definition.Parallelism; limit != nil && len(all) >= *limit && !hasEnded(in) {
		found.Evidence = fmt.Sprintf("daemons such as %q take every place under the Workflow's parallelism of %d", all[0].Label(), *limit)
		found.Advice = "`wfmend free` raises the parallelism so that one step can run beside the daemons. That is one more pod at a time than its author allowed."
		found.Remedy = Remedy{Action: RaiseParallelism, Parallelism: len(all) + 1}
		return found
	}
	if hasEnded(in) {
		found.Evidence = fmt.Sprintf("its entrypoint has ended, and Argo waits for the daemon %q without ever stopping it", all[0].Label())
		found.Advice = "`wfmend free` stops the daemons, and Argo then ends the Workflow. Every failure stays."
		found.Remedy = endForGood
		return found
	}
	for _, daemon := range all {
		boundary, template := daemon.Boundary, in.Definition.Template(daemon.Boundary)
		switch {
		case template == nil || !boundary.Phase.Open() || in.Reach().Stranded(boundary):
		case daemon.Role == argo.RoleAttempt && !daemon.Parent.Daemoned && len(daemon.Containers()) > 0:
			found.Evidence = fmt.Sprintf("the daemon %q is a containerSet with a retryStrategy, and Argo waits for its containers to end", daemon.Parent.Label())
			found.Advice = "Take the retryStrategy off that template, and submit the Workflow again. " + endsWithDaemons
			found.Remedy = endForGood
			return found
		case template.FailFast && failures[boundary] != nil:
			found.Evidence = fmt.Sprintf("%q has failed, and failFast waits for the daemon %q, which Argo stops only after that wait",
				failures[boundary].Label(), daemon.Label())
			found.Advice = endsWithDaemons
			return found
		case template.Parallelism != nil && counts[boundary] >= *template.Parallelism:
			found.Evidence = fmt.Sprintf("daemons such as %q take every place under the parallelism of %q", daemon.Label(), boundary.Label())
			found.Advice = "Raise that template's parallelism above its number of daemons, and submit the Workflow again. " + endsWithDaemons
			found.Remedy = endForGood
			return found
		}
	}
	return nil
}

// hasEnded reports that the entrypoint has ended, and with it any exit handler that has begun.
func hasEnded(in Input) bool {
	return in.Graph.ByID[in.Workflow.Name] != nil && len(in.Graph.OpenTops(in.Workflow)) == 0
}

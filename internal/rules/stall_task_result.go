package rules

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// awaitedTaskResult finds a node whose pod has ended, and whose result Argo will wait for in vain.
func awaitedTaskResult(in input) *argo.Node {
	for _, node := range in.Activity().PodsDone {
		_, argoSawEnd := node.Outputs.ExitCode.Value()
		pod, result := in.NodePods()[node], in.TaskResults[node.ID]
		// Unless the result was looked for, only Argo's own record tells this from a controller that is down.
		lookedFor := len(in.TaskResults) > 0 || in.TaskResults != nil && !in.TaskResultsFromFile
		ended := argoSawEnd || !node.Phase.Open() || lookedFor && pod != nil && pod.Finished()
		if in.Workflow.AwaitsTaskResult(node) && ended && (result == nil || result.Incomplete) {
			return node
		}
	}
	return nil
}

// taskResult finds a WorkflowTaskResult that is missing, or that its executor never completed.
func taskResult(in input) *stall {
	node := awaitedTaskResult(in)
	if node == nil {
		return nil
	}
	found := &stall{reason: v1alpha1.ReasonTaskResult}
	waits := fmt.Sprintf("the pod of %q has ended, and Argo waits for its WorkflowTaskResult", node.Label())
	switch {
	case in.TaskResults == nil:
		found.evidence = waits + ", which wfmend could not read"
		if in.TaskResultsErr != nil {
			found.evidence += fmt.Sprintf(": %q", in.TaskResultsErr.Error())
		}
		found.advice.Text = "The remedy depends on whether that object exists. Run `wfmend explain` with the right to list workflowtaskresults.argoproj.io."
	case in.TaskResults[node.ID] != nil:
		found.evidence = waits + ", which its executor never completed"
		found.advice = completeTaskResult(in, node)
	default:
		found.evidence = waits + ", which does not exist"
		found.advice = goOnWithoutTaskResult(in, node)
		if in.TaskResultsFromFile {
			found.evidence = waits + ", which is not among the objects given"
			found.advice.Text = "First see with `kubectl get workflowtaskresults` that it does not exist. " + found.advice.Text
		}
	}
	return found
}

func completeTaskResult(in input, node *argo.Node) v1alpha1.Advice {
	// Only a failure is certain. The executor of a pod that succeeded may not have saved all that it should.
	if pod := in.NodePods()[node]; !node.Phase.Bad() && (pod == nil || pod.Phase != corev1.PodFailed) {
		return v1alpha1.Advice{Text: "The step's outputs may be incomplete, so no command is safe." + startOver}
	}
	return v1alpha1.Advice{
		Text: "Mark the result as complete. The step stays failed, with the outputs that it had reported, and the Workflow goes on from there.",
		Command: command(in.Workflow, "kubectl", "label", "workflowtaskresults.argoproj.io", node.ID,
			argo.OutputsReportedLabel+"=true", "--overwrite"),
	}
}

func goOnWithoutTaskResult(in input, node *argo.Node) v1alpha1.Advice {
	switch {
	case !in.Workflow.NodesAreInline():
		return v1alpha1.Advice{Text: nodesOutOfReach + startOver}
	case node.TaskResultSynced == nil:
		return v1alpha1.Advice{Text: "No command is known to work before Argo 3.7.1." + startOver}
	}
	operations := []operation{testPhase(node), {"replace", nodePath(node, "taskResultSynced"), true}}
	text := "Tell Argo not to wait for it. The step then ends as its pod did, but anything that it printed as its result is lost."
	if template := in.Definition.Template(node); !node.Phase.Bad() && (template == nil || template.Outputs.Any()) {
		operations = append(operations, closeAsError(in, node, "its outputs were lost with its WorkflowTaskResult")...)
		text = "The step's outputs are lost, so mark it Error and tell Argo not to wait. The Workflow goes on as after any failure of that step."
	}
	return v1alpha1.Advice{Text: text, Command: patchCommand(in.Workflow, operations...)}
}

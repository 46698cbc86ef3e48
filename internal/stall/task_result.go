package stall

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// lateResultPatience is how long Argo itself waits for a result that is incomplete.
const lateResultPatience = 10 * time.Minute

// taskResult finds a WorkflowTaskResult that is missing, incomplete, or hidden from the controller.
func taskResult(in Input) *Stall {
	var found *Stall
	for _, node := range in.Activity().PodsDone {
		switch other := awaitedResult(in, node); {
		case other == nil:
		case found == nil:
			found = other
		case other.Remedy.Action == found.Remedy.Action:
			found.Remedy.Nodes = append(found.Remedy.Nodes, node)
		}
	}
	return found
}

func awaitedResult(in Input, node *argo.Node) *Stall {
	result := in.TaskResults[node.ID]
	found := &Stall{
		Reason:   v1alpha1.ReasonTaskResult,
		Evidence: fmt.Sprintf("the pod of %q has ended, and Argo waits for its WorkflowTaskResult", node.Label()),
		Remedy:   Remedy{Action: CompleteTaskResults, Nodes: []*argo.Node{node}},
		Proven:   true,
	}
	switch {
	case result != nil && hiddenFromController(in, node, result):
		found.Evidence += fmt.Sprintf(", which has the instance id %q and so is hidden from the controller", result.Instance)
		found.Advice = "`wfmend free` gives the result the Workflow's instance id, and Argo goes on. Later steps hang likewise until their pods get the right ARGO_INSTANCE_ID."
		found.Remedy.Action = RelabelTaskResults
	case !in.Workflow.AwaitsTaskResult(node) || !endIsCertain(in, node) || result != nil && !result.Incomplete:
		return nil
	case in.TaskResults == nil:
		found.Evidence += ", which wfmend could not read"
		if in.TaskResultsErr != nil {
			found.Evidence += fmt.Sprintf(": %q", in.TaskResultsErr.Error())
		}
		found.Advice = "The remedy depends on whether that object exists. Run `wfmend explain` with the right to list workflowtaskresults.argoproj.io."
		found.Remedy, found.Proven = Remedy{}, false
	case result != nil:
		found.Evidence += ", which its executor never completed"
		found.NotBefore = argo.Latest(node.FinishedAt, in.Activity().LastEvent).Add(lateResultPatience)
		adviseOnLoss(in, node, found, false)
	case in.TaskResultsFromFile:
		found.Evidence += ", which is not among the objects given"
		found.Proven = false
		adviseOnLoss(in, node, found, !outputsMatter(in, node))
	default:
		found.Evidence += ", which does not exist"
		adviseOnLoss(in, node, found, !outputsMatter(in, node))
	}
	return found
}

// hiddenFromController tells a result with a wrong instance id from a Workflow whose own id was changed.
func hiddenFromController(in Input, node *argo.Node, result *argo.TaskResult) bool {
	instance := in.Workflow.Labels[argo.InstanceLabel]
	if pod := in.NodePods()[node]; pod != nil {
		return pod.Instance == instance && result.Instance != instance
	}
	return result.Instance != "" && result.Instance != instance
}

// endIsCertain tells a lost result from a controller that is down. Unless the result was looked for, only
// Argo's own record of the pod's end does that.
func endIsCertain(in Input, node *argo.Node) bool {
	_, argoSawEnd := node.Outputs.ExitCode.Value()
	lookedFor := len(in.TaskResults) > 0 || in.TaskResults != nil && !in.TaskResultsFromFile
	pod := in.NodePods()[node]
	return argoSawEnd || !node.Phase.Open() || lookedFor && pod != nil && pod.Finished()
}

// adviseOnLoss lets Argo go on without the result only where that cannot change how any step ends.
func adviseOnLoss(in Input, node *argo.Node, found *Stall, harmless bool) {
	pod := in.NodePods()[node]
	switch {
	case node.Phase.Bad() || pod != nil && pod.Phase == corev1.PodFailed:
		found.Advice = "`wfmend free` tells Argo not to wait for it. The step stays failed, and the Workflow goes on from there."
	case harmless:
		found.Advice = "`wfmend free` tells Argo not to wait for it, since no step uses its outputs. The step then ends as its pod did."
	default:
		found.Advice = "The step's outputs may be lost, so nothing may build on them. " + endsIt
		found.Remedy = Remedy{Action: End}
	}
}

// outputsMatter reports a step that declares outputs, or whose printed result another step uses.
func outputsMatter(in Input, node *argo.Node) bool {
	template, around := in.Definition.Template(node), in.Definition.Template(node.Boundary)
	if template == nil || template.Outputs.Any() {
		return true
	}
	if around == nil {
		return node.Boundary != nil
	}
	steps := slices.Concat(around.Steps...)
	if around.DAG != nil {
		steps = around.DAG.Tasks
	}
	own := in.Definition.Step(node)
	return own == nil || around.Outputs.Any() || slices.ContainsFunc(steps, func(step argo.Step) bool {
		return slices.ContainsFunc(step.References(), func(reference argo.OutputReference) bool { return reference.Step == own.Name })
	})
}

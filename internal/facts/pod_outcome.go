package facts

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/wfmend/wfmend/internal/argo"
)

// leaves works out the outcome of open nodes that do work themselves.
type leaves struct {
	workflow   *argo.Workflow
	definition *argo.Definition
	pods       Pods
	objections Objections
	// outcomes must have those of a pod's containers.
	outcomes Outcomes
}

// outcome never guesses: the phase of a pod's node decides what `argo retry` runs.
func (l leaves) outcome(node *argo.Node) Outcome {
	switch {
	case node.Type == argo.TypeContainer:
		return containerOutcome(node, l.pods[node.Parent])
	case node.Type != argo.TypePod:
		return contradicted(fmt.Sprintf("nothing records how a %s node ended", node.Type))
	case node.WasDaemon():
		return contradicted("it is a daemon, whose exit does not tell a stop from a crash")
	}
	pod := l.pods[node]
	result := l.reportedOutcome(node, pod)
	if _, objected := l.objections[node]; pod != nil && pod.Finished() {
		result = podOutcome(node, pod)
	} else if objected && result.Phase == argo.Succeeded {
		result = podUnknown("it exited with 0, but its pod showed a failure before it went")
	}
	result.OnlyPodObjects = result.Phase != argo.Succeeded && l.reportedOutcome(node, nil).Phase == argo.Succeeded
	return result
}

func containerOutcome(node *argo.Node, pod *argo.Pod) Outcome {
	container, ended := pod.Container(node.Step)
	if !ended {
		return podUnknown("no pod shows how the container ended")
	}
	return exitOutcome("its container", container.ExitCode)
}

func exitOutcome(subject string, code int) Outcome {
	why := fmt.Sprintf("%s exited with %d", subject, code)
	if code == 0 {
		return proven(argo.Succeeded, why)
	}
	return proven(argo.Failed, why)
}

// podOutcome reads a finished pod as Argo does: its helpers' failures are errors, and a sidecar that it
// had to kill is none.
func podOutcome(node *argo.Node, pod *argo.Pod) Outcome {
	switch {
	case pod.Phase == corev1.PodSucceeded:
		return proven(argo.Succeeded, "its pod succeeded")
	case pod.Failure != "":
		return proven(argo.Failed, fmt.Sprintf("its pod failed: %q", pod.Failure))
	case pod.InitFailed:
		return proven(argo.Error, "an init container of its pod failed")
	}
	main := mainContainers(node)
	for _, name := range main {
		container, ended := pod.Container(name)
		if !ended {
			return proven(argo.Failed, "its pod failed")
		}
		if container.ExitCode != 0 {
			return exitOutcome(fmt.Sprintf("its container %q", name), container.ExitCode)
		}
	}
	result := proven(argo.Failed, "its pod failed")
	for _, container := range pod.Ended {
		why := fmt.Sprintf("its container %q exited with %d", container.Name, container.ExitCode)
		switch code := container.ExitCode; {
		case code == 0:
		case container.Name == "wait" || container.Name == "supervisor":
			return proven(argo.Error, why)
		case (code == 137 || code == 143) && plainExit(container.Reason):
			result = proven(argo.Succeeded, "its pod's work succeeded, and Argo stopped the sidecars")
		default:
			return proven(argo.Failed, why)
		}
	}
	return result
}

// reportedOutcome takes the node's own exit code, which is final once the executor has reported.
func (l leaves) reportedOutcome(node *argo.Node, pod *argo.Pod) Outcome {
	code, exited := node.Outputs.ExitCode.Value()
	if !exited || !node.TaskResultSynced && !l.workflow.Status.TaskResults[node.ID] {
		return podUnknown("no finished pod and no synced task result shows how it ended")
	}
	if code != 0 {
		return exitOutcome("it", code)
	}
	for _, member := range Containers(node) {
		if l.outcomes[member.Index].Phase != argo.Succeeded {
			return podUnknown(fmt.Sprintf("its exit code does not speak for the container %q", member.Label()))
		}
	}
	if template := l.definition.Template(node); template != nil && !template.Outputs.CoveredBy(node.Outputs) {
		return podUnknown("it exited with 0 but lacks a declared output, and no finished pod shows why")
	}
	if pod != nil && (pod.Failure != "" || slices.ContainsFunc(pod.Ended, func(c argo.Container) bool { return c.ExitCode != 0 })) {
		return podUnknown("it exited with 0, but its unfinished pod shows a failure")
	}
	return exitOutcome("it", code)
}

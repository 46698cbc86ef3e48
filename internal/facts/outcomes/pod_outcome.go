package outcomes

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/wfmend/wfmend/internal/argo"
)

const (
	// executorErrorCode is what a container exits with when Argo's own wrapper failed in it.
	executorErrorCode = 64
	// notStartedCode is what a main container exits with when the supervisor failed before it could run.
	notStartedCode = 65
)

// leaves works out the outcome of open nodes that do work themselves.
type leaves struct {
	workflow   *argo.Workflow
	definition *argo.Definition
	pods       argo.NodePods
}

// outcome never guesses: the phase of a pod's node decides what `argo retry` runs.
func (l leaves) outcome(node *argo.Node) Outcome {
	switch {
	case node.Type == argo.TypeContainer && node.Parent != nil && !l.definition.IsDaemon(node.Parent):
		return containerOutcome(node, l.pods[node.Parent])
	case node.Type == argo.TypeContainer || node.Type == argo.TypePod && l.definition.IsDaemon(node):
		// From 3.7 on, Argo fails a daemon that never became ready even if its pod succeeds.
		return contradicted("it is a daemon, whose exit does not tell a stop from a crash")
	case node.Type != argo.TypePod:
		return contradicted(fmt.Sprintf("nothing records how a %s node ended", node.Type))
	}
	pod := l.pods[node]
	if pod == nil || !pod.Finished() {
		return l.withoutFinishedPod(node)
	}
	outcome := podOutcome(node, pod)
	switch template := l.definition.Template(node); {
	case outcome.Phase != argo.Succeeded:
		return outcome
	case cutShort(pod, pod.LastEnd()):
		return contradicted(mayBeCutShort)
	case template != nil && !template.Outputs.CoveredBy(node.Outputs):
		return contradicted("its pod succeeded, but Argo never recorded an output that it declares")
	}
	return outcome
}

const mayBeCutShort = "it exited with 0, but its pod had been deleted or evicted by then, so its work may have been cut short"

// cutShort matters because a program that traps SIGTERM can exit with 0.
func cutShort(pod *argo.Pod, end time.Time) bool {
	return pod.Failure != "" || !pod.DeletedAt.IsZero() && pod.DeletedAt.Before(end)
}

// withoutFinishedPod can prove a failure, but no success: after the work has exited with 0, the executor
// or a sidecar can still fail the pod, and nothing in the node shows that they did not.
func (l leaves) withoutFinishedPod(node *argo.Node) Outcome {
	if node.Phase == argo.Pending && argo.AwaitedLock(node.Message) != "" && l.workflow.Completed() && l.definition.Shutdown != "" && l.pods[node] == nil {
		return proven(argo.Failed, "it was still waiting for a lock when the Workflow was stopped, and never had a pod")
	}
	code, exited := node.Outputs.ExitCode.Value()
	// A memoized resubmit copies the exit code of the pod that it is going to replace.
	if exited && code != 0 && !l.workflow.Resubmitted() {
		return proven(argo.Failed, fmt.Sprintf("it exited with %d", code))
	}
	return podUnknown("no finished pod shows how it ended")
}

func containerOutcome(node *argo.Node, pod *argo.Pod) Outcome {
	container, ended := pod.Container(node.Step)
	switch {
	case !ended && pod != nil && pod.Phase == corev1.PodFailed:
		return proven(argo.Failed, "its pod failed before the container had ended")
	case !ended:
		return podUnknown("no pod shows how the container ended")
	case container.ExitCode == 0 && cutShort(pod, container.FinishedAt):
		return contradicted(mayBeCutShort)
	case container.ExitCode == 0:
		return proven(argo.Succeeded, container.Describe())
	case container.ExitCode == executorErrorCode:
		return proven(argo.Error, container.Describe())
	}
	return proven(argo.Failed, container.Describe())
}

// podOutcome reads a finished pod in the order in which Argo does: the pod as a whole, its init
// containers, its work, the executor, and the sidecars.
func podOutcome(node *argo.Node, pod *argo.Pod) Outcome {
	switch init := pod.FailedInit; {
	case pod.Phase == corev1.PodSucceeded:
		return proven(argo.Succeeded, "its pod succeeded")
	case pod.Failure != "":
		return proven(argo.Failed, fmt.Sprintf("its pod failed: %q", pod.Failure))
	case init != nil && init.Name == "init":
		return proven(argo.Error, init.Describe())
	case init != nil && !signalled(*init):
		return proven(argo.Failed, init.Describe())
	}
	main := node.MainContainers()
	isMain := func(container argo.Container) bool { return slices.Contains(main, container.Name) }
	isExecutor := func(container argo.Container) bool { return argo.IsExecutor(container.Name) }
	work, executor := firstFailure(pod, isMain), firstFailure(pod, isExecutor)
	sidecar := firstFailure(pod, func(container argo.Container) bool { return !signalled(container) })
	switch {
	case work != nil && (work.ExitCode != notStartedCode || executor == nil || executor.Name != "supervisor"):
		return proven(argo.Failed, work.Describe())
	case executor != nil:
		return proven(argo.Error, executor.Describe())
	case pod.Unstarted:
		return proven(argo.Error, "its pod failed before one of its containers had started")
	case sidecar != nil:
		return proven(argo.Failed, sidecar.Describe())
	case !allEnded(pod, main) || !slices.ContainsFunc(pod.Ended, isExecutor):
		return proven(argo.Failed, "its pod failed before its work was done and saved")
	}
	if killed := firstFailure(pod, func(container argo.Container) bool { return !argo.PlainExit(container.Reason) }); killed != nil {
		return contradicted(fmt.Sprintf("its work succeeded, but its container %q ended as %q", killed.Name, killed.Reason))
	}
	return proven(argo.Succeeded, "its pod's work succeeded, and Argo stopped the sidecars")
}

// signalled reports the exit codes of SIGKILL and SIGTERM, which Argo forgives a sidecar.
func signalled(container argo.Container) bool {
	return container.ExitCode == 137 || container.ExitCode == 143
}

func firstFailure(pod *argo.Pod, among func(argo.Container) bool) *argo.Container {
	for i, container := range pod.Ended {
		if container.ExitCode != 0 && among(container) {
			return &pod.Ended[i]
		}
	}
	return nil
}

func allEnded(pod *argo.Pod, names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		_, ended := pod.Container(name)
		return !ended
	})
}

package argo

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Trouble is what may keep a pod from starting or from ending. It is zero for most pods.
type Trouble struct {
	// Machine is the Kubernetes node that the pod is on. It is set only beside another field.
	Machine string
	// Unschedulable is the scheduler's message.
	Unschedulable string
	// Blocked is the container that the kubelet cannot start, or keep running.
	Blocked BlockedContainer
	// TriedSince is when the kubelet can first have tried to start that container.
	TriedSince time.Time
	// UnpreparedSince is set while the kubelet has yet to set up the pod's volumes, network or first image.
	UnpreparedSince time.Time
	// UnreachableSince is when Kubernetes lost touch with the pod's machine.
	UnreachableSince time.Time
	// KillAt is the end of a deleted pod's grace period.
	KillAt time.Time
	// Abandoned reports a pod that Kubernetes failed without hearing from its containers, which still show as running.
	Abandoned bool
}

// BlockedContainer has the kubelet's own words.
type BlockedContainer struct {
	Name, Reason, Message string
}

// Trouble is safe to call on a pod that is not known.
func (p *Pod) Trouble() Trouble {
	if p == nil || p.trouble == nil {
		return Trouble{}
	}
	return *p.trouble
}

// Stamp changes when a pod does in a way that bears on a stall, and that Argo need not copy into its Workflow.
type Stamp struct {
	blocked, unreachable, deleted, abandoned bool
	ended                                    int
}

// Stamp returns the pod's.
func (p *Pod) Stamp() Stamp {
	trouble := p.Trouble()
	return Stamp{
		blocked: trouble.Blocked.Name != "", unreachable: !trouble.UnreachableSince.IsZero(),
		deleted: !trouble.KillAt.IsZero(), abandoned: trouble.Abandoned, ended: len(p.Ended),
	}
}

// troubleOf returns nil for a pod that has none, since the operator keeps every pod in memory.
func troubleOf(pod *corev1.Pod) *Trouble {
	var trouble Trouble
	switch pod.Status.Phase {
	case corev1.PodSucceeded:
	case corev1.PodFailed:
		trouble.Abandoned = slices.ContainsFunc(pod.Status.ContainerStatuses, isRunning)
	default:
		trouble = troubleOfUnfinished(pod)
	}
	if trouble == (Trouble{}) {
		return nil
	}
	trouble.Machine = pod.Spec.NodeName
	return &trouble
}

func troubleOfUnfinished(pod *corev1.Pod) Trouble {
	containers := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	trouble := Trouble{Blocked: firstBlocked(containers)}
	if trouble.Blocked.Name != "" {
		scheduled, initialized := conditionOf(pod, corev1.PodScheduled), conditionOf(pod, corev1.PodInitialized)
		trouble.TriedSince = Latest(scheduled.LastTransitionTime.Time, initialized.LastTransitionTime.Time)
	}
	if pod.DeletionTimestamp != nil {
		trouble.KillAt = pod.DeletionTimestamp.Time
	}
	if scheduled := conditionOf(pod, corev1.PodScheduled); scheduled.Status == corev1.ConditionFalse {
		trouble.Unschedulable = scheduled.Message
	}
	sandbox := conditionOf(pod, corev1.PodReadyToStartContainers)
	if sandbox.Status == corev1.ConditionFalse && pod.Status.Phase == corev1.PodPending {
		trouble.UnpreparedSince = sandbox.LastTransitionTime.Time
	}
	// The kubelet keeps these two alike. When it falls silent, the control plane changes only the first.
	ready, containersReady := conditionOf(pod, corev1.PodReady), conditionOf(pod, corev1.ContainersReady)
	if ready.Status == corev1.ConditionFalse && containersReady.Status == corev1.ConditionTrue && len(pod.Spec.ReadinessGates) == 0 {
		trouble.UnreachableSince = ready.LastTransitionTime.Time
	}
	return trouble
}

func isRunning(container corev1.ContainerStatus) bool { return container.State.Running != nil }

func conditionOf(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}

// firstBlocked includes a container that is between two restarts, where its state flips back and forth.
func firstBlocked(containers []corev1.ContainerStatus) BlockedContainer {
	for _, container := range containers {
		waiting, ended := container.State.Waiting, container.State.Terminated
		crash := container.LastTerminationState.Terminated
		switch {
		case waiting != nil && waiting.Reason == CrashLoop && crash != nil && crash.Message != "":
			return BlockedContainer{container.Name, CrashLoop, crash.Message}
		case waiting != nil && IsStartFailure(waiting.Reason):
			return BlockedContainer{container.Name, waiting.Reason, waiting.Message}
		case ended != nil && ended.ExitCode != 0 && container.RestartCount > 0:
			return BlockedContainer{container.Name, CrashLoop, ended.Message}
		}
	}
	return BlockedContainer{}
}

// CrashLoop is the kubelet's reason for a container that it restarts in vain.
const CrashLoop = "CrashLoopBackOff"

// IsStartFailure reports whether the kubelet's reason for a waiting container is that it tried and failed to start it.
func IsStartFailure(reason string) bool {
	return slices.Contains([]string{
		"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "ImageInspectError", "RegistryUnavailable",
		"SignatureValidationFailed", "CreateContainerConfigError", "CreateContainerError", "PreCreateHookError", "PreStartHookError",
		"RunContainerError", CrashLoop,
	}, reason)
}

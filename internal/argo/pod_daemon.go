package argo

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// PodClock relates the clock of a pod's machine to that of the control plane.
type PodClock struct {
	// ScheduledAt is by the control plane's clock. It is zero if the pod does not say.
	ScheduledAt time.Time
	// FirstStart and LastStart are by the machine's: when it took the pod on, and started its last container.
	FirstStart, LastStart time.Time
}

func readClock(pod *corev1.Pod) (clock PodClock) {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionTrue {
			clock.ScheduledAt = condition.LastTransitionTime.Time
		}
	}
	if pod.Status.StartTime != nil {
		clock.FirstStart = pod.Status.StartTime.Time
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		var start time.Time
		if state := status.State; state.Running != nil {
			start = state.Running.StartedAt.Time
		} else if state.Terminated != nil {
			start = state.Terminated.StartedAt.Time
		}
		// Some runtimes give a container that never started the first second of 1970.
		if start.Unix() > 0 && status.RestartCount == 0 {
			clock.FirstStart, clock.LastStart = Earliest(clock.FirstStart, start), Latest(clock.LastStart, start)
		}
	}
	return clock
}

// restarted stands in for the reason of an end that the kubelet has counted and no longer describes.
const restarted = "Restarted"

func endedSidecars(pod *corev1.Pod) (ended []Container) {
	for _, status := range pod.Status.InitContainerStatuses {
		native := slices.ContainsFunc(pod.Spec.InitContainers, func(container corev1.Container) bool {
			return container.Name == status.Name && ptr.Deref(container.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
		})
		// An ordinary init container of a pod that ran has exited with 0, and was never restarted.
		failed := status.State.Terminated != nil && status.State.Terminated.ExitCode != 0
		if last := status.LastTerminationState.Terminated; last != nil {
			ended = append(ended, Container{status.Name, last.Reason, int(last.ExitCode), last.FinishedAt.Time})
		} else if status.RestartCount > 0 {
			ended = append(ended, Container{Name: status.Name, Reason: restarted})
		}
		if status.State.Terminated != nil && (native || failed) {
			ended = append(ended, endOf(status))
		}
	}
	return ended
}

// Ends lists every end of the pod's containers and sidecars.
func (p *Pod) Ends() []Container { return slices.Concat(p.Ended, p.EndedSidecars) }

// BeganToEnd reports that a container has ended, or that the pod has failed or is being deleted.
func (p *Pod) BeganToEnd() bool {
	return len(p.Ended)+len(p.EndedSidecars) > 0 || p.Failure != "" || !p.DeletedAt.IsZero()
}

// EndedAt returns a copy of the pod with its VersionAtEnd set.
func (p *Pod) EndedAt(version string) *Pod {
	ended := *p
	ended.VersionAtEnd = version
	return &ended
}

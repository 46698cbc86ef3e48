package argo

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

// clockSlack allows for the API server's clock being behind that of Argo's controller.
const clockSlack = 2 * time.Second

// Pod is the evidence in one of a Workflow's pods.
type Pod struct {
	Name        string
	PodUID      types.UID
	Workflow    string
	WorkflowUID types.UID
	NodeID      string
	IP          string
	Phase       corev1.PodPhase
	CreatedAt   time.Time
	// DeletedAt is when someone asked for the pod's deletion.
	DeletedAt time.Time
	// Failure is a cause that hit the whole pod, such as an eviction or a deadline.
	Failure string
	// Ended has the containers that have ended, but for init containers.
	Ended []Container
	// EndedSidecars has each end of a native sidecar, which Kubernetes lists among the init containers and restarts.
	EndedSidecars []Container
	// Clock has the times from which the error of the machine's clock can be bounded.
	Clock PodClock
	// VersionAtEnd is the resourceVersion in which the first of the pod's containers ended. It is empty if no
	// watch saw that happen.
	VersionAtEnd string
	// FailedInit is the init container that a failed pod never got past, or nil.
	FailedInit *Container
	// Leftover is set if containers still run although Argo's executor has ended.
	Leftover *Leftover
	// Unstarted reports a container that is still waiting to start.
	Unstarted bool
	// SetsProgress reports the progress annotation.
	SetsProgress bool
	// MayBeDaemon is false only where the pod carries its template, and that is no daemon.
	MayBeDaemon bool
	// Agent reports the pod that serves HTTP and Plugin nodes. It has no node, and runs until the Workflow ends.
	Agent bool
	// Instance is the id of the controller that created the pod.
	Instance string
	// Ready reports that all the pod's containers pass their readiness probes.
	Ready bool
	// ExecutorRuns reports that Argo's executor has started in the pod, and has not ended.
	ExecutorRuns bool
	// MountFailure is the kubelet's last Event about a volume that it cannot mount, if the Events were read.
	MountFailure string

	trouble *Trouble
}

// NodePods has the pod of each node for which one is known.
type NodePods map[*Node]*Pod

// Leftover is what still runs in a pod whose work is done.
type Leftover struct {
	Containers []string
	// KilledAt is the end of their grace period, by which they should have gone.
	KilledAt time.Time
}

// IsExecutor reports the container in which Argo waits for a pod's work and saves its outputs.
func IsExecutor(container string) bool { return container == "wait" || container == "supervisor" }

// Container is how one container ended.
type Container struct {
	Name, Reason string
	ExitCode     int
	FinishedAt   time.Time
}

// Describe says in words how the container ended.
func (c Container) Describe() string {
	return fmt.Sprintf("its container %q exited with %d", c.Name, c.ExitCode)
}

// NewPod takes the evidence from a pod.
func NewPod(pod *corev1.Pod) *Pod {
	p := &Pod{
		Name: pod.Name, PodUID: pod.UID, Workflow: pod.Labels[WorkflowLabel], NodeID: pod.Annotations[NodeIDAnnotation],
		IP: pod.Status.PodIP, Phase: pod.Status.Phase, CreatedAt: pod.CreationTimestamp.Time,
		Failure: podFailure(pod.Status), MayBeDaemon: mayBeDaemon(pod.Spec), Agent: pod.Labels[componentLabel] == "agent",
		Instance: pod.Labels[InstanceLabel], Ready: conditionOf(pod, corev1.PodReady).Status == corev1.ConditionTrue, trouble: troubleOf(pod),
	}
	_, p.SetsProgress = pod.Annotations[ProgressAnnotation]
	for _, owner := range pod.OwnerReferences {
		if owner.Kind == Kind {
			p.Workflow, p.WorkflowUID = owner.Name, owner.UID
		}
	}
	if pod.DeletionTimestamp != nil {
		p.DeletedAt = pod.DeletionTimestamp.Time
		if grace := pod.DeletionGracePeriodSeconds; grace != nil {
			p.DeletedAt = p.DeletedAt.Add(-time.Duration(*grace) * time.Second)
		}
	}
	p.readContainers(pod)
	if p.MayBeDaemon {
		p.Clock, p.EndedSidecars = readClock(pod), endedSidecars(pod)
	}
	return p
}

func (p *Pod) readContainers(pod *corev1.Pod) {
	var running []string
	for _, status := range pod.Status.ContainerStatuses {
		switch {
		case status.State.Terminated != nil:
			p.Ended = append(p.Ended, endOf(status))
		case status.State.Running != nil:
			running = append(running, status.Name)
			p.ExecutorRuns = p.ExecutorRuns || IsExecutor(status.Name)
		default:
			p.Unstarted = true
		}
	}
	executor := slices.IndexFunc(p.Ended, func(container Container) bool { return IsExecutor(container.Name) })
	if executor >= 0 && len(running) > 0 && !p.Finished() {
		grace := ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
		p.Leftover = &Leftover{running, p.Ended[executor].FinishedAt.Add(time.Duration(grace) * time.Second)}
	}
	if p.Phase != corev1.PodFailed {
		return
	}
	for _, status := range slices.Backward(pod.Status.InitContainerStatuses) {
		if end := status.State.Terminated; end != nil && end.ExitCode != 0 {
			p.FailedInit = new(endOf(status))
		}
	}
}

func endOf(status corev1.ContainerStatus) Container {
	end := status.State.Terminated
	return Container{status.Name, end.Reason, int(end.ExitCode), end.FinishedAt.Time}
}

// LastEnd is when the last of the pod's containers to have ended did so, or zero.
func (p *Pod) LastEnd() time.Time {
	var last time.Time
	for _, container := range p.Ended {
		last = Latest(last, container.FinishedAt)
	}
	return last
}

// DecodePod takes the evidence from a pod's JSON.
func DecodePod(raw []byte) (*Pod, error) {
	var pod corev1.Pod
	if err := unmarshal(raw, &pod); err != nil {
		return nil, err
	}
	return NewPod(&pod), nil
}

func podFailure(status corev1.PodStatus) string {
	if status.Reason != "" || status.Message != "" {
		return strings.Trim(status.Reason+": "+status.Message, ": ")
	}
	for _, condition := range status.Conditions {
		if condition.Type == corev1.DisruptionTarget && condition.Status == corev1.ConditionTrue {
			return "disrupted: " + condition.Reason
		}
	}
	return ""
}

func mayBeDaemon(spec corev1.PodSpec) bool {
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			for _, env := range containers[i].Env {
				if env.Name == "ARGO_TEMPLATE" && strings.HasPrefix(env.Value, "{") {
					return strings.Contains(env.Value, `"daemon":true`)
				}
			}
		}
	}
	return true
}

// Finished reports whether the pod can change no more.
func (p *Pod) Finished() bool { return p.Phase == corev1.PodSucceeded || p.Phase == corev1.PodFailed }

// Healthy reports that the pod runs, and that nothing has begun to end it.
func (p *Pod) Healthy() bool { return p.Phase == corev1.PodRunning && !p.BeganToEnd() }

// Of reports whether the pod belongs to the Workflow.
func (p *Pod) Of(workflow *Workflow) bool { return workflow.owns(p.Workflow, p.WorkflowUID) }

// Ran reports whether this pod is the node's, and not the one that a retry replaced under the same name.
func (p *Pod) Ran(node *Node) bool {
	if p.NodeID != node.ID || node.StartedAt.IsZero() {
		return false
	}
	return p.IP != "" && p.IP == node.PodIP || p.CreatedAt.IsZero() || !p.CreatedAt.Before(node.StartedAt.Add(-clockSlack))
}

// PodName returns the name of a node's pod, where every release of Argo agrees on it.
func PodName(workflow *Workflow, node *Node) (string, bool) {
	const longestPrefix = 242 // Argo cuts longer ones.
	template := node.TemplateName
	if node.TemplateRef != nil {
		template = node.TemplateRef.Template
	}
	prefix := workflow.Name + "-" + template
	hash, numbered := strings.CutPrefix(node.ID, workflow.Name+"-")
	certain := numbered && template != "" && len(prefix) <= longestPrefix && !strings.Contains(node.Name, ".inline") &&
		workflow.Annotations[podNameFormatAnnotation] == "v2"
	return prefix + "-" + hash, certain
}

// Container returns how a container ended, if the pod is known and it has.
func (p *Pod) Container(name string) (Container, bool) {
	if p != nil {
		for _, container := range p.Ended {
			if container.Name == name {
				return container, true
			}
		}
	}
	return Container{}, false
}

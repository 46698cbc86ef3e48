package simulate

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/test/explore/history"
	"github.com/wfmend/wfmend/test/explore/scenario"
)

const executorContainer = "wait"

// now is the time on the pod's node.
func (p *pod) now() metav1.Time {
	return metav1.NewTime(time.Now().Add(time.Duration(p.script.ClockAhead) * time.Second))
}

func (p *pod) startContainers() {
	running := func(container corev1.Container) corev1.ContainerStatus {
		return corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, Ready: true, Started: new(true),
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: p.now()}},
		}
	}
	address := fmt.Sprintf("10.88.%d.%d", rand.N(256), 1+rand.N(254))
	p.status = corev1.PodStatus{
		Phase: corev1.PodRunning, StartTime: new(p.now()), PodIP: address, PodIPs: []corev1.PodIP{{IP: address}},
	}
	for _, container := range p.object.Spec.Containers {
		p.status.ContainerStatuses = append(p.status.ContainerStatuses, running(container))
	}
	for _, container := range p.object.Spec.InitContainers {
		p.status.InitContainerStatuses = append(p.status.InitContainerStatuses, running(container))
		if container.RestartPolicy == nil {
			p.endContainer(container.Name, 0)
		}
	}
}

func (p *pod) container(name string) *corev1.ContainerStatus {
	for _, statuses := range [][]corev1.ContainerStatus{p.status.InitContainerStatuses, p.status.ContainerStatuses} {
		if at := slices.IndexFunc(statuses, func(status corev1.ContainerStatus) bool { return status.Name == name }); at >= 0 {
			return &statuses[at]
		}
	}
	return nil
}

// endContainer does nothing if the pod has no such container, or that has ended.
func (p *pod) endContainer(name string, code int32) {
	container := p.container(name)
	if container == nil || container.State.Running == nil {
		return
	}
	end := &corev1.ContainerStateTerminated{ExitCode: code, Reason: "Error", StartedAt: container.State.Running.StartedAt, FinishedAt: p.now()}
	if code == 0 {
		end.Reason = "Completed"
	}
	container.State, container.Ready, container.Started = corev1.ContainerState{Terminated: end}, false, new(false)
}

// killSidecar has it run out of memory. The kubelet starts a native one again.
func (p *pod) killSidecar() {
	sidecar := p.container(scenario.SidecarContainer)
	if sidecar.State.Running == nil {
		return
	}
	p.endContainer(sidecar.Name, killed)
	sidecar.State.Terminated.Reason = "OOMKilled"
	if p.script.Layout == scenario.NativeSidecar {
		sidecar.LastTerminationState, sidecar.RestartCount = sidecar.State, 1
		sidecar.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: p.now()}}
		sidecar.Ready, sidecar.Started = true, new(true)
	}
}

// endPod ends all that still runs. The exit code of a native sidecar does not count for the pod.
func (p *pod) endPod(code int32) {
	for _, container := range slices.Concat(p.status.InitContainerStatuses, p.status.ContainerStatuses) {
		p.endContainer(container.Name, code)
	}
	p.status.Phase = corev1.PodSucceeded
	for _, container := range p.status.ContainerStatuses {
		if container.State.Terminated.ExitCode != 0 {
			p.status.Phase = corev1.PodFailed
		}
	}
}

func (p *pod) reportStatus(ctx context.Context) error {
	ready := corev1.ConditionTrue
	if slices.ContainsFunc(p.status.ContainerStatuses, func(container corev1.ContainerStatus) bool { return !container.Ready }) {
		ready = corev1.ConditionFalse
	}
	p.status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}, {Type: corev1.ContainersReady, Status: ready}}
	patch, err := json.Marshal(struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Status   corev1.PodStatus  `json:"status"`
	}{metav1.ObjectMeta{UID: p.object.UID}, p.status})
	if err != nil {
		return err
	}
	_, err = p.cluster.core.CoreV1().Pods(p.object.Namespace).Patch(ctx, p.object.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	return err
}

type taskResult struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Outputs           scenario.Parameters `json:"outputs,omitzero"`
}

// reportResult writes the WorkflowTaskResult, which an earlier pod of the same node may have left.
func (p *pod) reportResult(ctx context.Context, complete bool, outputs []scenario.Parameter) error {
	owner := p.object.OwnerReferences[0]
	result := taskResult{Outputs: scenario.Parameters{Parameters: outputs}}
	result.APIVersion, result.Kind = owner.APIVersion, "WorkflowTaskResult"
	result.Name, result.OwnerReferences = p.object.Annotations[history.ArgoPrefix+"node-id"], []metav1.OwnerReference{owner}
	result.Labels = map[string]string{
		history.ArgoPrefix + "workflow": owner.Name, history.ArgoPrefix + "report-outputs-completed": strconv.FormatBool(complete),
	}
	results := p.cluster.resource(p.object.Namespace, "workflowtaskresults")
	if complete {
		if err := results.patch(ctx, result.Name, result); !apierrors.IsNotFound(err) {
			return err
		}
	}
	err := results.create(ctx, result)
	if apierrors.IsAlreadyExists(err) {
		return results.patch(ctx, result.Name, result)
	}
	return err
}

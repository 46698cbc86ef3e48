package kube

import (
	"context"
	"encoding/json"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/internal/argo"
)

// Remedies makes the writes of `wfmend free`, for which the operator has no right. Each names the pod's
// uid, so that none can hit a newer pod of the same name.
type Remedies struct {
	client *Client
	dryRun []string
}

// Remedies with dryRun has the API server check each write without storing it.
func (c *Client) Remedies(dryRun bool) Remedies {
	if dryRun {
		return Remedies{c, []string{metav1.DryRunAll}}
	}
	return Remedies{client: c}
}

// noImage cannot be pulled, so the kubelet starts nothing in the place of a container that it kills.
const noImage = "stopped.invalid/sidecar"

type podPatch struct {
	Metadata struct {
		UID            types.UID         `json:"uid"`
		Labels         map[string]string `json:"labels,omitempty"`
		DropFinalizers []string          `json:"$deleteFromPrimitiveList/finalizers,omitempty"`
	} `json:"metadata"`
	Spec struct {
		Containers []containerImage `json:"containers"`
	} `json:"spec,omitzero"`
}

type containerImage struct {
	Name  string `json:"name"`
	Image string `json:"image"`
}

// StopPod implements free.Cluster. Argo no longer sees a pod that is labelled as completed, and so would
// never remove its finalizer.
func (r Remedies) StopPod(ctx context.Context, namespace string, pod *argo.Pod) error {
	var patch podPatch
	patch.Metadata.Labels = map[string]string{argo.CompletedLabel: "true"}
	patch.Metadata.DropFinalizers = []string{argo.PodFinalizer}
	if err := r.patchPod(ctx, namespace, pod, patch); err != nil {
		return err
	}
	return r.deletePod(ctx, namespace, pod, nil)
}

// ForceDeletePod implements free.Cluster.
func (r Remedies) ForceDeletePod(ctx context.Context, namespace string, pod *argo.Pod) error {
	return r.deletePod(ctx, namespace, pod, new(int64(0)))
}

// KillContainers implements free.Cluster. The kubelet kills a container whose image has changed.
func (r Remedies) KillContainers(ctx context.Context, namespace string, pod *argo.Pod, containers []string) error {
	var patch podPatch
	for _, name := range containers {
		patch.Spec.Containers = append(patch.Spec.Containers, containerImage{name, noImage})
	}
	return r.patchPod(ctx, namespace, pod, patch)
}

func (r Remedies) patchPod(ctx context.Context, namespace string, pod *argo.Pod, patch podPatch) error {
	patch.Metadata.UID = pod.PodUID
	encoded, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	_, err = r.client.Core.Pods(namespace).Patch(ctx, pod.Name, types.StrategicMergePatchType, encoded, metav1.PatchOptions{FieldManager: fieldManager, DryRun: r.dryRun})
	return unlessGone(err)
}

func (r Remedies) deletePod(ctx context.Context, namespace string, pod *argo.Pod, graceSeconds *int64) error {
	options := metav1.DeleteOptions{DryRun: r.dryRun, GracePeriodSeconds: graceSeconds, Preconditions: metav1.NewUIDPreconditions(string(pod.PodUID))}
	return unlessGone(r.client.Core.Pods(namespace).Delete(ctx, pod.Name, options))
}

// LabelTaskResult implements free.Cluster.
func (r Remedies) LabelTaskResult(ctx context.Context, key types.NamespacedName, label, value string) error {
	var patch struct {
		Metadata struct {
			Labels map[string]*string `json:"labels"`
		} `json:"metadata"`
	}
	patch.Metadata.Labels = map[string]*string{label: nil}
	if value != "" {
		patch.Metadata.Labels[label] = &value
	}
	encoded, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	_, err = r.client.Metadata.Resource(argo.TaskResults).Namespace(key.Namespace).
		Patch(ctx, key.Name, types.MergePatchType, encoded, metav1.PatchOptions{FieldManager: fieldManager, DryRun: r.dryRun})
	return unlessGone(err)
}

func unlessGone(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

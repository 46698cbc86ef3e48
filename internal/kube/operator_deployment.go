package kube

import (
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// Deployment is an installed operator, whether or not it runs.
type Deployment struct {
	Namespace, Name string
	// Wanted and Ready count its replicas.
	Wanted, Ready int32
	// Fault says why none is ready, as far as Kubernetes tells.
	Fault string
}

// Deployments lists the operator's in a namespace, or in any for "".
func (c *Client) Deployments(ctx context.Context, namespace string) ([]Deployment, error) {
	list, err := listAs[appsv1.DeploymentList](ctx, c, appsv1.SchemeGroupVersion.WithResource("deployments"), namespace, nameLabel+"="+appName)
	if err != nil {
		return nil, err
	}
	var deployments []Deployment
	for i := range list.Items {
		object := &list.Items[i]
		deployment := Deployment{
			Namespace: object.Namespace, Name: object.Name, Wanted: ptr.Deref(object.Spec.Replicas, 1), Ready: object.Status.ReadyReplicas,
		}
		if deployment.Ready == 0 {
			if deployment.Fault, err = c.deploymentFault(ctx, object); err != nil {
				return nil, err
			}
		}
		deployments = append(deployments, deployment)
	}
	return deployments, nil
}

func (c *Client) deploymentFault(ctx context.Context, deployment *appsv1.Deployment) (string, error) {
	for _, condition := range deployment.Status.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue {
			return condition.Message, nil
		}
	}
	pods, err := c.Core.Pods(deployment.Namespace).List(ctx, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(deployment.Spec.Selector)})
	if apierrors.IsForbidden(err) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	for i := range pods.Items {
		if fault := podFault(&pods.Items[i].Status); fault != "" {
			return fault, nil
		}
	}
	return "", nil
}

func podFault(status *corev1.PodStatus) string {
	for _, condition := range status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return condition.Message
		}
	}
	for i := range status.ContainerStatuses {
		container := &status.ContainerStatuses[i]
		if end := container.LastTerminationState.Terminated; end != nil {
			return fmt.Sprintf("its container keeps ending (%s, exit code %d)", end.Reason, end.ExitCode)
		}
		if waiting := container.State.Waiting; waiting != nil {
			return strings.Trim(waiting.Reason+": "+waiting.Message, ": ")
		}
	}
	return ""
}

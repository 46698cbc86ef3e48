package kube

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/wfmend/wfmend/internal/argo"
)

// maxPodGets is where one list becomes cheaper, although it makes the server scan the namespace.
const maxPodGets = 8

// Pods implements mend.Source.
func (c *Client) Pods(ctx context.Context, workflow *argo.Workflow, nodes []*argo.Node) (existing, gone []*argo.Pod, err error) {
	uncertain := slices.ContainsFunc(nodes, func(node *argo.Node) bool {
		_, certain := argo.PodName(workflow, node)
		return !certain
	})
	if nodes == nil || len(nodes) > maxPodGets || uncertain {
		existing, err = c.listPods(ctx, workflow)
		return existing, nil, err
	}
	for _, node := range nodes {
		name, _ := argo.PodName(workflow, node)
		pod, err := c.Core.Pods(workflow.Namespace).Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return nil, nil, err
		}
		existing = append(existing, argo.NewPod(pod))
	}
	return existing, nil, nil
}

func (c *Client) listPods(ctx context.Context, workflow *argo.Workflow) ([]*argo.Pod, error) {
	selector, err := labels.ValidatedSelectorFromSet(labels.Set{argo.WorkflowLabel: workflow.Name})
	if err != nil {
		return nil, nil //nolint:nilerr // No pod can carry a label that is not valid.
	}
	var pods []*argo.Pod
	for options := (metav1.ListOptions{LabelSelector: selector.String(), Limit: PageSize}); ; {
		page, err := c.Core.Pods(workflow.Namespace).List(ctx, options)
		if err != nil {
			return nil, err
		}
		for i := range page.Items {
			pods = append(pods, argo.NewPod(&page.Items[i]))
		}
		if options.Continue = page.Continue; options.Continue == "" {
			return pods, nil
		}
	}
}

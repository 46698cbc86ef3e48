package kube

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/wfmend/wfmend/internal/argo"
)

// TaskResults lists a Workflow's WorkflowTaskResults. It reads their metadata only, and so no outputs.
func (c *Client) TaskResults(ctx context.Context, workflow *argo.Workflow) ([]*argo.TaskResult, error) {
	selector, err := labels.ValidatedSelectorFromSet(labels.Set{argo.WorkflowLabel: workflow.Name})
	if err != nil {
		return nil, nil //nolint:nilerr // No result can carry a label that is not valid.
	}
	var results []*argo.TaskResult
	options := metav1.ListOptions{LabelSelector: selector.String(), Limit: PageSize}
	for {
		page, err := c.Metadata.Resource(argo.TaskResults).Namespace(workflow.Namespace).List(ctx, options)
		if err != nil {
			return nil, err
		}
		for i := range page.Items {
			results = append(results, argo.NewTaskResult(&page.Items[i]))
		}
		if page.Continue == "" {
			return results, nil
		}
		options.Continue = page.Continue
	}
}

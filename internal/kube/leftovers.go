package kube

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wfmend/wfmend/internal/argo"
)

// Delete deletes one of a Workflow's objects, unless it is gone already.
func (c *Client) Delete(ctx context.Context, resource schema.GroupVersionResource, namespace, name string, options metav1.DeleteOptions) error {
	err := c.Metadata.Resource(resource).Namespace(namespace).Delete(ctx, name, options)
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// Claims returns when each of the volume claims that Argo made for a Workflow was created. It leaves out
// those that are being deleted.
func (c *Client) Claims(ctx context.Context, workflow *argo.Workflow) (map[string]time.Time, error) {
	list, err := c.Core.PersistentVolumeClaims(workflow.Namespace).List(ctx, metav1.ListOptions{LabelSelector: argo.WorkflowLabel + "=" + workflow.Name})
	if err != nil {
		return nil, err
	}
	claims := map[string]time.Time{}
	for i := range list.Items {
		if claim := &list.Items[i]; claim.DeletionTimestamp == nil {
			claims[claim.Name] = claim.CreationTimestamp.Time
		}
	}
	return claims, nil
}

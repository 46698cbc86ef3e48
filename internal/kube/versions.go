package kube

import (
	"bytes"
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
)

// GetVersion reads a Workflow as it was at a resourceVersion, which only a list can do. It gives nil once the
// API server has forgotten that version, by default after five minutes.
func (c *Client) GetVersion(ctx context.Context, key types.NamespacedName, version string) (workflow []byte, err error) {
	page, err := body(workflows(c.raw.Get(), key.Namespace).
		Param("fieldSelector", fields.OneTermEqualSelector(metav1.ObjectNameField, key.Name).String()).
		Param("resourceVersion", version).Param("resourceVersionMatch", string(metav1.ResourceVersionMatchExact)).Do(ctx))
	if apierrors.IsResourceExpired(err) || apierrors.IsGone(err) || apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	_, err = visitPage(bytes.NewReader(page), func(raw []byte) error {
		workflow = bytes.Clone(raw)
		return nil
	})
	return workflow, err
}

package kube

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/wfmend/wfmend/internal/argo"
)

const (
	// mountPatience is ample for a pod whose volumes are there.
	mountPatience = 2 * time.Minute
	// maxMountReads bounds the requests for a fan-out, whose pods all have the same volumes.
	maxMountReads = 3
)

// AddMountFailures reads why the kubelet has not set up a pod, which only its Events say. Without the right
// to list those, it adds nothing.
func (c *Client) AddMountFailures(ctx context.Context, namespace string, pods []*argo.Pod) {
	reads := 0
	for _, pod := range pods {
		since := pod.Trouble().UnpreparedSince
		if since.IsZero() || time.Since(since) < mountPatience || reads == maxMountReads {
			continue
		}
		reads++
		selector := fields.OneTermEqualSelector("involvedObject.uid", string(pod.PodUID)).String()
		events, err := c.Core.Events(namespace).List(ctx, metav1.ListOptions{FieldSelector: selector})
		if err != nil || len(events.Items) == 0 {
			continue
		}
		// Any later Event shows that the kubelet has got further.
		newest := slices.MaxFunc(events.Items, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
		if newest.Reason == "FailedMount" {
			pod.MountFailure = newest.Message
		}
	}
}

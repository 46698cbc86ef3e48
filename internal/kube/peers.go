package kube

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wfmend/wfmend/internal/argo"
)

// Peers lists the Workflows of a namespace, or of all for "". Of the completed ones, which are most, it
// reads only the metadata.
func (c *Client) Peers(ctx context.Context, namespace string) ([]argo.Peer, error) {
	var peers []argo.Peer
	err := c.List(ctx, namespace, argo.CompletedLabel+"!=true", func(raw []byte) error {
		workflow, _ := argo.DecodeWorkflow(raw) // One that cannot be read still has its metadata.
		peers = append(peers, workflow.Peer())
		return nil
	})
	if err != nil {
		return nil, err
	}
	for options := (metav1.ListOptions{LabelSelector: argo.CompletedLabel + "=true", Limit: PageSize}); ; {
		page, err := c.Metadata.Resource(argo.Workflows).Namespace(namespace).List(ctx, options)
		if err != nil {
			return nil, err
		}
		for i := range page.Items {
			peers = append(peers, argo.NewPeer(&page.Items[i]))
		}
		if options.Continue = page.Continue; options.Continue == "" {
			return peers, nil
		}
	}
}

// Package nodestore reads and writes a Workflow's nodes wherever Argo keeps them: inline, compressed
// or offloaded to its database.
package nodestore

import (
	"context"
	"encoding/json"

	"github.com/wfmend/wfmend/internal/argo"
)

// MaxBytes limits a Workflow's nodes as JSON. The most that fits into etcd compressed is about 30 MiB.
const MaxBytes = 64 << 20

// Nodes is one Workflow's node map.
type Nodes interface {
	// JSON returns the map. A map that is not inline is inflated anew at each call, so that it takes
	// memory only while the caller needs it.
	JSON() []byte
	// Store takes a merge patch of the map, and returns what the Workflow's own patch must carry.
	Store(ctx context.Context, patch []byte) (Fields, error)
}

// Fields are the three status fields that locate the nodes, as part of a merge patch. One is set.
type Fields struct {
	Nodes           json.RawMessage `json:"nodes,omitempty"`
	CompressedNodes string          `json:"compressedNodes,omitempty"`
	OffloadVersion  string          `json:"offloadNodeStatusVersion,omitempty"`
}

// Load finds the nodes in Argo's order of precedence. offloads is nil without a database.
func Load(ctx context.Context, workflow *argo.Workflow, offloads Offloads) (Nodes, error) {
	return LoadWithin(ctx, workflow, offloads, nil)
}

// LoadWithin is Load for a caller with a Budget. It waits until the reservation covers the nodes,
// unless they are inline, which the API server keeps small.
func LoadWithin(ctx context.Context, workflow *argo.Workflow, offloads Offloads, reservation *Reservation) (Nodes, error) {
	switch {
	case workflow.NodesAreInline():
		return inline(workflow.Status.Nodes), nil
	case workflow.Status.OffloadVersion != "":
		return loadOffloaded(ctx, workflow, offloads, reservation)
	}
	nodes, err := loadCompressed(workflow.Status.CompressedNodes)
	if err != nil {
		return nil, err
	}
	return nodes, reservation.cover(ctx, nodes.size)
}

type inline []byte

func (n inline) JSON() []byte { return n }

func (n inline) Store(_ context.Context, patch []byte) (Fields, error) {
	return Fields{Nodes: patch}, nil
}

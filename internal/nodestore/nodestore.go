// Package nodestore reads and writes a Workflow's nodes wherever Argo keeps them: inline, compressed
// or offloaded to its database.
package nodestore

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/wfmend/wfmend/internal/argo"
)

// MaxBytes limits a Workflow's nodes as JSON. The most that fits into etcd compressed is about 30 MiB.
const MaxBytes = 64 << 20

// Nodes is one Workflow's node map.
type Nodes interface {
	// JSON returns the map.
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
	switch status := workflow.Status; {
	case status.OffloadVersion != "":
		return loadOffloaded(ctx, workflow, offloads)
	case status.CompressedNodes != "" && isEmpty(status.Nodes):
		return loadCompressed(status.CompressedNodes)
	default:
		return inline(status.Nodes), nil
	}
}

func isEmpty(nodes []byte) bool {
	return !bytes.ContainsRune(nodes, '"')
}

type inline []byte

func (n inline) JSON() []byte { return n }

func (n inline) Store(_ context.Context, patch []byte) (Fields, error) {
	return Fields{Nodes: patch}, nil
}

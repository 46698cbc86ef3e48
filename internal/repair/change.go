// Package repair turns findings into one edit of a Workflow's raw JSON, with its derived sums and its
// ledger, and takes such edits back.
package repair

import (
	"context"
	"encoding/json"
	"errors"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/nodestore"
)

// ErrLedgerTooLarge is returned for a change whose record would not fit.
var ErrLedgerTooLarge = v1alpha1.ErrLedgerTooLarge

// Change is everything that one patch alters.
type Change struct {
	// Entries are the ledger's entries that this change adds or undoes.
	Entries []v1alpha1.Repair
	Ledger  v1alpha1.Ledger

	workflow *argo.Workflow
	graph    *argo.Graph
	nodes    map[*argo.Node]v1alpha1.NodeValues
	progress string
	encoded  string
	// compressed is set if Fit has compressed the changed nodes already.
	compressed *nodestore.Fields
}

func newChange(workflow *argo.Workflow, graph *argo.Graph, ledger v1alpha1.Ledger) *Change {
	return &Change{
		Ledger: ledger, workflow: workflow, graph: graph,
		nodes: map[*argo.Node]v1alpha1.NodeValues{}, progress: workflow.Status.Progress,
	}
}

// values returns a node's fields as they are after the change.
func (c *Change) values(node *argo.Node) v1alpha1.NodeValues {
	if values, ok := c.nodes[node]; ok {
		return values
	}
	return node.Values()
}

// seal encodes a ledger that has grown.
func (c *Change) seal() (err error) {
	if c.encoded, err = c.Ledger.Encode(); err != nil {
		return err
	}
	if len(c.encoded) > v1alpha1.MaxPackedLedgerBytes {
		return ErrLedgerTooLarge
	}
	return nil
}

type mergePatch struct {
	Metadata struct {
		ResourceVersion string            `json:"resourceVersion,omitempty"`
		Labels          map[string]string `json:"labels,omitempty"`
		Annotations     map[string]string `json:"annotations"`
	} `json:"metadata"`
	Status struct {
		nodestore.Fields
		Progress json.RawMessage `json:"progress,omitempty"`
	} `json:"status,omitzero"`
}

// Patch stores the changed nodes, and returns the one merge patch that commits the change. The patch
// fails with a conflict if the Workflow has changed since it was read.
func (c *Change) Patch(ctx context.Context, nodes nodestore.Nodes, rearchive bool) ([]byte, error) {
	var patch mergePatch
	patch.Metadata.ResourceVersion = c.workflow.ResourceVersion
	patch.Metadata.Annotations = map[string]string{v1alpha1.LedgerAnnotation: c.encoded}
	if rearchive {
		patch.Metadata.Labels = map[string]string{argo.ArchivingLabel: argo.ArchivingPending}
	}
	if c.progress != c.workflow.Status.Progress {
		patch.Status.Progress = stringOrNull(c.progress)
	}
	switch {
	case c.compressed != nil:
		patch.Status.Fields = *c.compressed
	case len(c.nodes) > 0:
		nodesPatch, err := c.nodesPatch()
		if err != nil {
			return nil, err
		}
		if patch.Status.Fields, err = nodes.Store(ctx, nodesPatch); err != nil {
			return nil, err
		}
	}
	return json.Marshal(patch)
}

func (c *Change) nodesPatch() ([]byte, error) {
	before, after, err := c.changedValues()
	if err != nil {
		return nil, err
	}
	return jsonpatch.CreateMergePatch(before, after)
}

// changedValues gives the changed nodes' values as JSON, before and after the change.
func (c *Change) changedValues() (beforeJSON, afterJSON []byte, err error) {
	before, after := map[string]v1alpha1.NodeValues{}, map[string]v1alpha1.NodeValues{}
	for node, values := range c.nodes {
		before[node.ID], after[node.ID] = node.Values(), values
	}
	beforeJSON, beforeErr := json.Marshal(before)
	afterJSON, afterErr := json.Marshal(after)
	return beforeJSON, afterJSON, errors.Join(beforeErr, afterErr)
}

func stringOrNull(text string) json.RawMessage {
	if text == "" {
		return json.RawMessage("null")
	}
	quoted, _ := json.Marshal(text) // A string always encodes.
	return quoted
}

package repair

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/nodestore"
)

const (
	// MaxWorkflowBytes is Argo's default limit for a Workflow as JSON. Argo cannot store a Workflow that
	// passes it even with compressed nodes, so the next retry, or the next step, would fail.
	MaxWorkflowBytes = 1 << 20

	// maxNodesKeptInline is also in config/admission/policy.yaml, which up to this number checks each
	// node's fields, and so cannot allow a blob in their place.
	maxNodesKeptInline = 500

	// The API server adds managedFields for a patch: one entry, with a part for each inline node.
	managedBytes        = 1 << 10
	managedBytesPerNode = 128
)

// ErrWorkflowTooLarge is returned for a change that would take a Workflow past Argo's limit.
var ErrWorkflowTooLarge = fmt.Errorf("the Workflow would exceed Argo's limit of %d MiB", MaxWorkflowBytes>>20)

// Fit keeps the changed Workflow within Argo's limit. Like Argo, it compresses inline nodes if it must.
// A Workflow that is past the limit already has a higher one, or is a copy that a reader has inflated.
func (c *Change) Fit(nodes nodestore.Nodes) error {
	workflow := c.workflow
	if contentSize(workflow) > MaxWorkflowBytes {
		return nil
	}
	before, after, err := c.changedValues()
	if err != nil {
		return err
	}
	growth := len(after) - len(before)
	room := MaxWorkflowBytes - workflow.Size - managedBytes -
		len(stringOrNull(c.encoded)) + len(stringOrNull(workflow.Annotations[v1alpha1.LedgerAnnotation]))
	switch {
	case len(c.nodes) == 0 && room < 0:
		return ErrWorkflowTooLarge // Evidence is not worth rewriting the nodes.
	case len(c.nodes) == 0:
	case workflow.NodesAreInline():
		if growth+managedBytesPerNode*len(c.nodes) <= room {
			return nil
		}
		if len(c.graph.Nodes) <= maxNodesKeptInline {
			return ErrWorkflowTooLarge
		}
		if err := c.compress(nodestore.Compressed(nodes), room+len(workflow.Status.Nodes)); err != nil {
			return err
		}
		c.compressed.Nodes = json.RawMessage("null")
	case workflow.Status.OffloadVersion == "":
		// Compressing takes long, so it is left to Patch if even a blob of twice the size would fit.
		blob := len(workflow.Status.CompressedNodes)
		if blob+2*len(after) > room {
			return c.compress(nodes, room+blob)
		}
	case room < 0:
		return ErrWorkflowTooLarge
	}
	return nil
}

// contentSize leaves out the metadata. The API server adds managedFields after Argo has checked the size,
// so those can take a Workflow past a limit that does apply to it.
func contentSize(workflow *argo.Workflow) int {
	status := workflow.Status
	size := len(workflow.Spec) + len(status.StoredSpec) + len(status.Nodes) + len(status.CompressedNodes)
	for _, template := range status.StoredTemplates {
		size += len(template)
	}
	return size
}

func (c *Change) compress(nodes nodestore.Nodes, room int) error {
	patch, err := c.nodesPatch()
	if err != nil {
		return err
	}
	fields, err := nodes.Store(context.Background(), patch) // Compressing waits for nothing.
	if err != nil {
		return err
	}
	if len(fields.CompressedNodes) > room {
		return ErrWorkflowTooLarge
	}
	c.compressed = &fields
	return nil
}

package history

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/test/explore/scenario"
)

// ArgoPrefix starts the keys of Argo's labels and annotations.
const ArgoPrefix = "workflows.argoproj.io/"

// Phase is that of a node or a Workflow.
type Phase string

// The phases that need a name.
const (
	Pending   Phase = "Pending"
	Running   Phase = "Running"
	Succeeded Phase = "Succeeded"
	Failed    Phase = "Failed"
	Error     Phase = "Error"
	Skipped   Phase = "Skipped"
	Omitted   Phase = "Omitted"
)

// Open reports whether the node has yet to end.
func (p Phase) Open() bool { return p == Pending || p == Running }

// Red reports a failure of either kind.
func (p Phase) Red() bool { return p == Failed || p == Error }

// Workflow is one state of a Workflow.
type Workflow struct {
	Name, ResourceVersion string
	Completed, Compressed bool
	Ledger                string
	Parameters            []scenario.Parameter
	Phase                 Phase
	StartedAt             string
	Nodes                 map[Path]*Node
}

// Node is one of a Workflow's nodes.
type Node struct {
	Path     Path
	Type     string
	Phase    Phase
	Message  string
	Template string
	// Boundary is the Steps or DAG node around it.
	Boundary Path
	// Children run next. They are not what it contains.
	Children []Path
	// Served says that Argo once took it for a daemon that is ready, and Daemoned that Argo still does.
	Served, Daemoned bool
	Memoized         bool
}

// StartsRun reports whether a retry or a resubmit lies between an earlier state and this one.
func (w *Workflow) StartsRun(before *Workflow) bool {
	return before.StartedAt != "" && (w.Name != before.Name || w.StartedAt != before.StartedAt)
}

type storedWorkflow struct {
	Metadata metav1.ObjectMeta
	Spec     struct{ Arguments scenario.Parameters }
	Status   struct {
		Phase           Phase
		StartedAt       string
		Nodes           map[string]storedNode
		CompressedNodes []byte
	}
}

type storedNode struct {
	Name, Type, Message, BoundaryID, TemplateName, PodIP string
	Phase                                                Phase
	TemplateRef                                          scenario.TemplateRef
	Children                                             []string
	Daemoned                                             bool
	MemoizationStatus                                    *struct{}
}

// DecodeWorkflow reads a Workflow whose nodes are inline, or compressed with gzip.
func DecodeWorkflow(object []byte) (*Workflow, error) {
	var stored storedWorkflow
	if err := json.Unmarshal(object, &stored); err != nil {
		return nil, err
	}
	metadata, status := stored.Metadata, stored.Status
	workflow := &Workflow{
		Name: metadata.Name, ResourceVersion: metadata.ResourceVersion,
		Completed: metadata.Labels[ArgoPrefix+"completed"] == "true", Compressed: len(status.CompressedNodes) > 0,
		Ledger: metadata.Annotations[v1alpha1.LedgerAnnotation], Parameters: stored.Spec.Arguments.Parameters,
		Phase: status.Phase, StartedAt: status.StartedAt, Nodes: map[Path]*Node{},
	}
	if workflow.Compressed && len(status.Nodes) == 0 {
		text, err := gzip.NewReader(bytes.NewReader(status.CompressedNodes))
		if err != nil {
			return nil, err
		}
		if err := json.NewDecoder(text).Decode(&status.Nodes); err != nil {
			return nil, err
		}
	}
	pathOf := func(id string) Path { return Path(strings.TrimPrefix(status.Nodes[id].Name, metadata.Name)) }
	for id, each := range status.Nodes {
		node := &Node{
			Path: pathOf(id), Type: each.Type, Phase: each.Phase, Message: each.Message,
			Template: cmp.Or(each.TemplateName, each.TemplateRef.Template), Boundary: pathOf(each.BoundaryID),
			Served: each.PodIP != "", Daemoned: each.Daemoned, Memoized: each.MemoizationStatus != nil,
		}
		for _, child := range each.Children {
			if _, exists := status.Nodes[child]; exists {
				node.Children = append(node.Children, pathOf(child))
			}
		}
		workflow.Nodes[node.Path] = node
	}
	return workflow, nil
}

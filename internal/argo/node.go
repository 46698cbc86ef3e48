package argo

import (
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wfmend/wfmend/api/v1alpha1"
)

// Phase is the phase of a node or a Workflow.
type Phase string

// The phases.
const (
	Pending   Phase = "Pending"
	Running   Phase = "Running"
	Succeeded Phase = "Succeeded"
	Skipped   Phase = "Skipped"
	Omitted   Phase = "Omitted"
	Failed    Phase = "Failed"
	Error     Phase = "Error"
)

// Open reports whether the phase is not final.
func (p Phase) Open() bool { return p == Pending || p == Running }

// Bad reports whether the phase is a failure.
func (p Phase) Bad() bool { return p == Failed || p == Error }

// LeftOut reports whether the node was not run, because of `when` or by `depends`.
func (p Phase) LeftOut() bool { return p == Skipped || p == Omitted }

// Known reports whether Argo gives nodes this phase.
func (p Phase) Known() bool { return p.Open() || p.Bad() || p.LeftOut() || p == Succeeded }

// NodeType is the type of a node.
type NodeType string

// The node types.
const (
	TypePod       NodeType = "Pod"
	TypeContainer NodeType = "Container"
	TypeHTTP      NodeType = "HTTP"
	TypePlugin    NodeType = "Plugin"
	TypeSuspend   NodeType = "Suspend"
	TypeSkipped   NodeType = "Skipped"
	TypeSteps     NodeType = "Steps"
	TypeStepGroup NodeType = "StepGroup"
	TypeDAG       NodeType = "DAG"
	TypeTaskGroup NodeType = "TaskGroup"
	TypeRetry     NodeType = "Retry"
)

// Group reports whether nodes of this type take their phase from other nodes.
func (t NodeType) Group() bool {
	return t == TypeSteps || t == TypeStepGroup || t == TypeDAG || t == TypeTaskGroup || t == TypeRetry
}

// Work reports whether nodes of this type do something themselves, and so count towards progress.
func (t NodeType) Work() bool {
	return t == TypePod || t == TypeContainer || t == TypeHTTP || t == TypePlugin || t == TypeSuspend
}

// Node is one entry of status.nodes.
type Node struct {
	ID                string           `json:"id"`
	Name              string           `json:"name"`
	DisplayName       string           `json:"displayName"`
	Type              NodeType         `json:"type"`
	Phase             Phase            `json:"phase"`
	Message           string           `json:"message"`
	StartedAt         time.Time        `json:"startedAt"`
	FinishedAt        time.Time        `json:"finishedAt"`
	Progress          string           `json:"progress"`
	ResourcesDuration map[string]int64 `json:"resourcesDuration"`
	BoundaryID        string           `json:"boundaryID"`
	Children          []string         `json:"children"`
	TemplateName      string           `json:"templateName"`
	TemplateScope     string           `json:"templateScope"`
	TemplateRef       *TemplateRef     `json:"templateRef"`
	PodIP             string           `json:"podIP"`
	Daemoned          bool             `json:"daemoned"`
	TaskResultSynced  bool             `json:"taskResultSynced"`
	Inputs            jsontext.Value   `json:"inputs"`
	Outputs           Outputs          `json:"outputs"`
	Memoization       struct {
		Hit bool `json:"hit"`
	} `json:"memoizationStatus"`
	Lock struct {
		Waiting string `json:"waiting"`
	} `json:"synchronizationStatus"`

	Place `json:"-"`
}

// Outputs are those that a template declares or a node has.
type Outputs struct {
	ExitCode   ExitCode `json:"exitCode"`
	Parameters []Output `json:"parameters"`
	Artifacts  []Output `json:"artifacts"`
}

// Output is one parameter or artifact.
type Output struct {
	Name     string `json:"name"`
	Optional bool   `json:"optional"`
}

// Repaired reports whether wfmend wrote the node's phase and times. A retry clears the mark.
func (n *Node) Repaired() bool { return strings.HasPrefix(n.Message, v1alpha1.MessagePrefix) }

// WasDaemon reports whether the node became a ready daemon: Argo records a podIP for no other.
func (n *Node) WasDaemon() bool { return n.Type == TypePod && n.PodIP != "" }

// Label is the node's name as `argo get` shows it.
func (n *Node) Label() string {
	if n.DisplayName != "" {
		return n.DisplayName
	}
	return n.Name
}

// Values returns the fields that a repair may change.
func (n *Node) Values() v1alpha1.NodeValues {
	return v1alpha1.NodeValues{
		Phase: string(n.Phase), Message: n.Message, StartedAt: n.StartedAt, FinishedAt: n.FinishedAt,
		Progress: n.Progress, ResourcesDuration: n.ResourcesDuration,
	}
}

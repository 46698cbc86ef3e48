package argo

import (
	"fmt"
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

// Oddity is what is wrong with a node that Argo would not write. It is zero for any other.
type Oddity uint8

const (
	lacksIdentity Oddity = iota + 1
	sharesName
	unknownType
	unknownPhase
	lacksBoundary
	belongsInDAG
)

func (o Oddity) String() string {
	return [...]string{
		lacksIdentity: "has no name, or not the id that it is filed under",
		sharesName:    "shares its name with another node",
		unknownType:   "has a type that wfmend does not know",
		unknownPhase:  "has a phase that wfmend does not know",
		lacksBoundary: "lies in a DAG or steps template whose node is missing",
		belongsInDAG:  "is a step in a form that the known releases of Argo give only to tasks",
	}[o]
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
	// Outbound has the ids of the last steps in a template, from which Argo links what follows.
	Outbound      []string     `json:"outboundNodes"`
	TemplateName  string       `json:"templateName"`
	TemplateScope string       `json:"templateScope"`
	TemplateRef   *TemplateRef `json:"templateRef"`
	PodIP         string       `json:"podIP"`
	Daemoned      bool         `json:"daemoned"`
	// TaskResultSynced is nil before Argo 3.7.1. True proves nothing, since some nodes start so.
	TaskResultSynced *bool          `json:"taskResultSynced"`
	Inputs           jsontext.Value `json:"inputs"`
	Outputs          Outputs        `json:"outputs"`
	Memoization      struct {
		Hit bool `json:"hit"`
	} `json:"memoizationStatus"`
	Lock struct {
		Waiting string `json:"waiting"`
	} `json:"synchronizationStatus"`

	// Oddity says what is wrong with a node that Argo would not write, such as one without a name.
	Oddity Oddity `json:"-"`

	Place `json:"-"`
}

// Odd reports a node that the rules could misread.
func (n *Node) Odd() bool { return n.Oddity != 0 }

// Repaired reports whether wfmend wrote the node's phase and times. A retry clears the mark.
func (n *Node) Repaired() bool { return strings.HasPrefix(n.Message, v1alpha1.MessagePrefix) }

// IsLeaf reports a node that has its result from no other, as a group does that found it in the cache.
func (n *Node) IsLeaf() bool { return !n.Type.Group() || n.Memoization.Hit }

// Copied reports a pod that had succeeded in the Workflow which `argo resubmit --memoized` made this one from.
func (n *Node) Copied() bool {
	return n.Phase == Skipped && strings.HasPrefix(n.Message, "original pod: ")
}

// PodDeletedMessage is also what Argo writes over the result of a finished pod that it has stopped watching.
const PodDeletedMessage = "pod deleted"

// CalledDeleted reports a failure that Argo puts down to a deleted pod.
func (n *Node) CalledDeleted() bool { return n.Phase.Bad() && n.Message == PodDeletedMessage }

// WasDaemon reports whether the node became a ready daemon: Argo records a podIP for no other.
func (n *Node) WasDaemon() bool { return n.Type == TypePod && n.PodIP != "" }

// FailedDaemon reports a node that became a ready daemon, and is now Failed.
func (n *Node) FailedDaemon() bool { return n.WasDaemon() && n.Phase == Failed && n.Boundary != nil }

// ClosedByArgo reports a final phase that wfmend did not write.
func (n *Node) ClosedByArgo() bool { return !n.Phase.Open() && !n.Repaired() }

// StoppedByShutdown reports a node that Argo failed because of `argo stop` or `argo terminate`.
func (n *Node) StoppedByShutdown() bool {
	return n.Phase.Bad() &&
		(strings.HasPrefix(n.Message, "workflow shutdown") || strings.HasPrefix(n.Message, "Stopped with strategy"))
}

// Label is the node's name as `argo get` shows it. A step group has none there, so it is named by its place.
func (n *Node) Label() string {
	if n.Role == RoleStepGroup {
		return fmt.Sprintf("step group %d of %s", n.Number+1, n.Parent.Label())
	}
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

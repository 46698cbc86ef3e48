package free

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/nodestore"
)

// null removes a field in a merge patch.
var null = json.RawMessage("null")

// edit is a merge patch of a Workflow.
type edit struct {
	Metadata struct {
		ResourceVersion string            `json:"resourceVersion,omitempty"`
		Labels          map[string]string `json:"labels,omitempty"`
		Annotations     map[string]string `json:"annotations"`
		Finalizers      []string          `json:"finalizers,omitzero"`
	} `json:"metadata"`
	Spec   specEdit `json:"spec,omitzero"`
	Status struct {
		nodestore.Fields
		Phase       argo.Phase       `json:"phase,omitempty"`
		Message     string           `json:"message,omitempty"`
		StartedAt   time.Time        `json:"startedAt,omitzero"`
		FinishedAt  time.Time        `json:"finishedAt,omitzero"`
		Conditions  []argo.Condition `json:"conditions,omitempty"`
		TaskResults map[string]bool  `json:"taskResultsCompletionStatus,omitempty"`
		StoredSpec  specEdit         `json:"storedWorkflowTemplateSpec,omitzero"`
	} `json:"status,omitzero"`

	nodes map[string]*nodeEdit
}

type specEdit struct {
	Suspend     *bool `json:"suspend,omitempty"`
	Parallelism int   `json:"parallelism,omitempty"`
}

type nodeEdit struct {
	Phase            argo.Phase      `json:"phase,omitempty"`
	Message          string          `json:"message,omitempty"`
	FinishedAt       time.Time       `json:"finishedAt,omitzero"`
	Daemoned         json.RawMessage `json:"daemoned,omitempty"`
	TaskResultSynced bool            `json:"taskResultSynced,omitempty"`
}

func (e *edit) node(node *argo.Node) *nodeEdit {
	if e.nodes == nil {
		e.nodes = map[string]*nodeEdit{}
	}
	if e.nodes[node.ID] == nil {
		e.nodes[node.ID] = &nodeEdit{}
	}
	return e.nodes[node.ID]
}

func (e *edit) closeNode(node *argo.Node, phase argo.Phase, message string, now time.Time) {
	change := e.node(node)
	change.Phase, change.Message, change.FinishedAt = phase, message, argo.Latest(now, node.StartedAt)
}

func (e *edit) clearDaemoned(node *argo.Node) { e.node(node).Daemoned = null }

// markSynced writes to whichever of Argo's two records this release keeps.
func (e *edit) markSynced(workflow *argo.Workflow, node *argo.Node) {
	if node.TaskResultSynced != nil {
		e.node(node).TaskResultSynced = true
	}
	if _, listed := workflow.Status.TaskResults[node.ID]; !listed {
		return
	}
	if e.Status.TaskResults == nil {
		e.Status.TaskResults = map[string]bool{}
	}
	e.Status.TaskResults[node.ID] = true
}

func (e *edit) setLabel(key, value string) {
	if e.Metadata.Labels == nil {
		e.Metadata.Labels = map[string]string{}
	}
	e.Metadata.Labels[key] = value
}

// liftSuspension leaves the stored spec to Argo, which copies this field into it.
func (e *edit) liftSuspension() { e.Spec.Suspend = new(false) }

// setParallelism changes the spec that Argo runs. For a Workflow from a template, that is its stored copy.
func (e *edit) setParallelism(workflow *argo.Workflow, parallelism int) {
	if len(workflow.Status.StoredSpec) > 0 {
		e.Status.StoredSpec.Parallelism = parallelism
	} else {
		e.Spec.Parallelism = parallelism
	}
}

func (e *edit) dropFinalizer(workflow *argo.Workflow, finalizer string) {
	e.Metadata.Finalizers = slices.DeleteFunc(slices.Clone(workflow.Finalizers), func(other string) bool { return other == finalizer })
}

// completeWorkflow writes what Argo does when it ends a Workflow. The label makes Argo take it out of its queues.
func (e *edit) completeWorkflow(workflow *argo.Workflow, phase argo.Phase, message string, now time.Time) {
	e.setLabel(argo.CompletedLabel, "true")
	e.setLabel(argo.PhaseLabel, string(phase))
	e.Status.Phase, e.Status.Message, e.Status.FinishedAt = phase, message, argo.Latest(now, workflow.Status.StartedAt)
	if workflow.Status.StartedAt.IsZero() {
		e.Status.StartedAt = now
	}
	const completed = "Completed"
	others := slices.DeleteFunc(slices.Clone(workflow.Status.Conditions), func(condition argo.Condition) bool { return condition.Type == completed })
	e.Status.Conditions = slices.Concat(others, []argo.Condition{{Type: completed, Status: "True"}})
}

// encode stores the changed nodes. The patch fails with a conflict if the Workflow has changed since it was read.
func (e edit) encode(ctx context.Context, workflow *argo.Workflow, nodes nodestore.Nodes, ledger v1alpha1.Ledger) ([]byte, error) {
	encoded, err := ledger.Encode()
	if err != nil {
		return nil, err
	}
	e.Metadata.ResourceVersion = workflow.ResourceVersion
	e.Metadata.Annotations = map[string]string{v1alpha1.LedgerAnnotation: encoded}
	if len(e.nodes) > 0 {
		patch, err := json.Marshal(e.nodes)
		if err != nil {
			return nil, err
		}
		if e.Status.Fields, err = nodes.Store(ctx, patch); err != nil {
			return nil, err
		}
	}
	return json.Marshal(e)
}

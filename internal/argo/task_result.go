package argo

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// TaskResultKind is the kind of a WorkflowTaskResult.
const TaskResultKind = "WorkflowTaskResult"

// OutputsReportedLabel on a WorkflowTaskResult turns true when the pod's executor has reported everything.
const OutputsReportedLabel = "workflows.argoproj.io/report-outputs-completed"

// TaskResults is the API resource of WorkflowTaskResults.
var TaskResults = Workflows.GroupVersion().WithResource("workflowtaskresults")

// TaskResult is the evidence in a WorkflowTaskResult, through which a pod's executor reports to Argo.
type TaskResult struct {
	Workflow    string
	WorkflowUID types.UID
	// NodeID is also the object's name.
	NodeID    string
	CreatedAt time.Time
	// Incomplete reports that the executor has not said that it is done.
	Incomplete bool
	// Instance is the id of the only controller that sees the object.
	Instance string
}

// NewTaskResult takes the evidence from a WorkflowTaskResult, all of which is in its metadata.
func NewTaskResult(object metav1.Object) *TaskResult {
	result := &TaskResult{
		Workflow:   object.GetLabels()[WorkflowLabel],
		NodeID:     object.GetName(),
		CreatedAt:  object.GetCreationTimestamp().Time,
		Incomplete: object.GetLabels()[OutputsReportedLabel] == "false",
		Instance:   object.GetLabels()[InstanceLabel],
	}
	for _, owner := range object.GetOwnerReferences() {
		if owner.Kind == Kind {
			result.Workflow, result.WorkflowUID = owner.Name, owner.UID
		}
	}
	return result
}

// DecodeTaskResult takes the evidence from a WorkflowTaskResult's JSON.
func DecodeTaskResult(raw []byte) (*TaskResult, error) {
	var object metav1.PartialObjectMetadata
	if err := unmarshal(raw, &object); err != nil {
		return nil, err
	}
	return NewTaskResult(&object), nil
}

// Of reports whether the result belongs to the Workflow.
func (r *TaskResult) Of(workflow *Workflow) bool { return workflow.owns(r.Workflow, r.WorkflowUID) }

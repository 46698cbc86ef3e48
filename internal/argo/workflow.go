// Package argo is a read-only view of Argo's Workflows and their pods. It decodes only what the rules
// need, so nothing may be written back from these types: edits go to the raw JSON.
package argo

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/api/v1alpha1"
)

// Argo's labels and annotations.
const (
	CompletedLabel          = "workflows.argoproj.io/completed"
	PhaseLabel              = "workflows.argoproj.io/phase"
	ArchivingLabel          = "workflows.argoproj.io/workflow-archiving-status"
	InstanceLabel           = "workflows.argoproj.io/controller-instanceid"
	WorkflowLabel           = "workflows.argoproj.io/workflow"
	resubmittedLabel        = "workflows.argoproj.io/resubmitted-from-workflow"
	componentLabel          = "workflows.argoproj.io/component"
	NodeIDAnnotation        = "workflows.argoproj.io/node-id"
	ProgressAnnotation      = "workflows.argoproj.io/progress"
	podNameFormatAnnotation = "workflows.argoproj.io/pod-name-format"
)

// Argo's finalizers.
const (
	// ArtifactFinalizer keeps a Workflow until its artifacts are deleted.
	ArtifactFinalizer = "workflows.argoproj.io/artifact-gc"
	// PodFinalizer keeps a pod until the controller has read how it ended.
	PodFinalizer = "workflows.argoproj.io/status"
)

// Values of ArchivingLabel on a live Workflow.
const (
	ArchivingPending = "Pending"
	ArchivingDone    = "Archived"
)

// Kind is the kind of a Workflow.
const Kind = "Workflow"

// Workflows is their API resource.
var Workflows = schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "workflows"}

// Workflow is an Argo Workflow without its nodes, which package nodestore loads.
type Workflow struct {
	Metadata `json:"metadata"`
	Spec     jsontext.Value `json:"spec"`
	Status   Status         `json:"status"`
	// Size is that of the JSON that it was read from.
	Size int `json:"-"`
}

// Metadata is the part of an object's metadata that wfmend reads.
type Metadata struct {
	Name            string    `json:"name"`
	Namespace       string    `json:"namespace"`
	UID             types.UID `json:"uid"`
	ResourceVersion string    `json:"resourceVersion"`
	// Generation counts the changes to the spec and, in a Workflow, to the status.
	Generation int64 `json:"generation"`
	// Created stays text, since a file may have it in any form and few rules need it.
	Created     scalar            `json:"creationTimestamp"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	Deleted     scalar            `json:"deletionTimestamp"`
	Finalizers  []string          `json:"finalizers"`
	Writers     []struct {
		Time scalar `json:"time"`
	} `json:"managedFields"`
}

// Status is a Workflow's status. Its large parts stay raw until something needs them.
type Status struct {
	Phase           Phase                     `json:"phase"`
	Message         string                    `json:"message"`
	StartedAt       time.Time                 `json:"startedAt"`
	FinishedAt      time.Time                 `json:"finishedAt"`
	Progress        string                    `json:"progress"`
	Nodes           jsontext.Value            `json:"nodes"`
	CompressedNodes string                    `json:"compressedNodes"`
	OffloadVersion  string                    `json:"offloadNodeStatusVersion"`
	StoredTemplates map[string]jsontext.Value `json:"storedTemplates"`
	StoredSpec      jsontext.Value            `json:"storedWorkflowTemplateSpec"`
	TaskResults     map[string]bool           `json:"taskResultsCompletionStatus"`
	Conditions      []Condition               `json:"conditions"`
	Claims          []Claim                   `json:"persistentVolumeClaims"`
	ArtifactGC      struct {
		Started struct {
			OnDeletion bool `json:"OnWorkflowDeletion"`
		} `json:"strategiesProcessed"`
	} `json:"artifactGCStatus"`
	Synchronization struct {
		Mutex     lockStatus `json:"mutex"`
		Semaphore lockStatus `json:"semaphore"`
	} `json:"synchronization"`
}

// Claim is a volume that Argo has made from one of the Workflow's volumeClaimTemplates.
type Claim struct {
	Name string `json:"name"`
}

// Condition is one entry of status.conditions.
type Condition struct {
	Type    string `json:"type"`
	Status  scalar `json:"status"`
	Message string `json:"message,omitempty"`
}

// DecodeWorkflow reads a Workflow from JSON. Beside an error it returns as much as
// it could read, so that the caller can say which Workflow is at fault.
func DecodeWorkflow(raw []byte) (*Workflow, error) {
	workflow := &Workflow{Size: len(raw)}
	err := unmarshal(raw, workflow)
	if err == nil {
		return workflow, nil
	}
	metadata, _ := DecodeMetadata(raw) // The first error is the one to report.
	return &Workflow{Metadata: metadata}, fmt.Errorf("decoding the Workflow: %w", err)
}

// DecodeMetadata reads only an object's metadata.
func DecodeMetadata(raw []byte) (Metadata, error) {
	var object struct {
		Metadata Metadata `json:"metadata"`
	}
	err := unmarshal(raw, &object)
	return object.Metadata, err
}

// Key is the Workflow's namespace and name.
func (m *Metadata) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: m.Namespace, Name: m.Name}
}

// CreatedAt is when the object was created, or zero.
func (m *Metadata) CreatedAt() time.Time { return m.Created.time() }

// DeletedAt is when someone asked for the object's deletion, or zero.
func (m *Metadata) DeletedAt() time.Time { return m.Deleted.time() }

// WrittenAt is when anyone last changed the object. It is zero for a copy without managedFields.
func (m *Metadata) WrittenAt() time.Time {
	var last time.Time
	for _, writer := range m.Writers {
		last = Latest(last, writer.Time.time())
	}
	return last
}

func (s scalar) time() time.Time {
	parsed, _ := time.Parse(time.RFC3339, string(s)) // It gives zero for text that is no time.
	return parsed
}

// owns matches an owner by uid, and by name where a file has lost its uids.
func (m *Metadata) owns(name string, uid types.UID) bool {
	if uid != "" && m.UID != "" {
		return uid == m.UID
	}
	return name == m.Name
}

// Completed needs both the label and a final phase. Up to Argo 3.5.5 the phase turns final while daemons
// still run, and the label can sit on a Workflow that would go on without it.
func (w *Workflow) Completed() bool {
	return w.LabelledCompleted() && (w.Status.Phase == Succeeded || w.Status.Phase.Bad())
}

// LabelledCompleted reports the label that makes Argo's controller leave a Workflow alone.
func (w *Workflow) LabelledCompleted() bool { return w.Labels[CompletedLabel] == "true" }

// ArchivedCopy reports the copy in Argo's archive, which never changes and so cannot be stuck.
func (w *Workflow) ArchivedCopy() bool { return w.Labels[ArchivingLabel] == "Persisted" }

// Running includes the empty phase that `argo retry` leaves on 4.0 and later.
func (w *Workflow) Running() bool {
	return !w.LabelledCompleted() && (w.Status.Phase == Running || w.Status.Phase == "")
}

// RetriedInPlace reports a running Workflow that still has the condition of a completed one. Kubeflow Pipelines
// retries so, and unlike `argo retry` it resets no startedAt.
func (w *Workflow) RetriedInPlace() bool {
	return w.Running() && slices.ContainsFunc(w.Status.Conditions, func(condition Condition) bool {
		return condition.Type == "Completed" && condition.Status == "True"
	})
}

// Resubmitted reports a Workflow that `argo resubmit` made, and so may have nodes copied from another.
func (w *Workflow) Resubmitted() bool { return w.Labels[resubmittedLabel] != "" }

// AwaitsTaskResult reports that Argo will not go past the node until its executor has reported.
func (w *Workflow) AwaitsTaskResult(node *Node) bool {
	if node.TaskResultSynced != nil && !*node.TaskResultSynced {
		return true
	}
	complete, listed := w.Status.TaskResults[node.ID]
	return listed && !complete
}

// Run identifies the Workflow's current run.
func (w *Workflow) Run() v1alpha1.Run {
	return v1alpha1.Run{UID: string(w.UID), StartedAt: w.Status.StartedAt}
}

// NodesAreInline reports that the nodes are neither compressed nor offloaded, so that a patch can reach them.
// Like Argo, it ignores compressed nodes beside inline ones.
func (w *Workflow) NodesAreInline() bool {
	status := &w.Status
	return status.OffloadVersion == "" && (status.CompressedNodes == "" || bytes.ContainsRune(status.Nodes, '"'))
}

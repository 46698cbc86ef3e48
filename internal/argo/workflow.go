// Package argo is a read-only view of Argo's Workflows and their pods. It decodes only what the rules
// need, so nothing may be written back from these types: edits go to the raw JSON.
package argo

import (
	"bytes"
	"fmt"
	"path"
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
	ArchivingLabel          = "workflows.argoproj.io/workflow-archiving-status"
	InstanceLabel           = "workflows.argoproj.io/controller-instanceid"
	WorkflowLabel           = "workflows.argoproj.io/workflow"
	resubmittedLabel        = "workflows.argoproj.io/resubmitted-from-workflow"
	componentLabel          = "workflows.argoproj.io/component"
	NodeIDAnnotation        = "workflows.argoproj.io/node-id"
	ProgressAnnotation      = "workflows.argoproj.io/progress"
	podNameFormatAnnotation = "workflows.argoproj.io/pod-name-format"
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
	// Created stays text, since a file may have it in any form and few rules need it.
	Created     scalar            `json:"creationTimestamp"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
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
	Synchronization struct {
		Mutex     lockStatus `json:"mutex"`
		Semaphore lockStatus `json:"semaphore"`
	} `json:"synchronization"`
}

type lockStatus struct {
	Waiting []struct{} `json:"waiting"`
	Holding []struct {
		Mutex     string   `json:"mutex"`
		Holder    string   `json:"holder"`
		Semaphore string   `json:"semaphore"`
		Holders   []string `json:"holders"`
	} `json:"holding"`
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
func (m *Metadata) CreatedAt() time.Time {
	created, _ := time.Parse(time.RFC3339, string(m.Created)) // It gives zero for text that is no time.
	return created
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

// Running includes the empty phase that `argo retry` leaves on 4.0 and later.
func (w *Workflow) Running() bool {
	return !w.LabelledCompleted() && (w.Status.Phase == Running || w.Status.Phase == "")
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

// QueuedForLock reports whether the status lists a lock as awaited. Argo leaves the entry in place
// after the lock was won, so it may be stale.
func (w *Workflow) QueuedForLock() bool {
	locks := w.Status.Synchronization
	return len(locks.Mutex.Waiting)+len(locks.Semaphore.Waiting) > 0
}

// LockHolders returns the ids of the Workflow's own nodes that its status lists as holding a lock.
func (w *Workflow) LockHolders(lock string) []string {
	var ids []string
	for _, entry := range slices.Concat(w.Status.Synchronization.Mutex.Holding, w.Status.Synchronization.Semaphore.Holding) {
		if entry.Mutex != lock && entry.Semaphore != lock {
			continue
		}
		for _, holder := range append([]string{entry.Holder}, entry.Holders...) {
			if holder != "" {
				// From Argo 3.6 on, the namespace and the Workflow's name come first.
				ids = append(ids, path.Base(holder))
			}
		}
	}
	return ids
}

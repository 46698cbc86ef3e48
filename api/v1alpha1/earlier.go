package v1alpha1

import "time"

// EarlierRun records how the groups of one run ended. `argo retry` overwrites that, so the record is the
// only exact evidence of what a reopened group had been.
// +kubebuilder:object:generate=false
type EarlierRun struct {
	UID        string    `json:"uid"`
	StartedAt  time.Time `json:"startedAt"`
	FinishedAt time.Time `json:"finishedAt"`
	// Generation is the Workflow's when it was last seen completed.
	Generation int64 `json:"generation,omitempty"`
	// Parameters is a checksum of the Workflow's parameters, which `argo retry -p` changes without a trace.
	Parameters string `json:"parameters,omitempty"`
	// Templates is a checksum of the templates in the Workflow's spec, which a user can edit before a retry.
	Templates string `json:"templates,omitempty"`
	// EndedByItself reports a run with failures that neither a user nor the deadline cut short.
	EndedByItself bool `json:"endedByItself,omitempty"`
	// StoppedAfter is set if one of them did, and is a time at which that had not happened yet.
	StoppedAfter time.Time `json:"stoppedAfter,omitzero"`
	// NextStartedAt is the start of the run that was seen to follow this one directly. It is zero if that is not known.
	NextStartedAt time.Time      `json:"nextStartedAt,omitzero"`
	Groups        []EarlierGroup `json:"groups,omitempty"`
}

// EarlierGroup is a Steps, StepGroup, DAG, TaskGroup or Retry node as a run left it. An open phase says
// that work started in the group and Argo never closed it, so that older records of it are void.
// +kubebuilder:object:generate=false
type EarlierGroup struct {
	Node       string    `json:"node"`
	Phase      string    `json:"phase"`
	Message    string    `json:"message,omitempty"`
	StartedAt  time.Time `json:"startedAt,omitzero"`
	FinishedAt time.Time `json:"finishedAt,omitzero"`
}

package v1alpha1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// PolicyName is the name of a namespace's one RepairPolicy.
	PolicyName = "default"
	// ConditionReady is true while the policy is in force.
	ConditionReady = "Ready"
	// HeartbeatPeriod is how often a running operator refreshes a policy's LastHeartbeatTime.
	HeartbeatPeriod = 5 * time.Minute
)

// DaemonPolicy tunes the rule daemon-teardown. No setting replaces the proof that Argo stopped the daemon.
type DaemonPolicy struct {
	// ExitCodes are those that a stopped daemon may end with. They replace the default: 0, 137 and 143.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:Minimum=0
	// +kubebuilder:validation:items:Maximum=255
	ExitCodes []int32 `json:"exitCodes,omitempty"`
	// AllowRetryChange repairs a daemon although `argo retry` then runs its clients without it.
	// +optional
	AllowRetryChange bool `json:"allowRetryChange,omitempty"`
}

// QuietTimes say how long a running Workflow must not have moved.
type QuietTimes struct {
	// BlockingGroup is the time before a hung retry is freed. The default is 30s.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+(h|m|s))+$') && duration(self) >= duration('10s')",message="must be a duration of at least 10s, such as 5m or 1h30m"
	BlockingGroup *metav1.Duration `json:"blockingGroup,omitempty"`
	// Stalled is the time before a Workflow is reported as stalled. The default is 3m if the cause is proven, and else 10m.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+(h|m|s))+$') && duration(self) >= duration('10s')",message="must be a duration of at least 10s, such as 5m or 1h30m"
	Stalled *metav1.Duration `json:"stalled,omitempty"`
}

// RepairPolicySpec tunes wfmend in one namespace. It cannot turn observe mode into repair.
type RepairPolicySpec struct {
	// Suspend stops all writes; findings are still counted.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
	// AcceptLikely also makes the repairs that are probable but unproven, which can turn a crashed daemon green.
	// It never overrides evidence against a repair.
	// +optional
	AcceptLikely bool `json:"acceptLikely,omitempty"`
	// Selector limits wfmend to the Workflows with these labels. The default is all.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// +optional
	Rules RuleActions `json:"rules,omitzero"`
	// +optional
	Daemons DaemonPolicy `json:"daemons,omitzero"`
	// +optional
	QuietTimes QuietTimes `json:"quietTimes,omitzero"`
}

// FindingCounts are the namespace's open findings, by verdict.
type FindingCounts struct {
	// Repairable findings are proven, and not yet written or only observed.
	Repairable int32 `json:"repairable"`
	// Held findings look wrong, but a change is unproven or would do harm.
	Held int32 `json:"held"`
	// Stalled counts Workflows that have nothing left to move them.
	Stalled int32 `json:"stalled"`
}

// RepairPolicyStatus says whether the policy is in force, and what is open under it.
type RepairPolicyStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Mode is the most that wfmend does in the namespace now.
	// +optional
	Mode Mode `json:"mode,omitempty"`
	// +optional
	Findings FindingCounts `json:"findings"`
	// LastHeartbeatTime is when the operator last wrote this status, which it does at least every five
	// minutes. A much older time means that no operator is running, and that the status is out of date.
	// +optional
	LastHeartbeatTime *metav1.Time `json:"lastHeartbeatTime,omitempty"`
	// OperatorVersion is the version of the operator that wrote this status.
	// +optional
	OperatorVersion string `json:"operatorVersion,omitempty"`
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// RepairPolicy tunes wfmend in its namespace.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="self.metadata.name == 'default'",message="a namespace has one RepairPolicy, named default"
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=`.status.mode`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Repairable",type=integer,JSONPath=`.status.findings.repairable`
// +kubebuilder:printcolumn:name="Held",type=integer,JSONPath=`.status.findings.held`
// +kubebuilder:printcolumn:name="Stalled",type=integer,JSONPath=`.status.findings.stalled`
// +kubebuilder:printcolumn:name="Heartbeat",type=date,JSONPath=`.status.lastHeartbeatTime`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type RepairPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec RepairPolicySpec `json:"spec,omitzero"`
	// +optional
	Status RepairPolicyStatus `json:"status,omitzero"`
}

// RepairPolicyList is a list of RepairPolicy.
// +kubebuilder:object:root=true
type RepairPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []RepairPolicy `json:"items"`
}

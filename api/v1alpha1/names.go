package v1alpha1

const (
	// ModeLabel on a Namespace opts it in, with a Mode as its value.
	ModeLabel = "wfmend.io/mode"
	// SkipLabel set to "true" on a Workflow opts it out.
	SkipLabel = "wfmend.io/skip"
	// LedgerAnnotation on a Workflow holds its Ledger.
	LedgerAnnotation = "wfmend.io/repairs"
	// MessagePrefix starts the message of every repaired node.
	MessagePrefix = "wfmend:"
)

// Mode says whether findings are acted on.
type Mode string

// The values of ModeLabel.
const (
	ModeRepair  Mode = "repair"
	ModeObserve Mode = "observe"
)

// Valid reports whether this value opts a namespace in.
func (m Mode) Valid() bool { return m == ModeRepair || m == ModeObserve }

// Verdict says what follows from a finding.
type Verdict string

const (
	// VerdictRepair means that the right status is proven.
	VerdictRepair Verdict = "repair"
	// VerdictHold means that a change is unproven or would do harm.
	VerdictHold Verdict = "hold"
	// VerdictReport means that there is nothing to patch.
	VerdictReport Verdict = "report"
)

// Basis says what a finding rests on.
type Basis string

const (
	// BasisWitnessed means that the status was seen in an earlier run, before a retry overwrote it.
	BasisWitnessed Basis = "witnessed"
	// BasisInferred means that the finding was deduced from the Workflow and its pods as they are now.
	BasisInferred Basis = "inferred"
	// BasisAssumed means that the status is probable and unproven, and that the user has accepted that.
	BasisAssumed Basis = "assumed"
)

// Advice says what a person can do about a finding.
// +kubebuilder:object:generate=false
type Advice struct {
	// Text says what to do, and what that costs.
	Text string `json:"text"`
	// Command is for a POSIX shell. It is empty where no command is known to work.
	Command string `json:"command,omitempty"`
}

// Reason says why a finding is held, or why a Workflow is stalled.
type Reason string

// The reasons for a hold; docs/rules.md explains each.
const (
	ReasonLikely       Reason = "likely"
	ReasonUnproven     Reason = "unproven"
	ReasonDiedFirst    Reason = "died-first"
	ReasonExitCode     Reason = "exit-code"
	ReasonChangesRetry Reason = "changes-retry"
	ReasonPodUnknown   Reason = "pod-unknown"
	ReasonArchiving    Reason = "archiving"
	ReasonTooOld       Reason = "too-old"
	ReasonTooLarge     Reason = "too-large"
	ReasonReverted     Reason = "reverted"
	ReasonUndone       Reason = "undone"
)

// The causes of a stall; docs/hangs.md explains each.
const (
	ReasonReopenedGroup     Reason = "reopened-group"
	ReasonMissingOutput     Reason = "missing-output"
	ReasonUnlinkedTask      Reason = "unlinked-task"
	ReasonTaskResult        Reason = "task-result"
	ReasonPodUnnoticed      Reason = "pod-unnoticed"
	ReasonSidecarRunning    Reason = "sidecar-running"
	ReasonLockNotReleased   Reason = "lock-not-released"
	ReasonSuspendedPastStop Reason = "suspended-past-stop"
	ReasonDaemonBlocks      Reason = "daemon-blocks"
	ReasonPodCannotStart    Reason = "pod-cannot-start"
	ReasonPodLost           Reason = "pod-lost"
	ReasonExecutorStuck     Reason = "executor-stuck"
	ReasonAgentDown         Reason = "agent-down"
	ReasonStopIgnored       Reason = "stop-ignored"
	ReasonNotStarted        Reason = "not-started"
	ReasonStuckDeleting     Reason = "stuck-deleting"
)

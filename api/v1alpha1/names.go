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

// Rule names one kind of wrong status.
type Rule string

// The rules.
const (
	RuleDaemonTeardown Rule = "daemon-teardown"
	RuleStrandedGroup  Rule = "stranded-group"
	RuleUnfinishedNode Rule = "unfinished-node"
	RuleBlockingGroup  Rule = "blocking-group"
	RuleStalled        Rule = "stalled"
)

// Rules lists every rule.
func Rules() []Rule {
	return []Rule{RuleDaemonTeardown, RuleStrandedGroup, RuleUnfinishedNode, RuleBlockingGroup, RuleStalled}
}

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

// Reason says why a finding is held.
type Reason string

// The reasons for a hold; docs/rules.md explains each.
const (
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

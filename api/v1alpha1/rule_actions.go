package v1alpha1

// Rule names one kind of wrong status.
type Rule string

// The rules.
const (
	RuleDaemonTeardown Rule = "daemon-teardown"
	RuleStrandedGroup  Rule = "stranded-group"
	RuleUnfinishedNode Rule = "unfinished-node"
	RuleBlockingGroup  Rule = "blocking-group"
	RuleStalled        Rule = "stalled"
	RuleFalseSuccess   Rule = "false-success"
)

// Action says what one rule does in a namespace.
// +kubebuilder:validation:Enum=Repair;Observe;"Off"
type Action string

const (
	// ActionRepair acts on the rule's findings, if the namespace is labelled for repair.
	ActionRepair Action = "Repair"
	// ActionObserve only counts the rule's findings.
	ActionObserve Action = "Observe"
	// ActionOff drops the rule's findings.
	ActionOff Action = "Off"
)

// RuleActions sets each rule to Repair (the default), Observe or "Off". YAML needs the quotes around "Off".
type RuleActions struct {
	// DaemonTeardown is for daemons that Argo stopped and then marked Failed.
	// +optional
	DaemonTeardown Action `json:"daemonTeardown,omitempty"`
	// StrandedGroup is for groups that a manual retry left Running in a completed Workflow.
	// +optional
	StrandedGroup Action `json:"strandedGroup,omitempty"`
	// UnfinishedNode is for anything else left open in a completed Workflow.
	// +optional
	UnfinishedNode Action `json:"unfinishedNode,omitempty"`
	// BlockingGroup is for groups that keep a retried Workflow from finishing.
	// +optional
	BlockingGroup Action `json:"blockingGroup,omitempty"`
	// Stalled never patches; Repair lets it emit its Event.
	// +optional
	Stalled Action `json:"stalled,omitempty"`
	// FalseSuccess is for failures that Argo shows as Succeeded. It never patches; Repair lets it emit its Event.
	// +optional
	FalseSuccess Action `json:"falseSuccess,omitempty"`
}

type ruleAction struct {
	rule   Rule
	action Action
}

// byRule is the one list from which policies, flags and metrics take the rules. A rule that is not in
// it never runs, so none can ignore its policy.
func (a RuleActions) byRule() []ruleAction {
	return []ruleAction{
		{RuleDaemonTeardown, a.DaemonTeardown},
		{RuleStrandedGroup, a.StrandedGroup},
		{RuleUnfinishedNode, a.UnfinishedNode},
		{RuleBlockingGroup, a.BlockingGroup},
		{RuleStalled, a.Stalled},
		{RuleFalseSuccess, a.FalseSuccess},
	}
}

// Rules lists every rule.
func Rules() []Rule {
	var rules []Rule
	for _, entry := range (RuleActions{}).byRule() {
		rules = append(rules, entry.rule)
	}
	return rules
}

// For returns the action that is set for a rule, if any.
func (a RuleActions) For(rule Rule) Action {
	for _, entry := range a.byRule() {
		if entry.rule == rule {
			return entry.action
		}
	}
	return ""
}

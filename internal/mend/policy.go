package mend

import (
	"fmt"
	"maps"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/rules"
)

// Policy is everything that decides what happens to a Workflow, but the Workflow.
type Policy struct {
	// Modes has the mode in force for each rule. A rule that is absent is off.
	Modes    map[v1alpha1.Rule]v1alpha1.Mode
	Selector labels.Selector
	Rules    rules.Options
	// MaxAge holds what last moved longer ago. Zero lifts it.
	MaxAge time.Duration
	// Rearchive has Argo archive the changed Workflow again.
	Rearchive bool
	// InArchive says that the Workflows are rows of the archive.
	InArchive bool
	// Redo repairs again what was undone.
	Redo bool
}

// DefaultPolicy repairs under every rule.
func DefaultPolicy() Policy {
	modes := map[v1alpha1.Rule]v1alpha1.Mode{}
	for _, rule := range v1alpha1.Rules() {
		modes[rule] = v1alpha1.ModeRepair
	}
	return Policy{Modes: modes, Selector: labels.Everything(), Rules: rules.Defaults(), Rearchive: true}
}

// Observing returns the policy with no rule allowed to write.
func (p Policy) Observing() Policy {
	p.Modes = maps.Clone(p.Modes)
	for rule := range p.Modes {
		p.Modes[rule] = v1alpha1.ModeObserve
	}
	return p
}

// Without returns the policy with these rules off.
func (p Policy) Without(off ...v1alpha1.Rule) Policy {
	p.Modes = maps.Clone(p.Modes)
	for _, rule := range off {
		delete(p.Modes, rule)
	}
	return p
}

// Mode is the most that any rule may do.
func (p Policy) Mode() v1alpha1.Mode {
	for _, mode := range p.Modes {
		if mode == v1alpha1.ModeRepair {
			return mode
		}
	}
	return v1alpha1.ModeObserve
}

// Tuned applies a RepairPolicy, which can only lower a rule's mode. Beside an error it returns the
// policy observing, so that one that cannot be used stops all writes.
func (p Policy) Tuned(spec v1alpha1.RepairPolicySpec) (Policy, error) {
	tuned := p
	tuned.Modes = maps.Clone(p.Modes)
	if err := tuned.apply(spec); err != nil {
		return p.Observing(), err
	}
	if spec.Suspend {
		return tuned.Observing(), nil
	}
	return tuned, nil
}

func (p *Policy) apply(spec v1alpha1.RepairPolicySpec) (err error) {
	if spec.Selector != nil {
		if p.Selector, err = metav1.LabelSelectorAsSelector(spec.Selector); err != nil {
			return fmt.Errorf("spec.selector: %w", err)
		}
	}
	if len(spec.Daemons.ExitCodes) > 0 {
		p.Rules.DaemonExitCodes = nil
		for _, code := range spec.Daemons.ExitCodes {
			p.Rules.DaemonExitCodes = append(p.Rules.DaemonExitCodes, int(code))
		}
	}
	p.Rules.AllowRetryChange = spec.Daemons.AllowRetryChange
	p.Rules.AcceptLikely = p.Rules.AcceptLikely || spec.AcceptLikely
	if after := spec.QuietTimes.BlockingGroup; after != nil {
		p.Rules.BlockingAfter = after.Duration
	}
	if after := spec.QuietTimes.Stalled; after != nil {
		p.Rules.StalledAfter, p.Rules.ProvenStallAfter = after.Duration, after.Duration
	}
	if min(p.Rules.BlockingAfter, p.Rules.StalledAfter) <= 0 {
		return fmt.Errorf("spec.quietTimes: %s and %s must both be positive", p.Rules.BlockingAfter, p.Rules.StalledAfter)
	}
	return p.applyActions(spec.Rules)
}

func (p *Policy) applyActions(actions v1alpha1.RuleActions) error {
	for _, rule := range v1alpha1.Rules() {
		switch action := actions.For(rule); action {
		case "", v1alpha1.ActionRepair:
		case v1alpha1.ActionOff:
			delete(p.Modes, rule)
		case v1alpha1.ActionObserve:
			if _, on := p.Modes[rule]; on {
				p.Modes[rule] = v1alpha1.ModeObserve
			}
		default:
			return fmt.Errorf("spec.rules: %s has the unknown action %q", rule, action)
		}
	}
	return nil
}

// ruleOptions turns off the rules that have no mode, so that they cost nothing.
func (p Policy) ruleOptions() rules.Options {
	options := p.Rules
	options.Off = nil
	for _, rule := range rules.All() {
		if p.Modes[rule.Name] == "" {
			options.Off = append(options.Off, rule.Name)
		}
	}
	return options
}

// excludes says why a Workflow is none of our business, or "".
func (p Policy) excludes(workflowLabels map[string]string) string {
	switch {
	case workflowLabels[v1alpha1.SkipLabel] == "true":
		return "it is labelled " + v1alpha1.SkipLabel + "=true"
	case !p.Selector.Matches(labels.Set(workflowLabels)):
		return "the RepairPolicy does not select it"
	}
	return ""
}

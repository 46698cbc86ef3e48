package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts/outcomes"
)

// Finding is one status that is, or looks, wrong.
type Finding struct {
	Rule    v1alpha1.Rule
	Verdict v1alpha1.Verdict
	// Reason says why a finding is held, or gives the cause of a stall.
	Reason v1alpha1.Reason
	Basis  v1alpha1.Basis
	// Node is nil for a finding about the whole Workflow.
	Node *argo.Node
	// To is the right phase, where it is known.
	To argo.Phase
	// Evidence is in plain words. The first line becomes a repaired node's message.
	Evidence []string
	// Message, if set, is the repaired node's message instead.
	Message string
	// Advice is nil where there is nothing for a person to do.
	Advice *v1alpha1.Advice
	// StartedAt and FinishedAt are the node's right times, for a repair.
	StartedAt, FinishedAt time.Time
	// OnlyPodObjects marks a hold that would be lost with the pod, unless it is recorded.
	OnlyPodObjects bool

	// heldForArgoRetry marks a proven phase that only `argo retry` could be misled by.
	heldForArgoRetry bool
}

// of fills in what all of a rule's findings share.
func (f Finding) of(rule Rule) Finding {
	f.Rule = rule.Name
	f.Basis = cmp.Or(f.Basis, v1alpha1.BasisInferred)
	return f
}

// held turns a repair into a hold, and leaves any other finding as it is.
func (f Finding) held(reason v1alpha1.Reason, why string) Finding {
	if f.Verdict == v1alpha1.VerdictRepair {
		f.Verdict, f.Reason = v1alpha1.VerdictHold, reason
		f.Evidence = slices.Concat([]string{why}, f.Evidence)
	}
	return f
}

// likely holds a repair that is probable but unproven, unless the user accepts those. missing says why it is
// unproven. Any other hold must have been applied before, so that `likely` marks exactly what accepting would repair.
func (f Finding) likely(options Options, missing string) Finding {
	switch {
	case missing == "" || f.Verdict != v1alpha1.VerdictRepair:
	case options.AcceptLikely:
		f.Basis, f.Evidence = v1alpha1.BasisAssumed, slices.Concat(f.Evidence, []string{missing})
	default:
		return f.held(v1alpha1.ReasonLikely, missing)
	}
	return f
}

// Proof says why the node's true phase is To, or gives "" if that is not proven.
func (f Finding) Proof() string {
	switch {
	case f.Verdict == v1alpha1.VerdictRepair:
		return f.Evidence[0]
	case f.heldForArgoRetry:
		return f.Evidence[1] // The reason for the hold comes first.
	}
	return ""
}

func (f Finding) order() int {
	if f.Node == nil {
		return -1
	}
	return f.Node.Index
}

// closing is the finding that gives an open node its outcome.
func closing(in input, node *argo.Node) Finding {
	outcome := in.Outcomes()[node.Index]
	finding := Finding{Node: node, Evidence: []string{outcome.Why}}
	if outcome.Witnessed {
		finding.Basis = v1alpha1.BasisWitnessed
	}
	switch outcome.Doubt {
	case outcomes.NoDoubt:
		span := in.Spans()[node.Index]
		finding.Verdict, finding.To = v1alpha1.VerdictRepair, outcome.Phase
		finding.StartedAt, finding.FinishedAt = span.Start, span.Finish
	case outcomes.PodUnknown:
		finding.Verdict, finding.Reason = v1alpha1.VerdictHold, v1alpha1.ReasonPodUnknown
	default:
		finding.Verdict, finding.Reason = v1alpha1.VerdictHold, v1alpha1.ReasonUnproven
	}
	return finding
}

// closingCompleted is closing, with the holds that apply once the Workflow has completed.
func closingCompleted(in input, node *argo.Node, evidence ...string) Finding {
	finding := closing(in, node)
	finding.Evidence = append(finding.Evidence, evidence...)
	return unlessRetryChanges(in, finding).likely(in.options, in.Outcomes()[node.Index].Likely)
}

// unfinished includes a node whose phase is blank or unknown.
func unfinished(node *argo.Node) bool { return node.Phase.Open() || !node.Phase.Known() }

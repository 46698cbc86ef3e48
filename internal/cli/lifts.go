package cli

import (
	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/rules"
)

// lift is what ends a hold. One that the user can choose always has a cost, since the hold has a reason.
type lift struct{ how, cost string }

var lifts = map[v1alpha1.Reason]lift{
	v1alpha1.ReasonLikely: {
		how:  "`wfmend repair --accept-likely`, or spec.acceptLikely in the namespace's RepairPolicy",
		cost: "the status is then assumed and not proven, and can be wrong as said above",
	},
	v1alpha1.ReasonUnproven: {
		how: "only more evidence: the pod, the template, or a copy from before the retry (--earlier); no setting does",
	},
	v1alpha1.ReasonDiedFirst: {how: "nothing, since the failure is real"},
	v1alpha1.ReasonExitCode: {
		how:  "adding the code to spec.daemons.exitCodes in the namespace's RepairPolicy",
		cost: "any daemon in the namespace that exits with this code when it is stopped turns green, even if its shutdown failed",
	},
	v1alpha1.ReasonChangesRetry: {
		how: "a `wfmend retry` that succeeds, or spec.daemons.allowRetryChange in the namespace's RepairPolicy",
		cost: "with that setting, `argo retry` runs the failed steps again " +
			"without their daemon, for instance tests without their database. Set it only where failed runs are resubmitted, never retried",
	},
	v1alpha1.ReasonPodUnknown: {how: "the pod finishing while it can still be read"},
	v1alpha1.ReasonArchiving:  {how: "Argo finishing the archiving, which usually takes under a second"},
	v1alpha1.ReasonTooLarge:   {how: "nothing, since these are limits of Argo and Kubernetes"},
	v1alpha1.ReasonReverted: {
		how:  "stopping whatever writes the old status back, then removing the annotation " + v1alpha1.LedgerAnnotation,
		cost: "no earlier repair of this Workflow can be undone any more, and evidence from deleted pods and earlier runs is lost",
	},
	v1alpha1.ReasonUndone: {
		how:  "`wfmend repair --redo`",
		cost: "it overrides whoever undid the repair",
	},
}

// halfDoneLift is for a node that a retry would go on with, which allowRetryChange does not cover.
var halfDoneLift = lift{how: "a `wfmend retry` that finishes it; no setting does"}

func liftOf(finding rules.Finding) (lines []remark) {
	l := lifts[finding.Reason]
	if finding.Reason == v1alpha1.ReasonChangesRetry && finding.Rule != v1alpha1.RuleDaemonTeardown {
		l = halfDoneLift
	}
	if l.how != "" {
		lines = append(lines, remark{text: "what would lift the hold: " + l.how})
	}
	if l.cost != "" {
		lines = append(lines, remark{yellow, "what that costs: " + l.cost})
	}
	return lines
}

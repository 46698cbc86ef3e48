package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/rules"
)

// allowedBy says what would lift each hold.
var allowedBy = map[v1alpha1.Reason]string{
	v1alpha1.ReasonUnproven:     "only more evidence, such as the pod or the template, can settle it; no setting does",
	v1alpha1.ReasonDiedFirst:    "nothing, since the failure is real",
	v1alpha1.ReasonExitCode:     "adding the code to spec.daemons.exitCodes of the namespace's RepairPolicy",
	v1alpha1.ReasonChangesRetry: "spec.daemons.allowRetryChange in the namespace's RepairPolicy, or a retry that succeeds",
	v1alpha1.ReasonPodUnknown:   "the pod finishing while it can still be read",
	v1alpha1.ReasonArchiving:    "Argo finishing the archiving, which usually takes under a second",
	v1alpha1.ReasonTooLarge:     "a smaller change, for instance one rule at a time with --disable-rules",
	v1alpha1.ReasonReverted:     "stopping whatever writes the old status back, then removing the annotation " + v1alpha1.LedgerAnnotation,
	v1alpha1.ReasonUndone:       "wfmend repair --redo",
}

// Explain draws each selected Workflow's nodes, with the reasons for what wfmend makes of them.
func (j *Job) Explain(ctx context.Context) error {
	if j.Format.Structured() {
		return j.Scan(ctx, false)
	}
	first := true
	err := j.walk(ctx, j.judge, func(_ *target, result *mend.Result) error {
		if !first {
			j.Terminal.Say("")
		}
		first = false
		j.explain(result)
		return j.Terminal.Failed()
	})
	return cmp.Or(err, j.checkJudged())
}

func (j *Job) explain(result *mend.Result) {
	t, workflow := j.Terminal, result.Workflow
	t.Say("Name:       %s", workflow.Name)
	t.Say("Namespace:  %s", workflow.Namespace)
	t.Say("Status:     %s", workflow.Status.Phase)
	if result.Excluded != "" {
		t.Say("Findings:   not judged, because %s", result.Excluded)
		return
	}
	t.Say("Findings:   %d", len(result.Findings))
	t.Say("")
	remarks := map[string][]remark{}
	for id, why := range result.Crashes {
		remarks[id] = []remark{{red, "a real crash, left as it is"}, {text: "- " + why}}
	}
	var general []remark
	for _, finding := range result.Findings {
		if finding.Node == nil {
			general = append(general, remarksOn(result, finding)...)
		} else {
			remarks[finding.Node.ID] = remarksOn(result, finding)
		}
	}
	drawTree(t, result.Graph, remarks)
	if !workflow.Completed() && len(result.Findings) == 0 {
		general = []remark{{text: "The Workflow has not completed, and most rules wait for that."}}
	}
	if len(general) > 0 {
		t.Say("")
	}
	for _, r := range general {
		t.write(t.paint(r.colour, Plain(r.text)) + "\n")
	}
	j.explainLedger(result)
}

func remarksOn(result *mend.Result, finding rules.Finding) []remark {
	var head remark
	switch finding.Verdict {
	case v1alpha1.VerdictRepair:
		head = remark{cyan, fmt.Sprintf("wrong: %s -> %s (%s)", finding.Node.Phase, finding.To, finding.Rule)}
	case v1alpha1.VerdictHold:
		head = remark{yellow, fmt.Sprintf("held as %s (%s)", finding.Reason, finding.Rule)}
		if finding.To != "" {
			head.text += fmt.Sprintf("; the change would be %s -> %s", finding.Node.Phase, finding.To)
		}
	default:
		head = remark{yellow, fmt.Sprintf("The Workflow is %s.", finding.Rule)}
		if result.Change == nil {
			head.text += " wfmend has nothing to patch."
		}
	}
	remarks := []remark{head}
	for _, evidence := range finding.Evidence {
		remarks = append(remarks, remark{text: "- " + evidence})
	}
	if allowed := allowedBy[finding.Reason]; allowed != "" {
		remarks = append(remarks, remark{text: "what would allow a repair: " + allowed})
	} else if finding.Verdict == v1alpha1.VerdictRepair && !result.Acts(finding) {
		remarks = append(remarks, remark{text: "the namespace's RepairPolicy only observes this rule"})
	}
	return remarks
}

func (j *Job) explainLedger(result *mend.Result) {
	t := j.Terminal
	ledger, err := result.StoredLedger()
	if err != nil {
		t.Warn("%v", err)
	}
	if len(ledger.Repairs) == 0 {
		return
	}
	t.Say("")
	if ledger.Run.Equal(result.Workflow.Run()) {
		t.Say("Ledger:")
	} else {
		t.Say("Ledger, of an earlier run or another Workflow:")
	}
	for _, entry := range ledger.Repairs {
		name, undone := entry.Node, ""
		if node := result.Graph.ByID[name]; node != nil {
			name = node.Name
		}
		if entry.Undone() {
			undone = ", undone at " + entry.UndoneAt.Format(time.RFC3339)
		}
		t.Say("  %s: %s -> %s (%s) at %s%s", name, entry.Before.Phase, entry.To, entry.Rule, entry.At.Format(time.RFC3339), undone)
		for _, evidence := range entry.Evidence {
			t.Say("    - %s", evidence)
		}
		if entry.Before.Message != "" {
			t.Say("    its message was: %s", entry.Before.Message)
		}
	}
}

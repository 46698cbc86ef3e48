package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/rules"
)

// Explain says why each selected Workflow looks as it does, and draws its nodes with the evidence.
func (j *Job) Explain(ctx context.Context) (err error) {
	j.Policy.Rules.Explain = true
	if j.Format.structured() {
		_, err = j.scan(ctx)
	} else {
		err = j.explainAll(ctx)
	}
	return cmp.Or(err, j.pointToArchive("explain"), j.checkJudged())
}

func (j *Job) explainAll(ctx context.Context) error {
	first, holders := true, j.newHolders()
	return j.walk(ctx, j.judge, func(_ *target, result *mend.Result) error {
		if !first {
			j.Terminal.Say("")
		}
		first = false
		holders.addNotes(ctx, result)
		j.explain(result)
		return j.Terminal.Failed()
	})
}

func (j *Job) explain(result *mend.Result) {
	t, workflow := j.Terminal, result.Workflow
	for _, line := range answer(result) {
		t.write(t.paint(line.colour, Plain(line.text)) + "\n")
	}
	t.Say("")
	t.Say("Name:       %s", workflow.Name)
	t.Say("Namespace:  %s", workflow.Namespace)
	if result.Policy.InArchive {
		t.Say("UID:        %s", workflow.UID) // The archive can have many runs of one name.
	}
	t.Say("Status:     %s", workflow.Status.Phase)
	if result.Excluded != "" {
		t.Say("Findings:   not judged, because %s", result.Excluded)
		return
	}
	t.Say("Findings:   %d", len(result.Findings))
	if len(result.Graph.Nodes) > 0 {
		t.Say("")
		drawTree(t, result.Graph, remarks(result), j.Format == Wide)
	}
	j.explainLedger(result)
}

// remarks has the lines under each node, by its id. Advice that several nodes share stands under the first.
func remarks(result *mend.Result) map[string][]remark {
	onNodes := map[string][]remark{}
	for id, crash := range result.Crashes {
		verdict := "a real crash, left as it is"
		if !crash.PodSeen {
			verdict = "Argo took it for crashed, and its pod was not seen; left as it is"
		}
		onNodes[id] = []remark{{red, verdict}, {text: "- " + crash.Why}}
	}
	for id, end := range result.PodEnds {
		onNodes[id] = append(onNodes[id], remark{yellow, "Argo's message is wrong: " + end})
	}
	given := map[string]bool{}
	for _, finding := range result.Findings {
		if finding.Node == nil {
			continue
		}
		lines := []remark{headline(finding)}
		for _, evidence := range finding.Evidence {
			lines = append(lines, remark{text: "- " + evidence})
		}
		for _, line := range adviceOn(result, finding) {
			if !given[line.text] {
				lines, given[line.text] = append(lines, line), true
			}
		}
		onNodes[finding.Node.ID] = append(onNodes[finding.Node.ID], lines...)
	}
	return onNodes
}

func adviceOn(result *mend.Result, finding rules.Finding) (lines []remark) {
	switch {
	case isPartOfStall(result, finding):
		return nil
	case finding.Verdict == v1alpha1.VerdictHold:
		lines = liftOf(finding)
	case finding.Verdict == v1alpha1.VerdictRepair && !result.Acts(finding):
		lines = []remark{{text: "the namespace's RepairPolicy only observes this rule"}}
	}
	return append(lines, adviceLines(finding.Advice)...)
}

func headline(finding rules.Finding) remark {
	source := ruleAndBasis(finding.Rule, finding.Basis)
	switch {
	case finding.Verdict == v1alpha1.VerdictRepair:
		return remark{cyan, fmt.Sprintf("wrong: %s (%s)", change(finding.Node.Phase, finding.To), source)}
	case finding.Verdict == v1alpha1.VerdictHold && finding.To != "":
		return remark{yellow, fmt.Sprintf("held as %s (%s); the change would be %s", finding.Reason, source, change(finding.Node.Phase, finding.To))}
	}
	return remark{yellow, fmt.Sprintf("held as %s (%s)", finding.Reason, source)}
}

func ruleAndBasis(rule v1alpha1.Rule, basis v1alpha1.Basis) string {
	if basis == "" {
		return string(rule)
	}
	return string(rule) + ", " + string(basis)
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
			name = argo.StepName(result.Workflow, node)
		}
		if entry.Undone() {
			undone = ", undone at " + entry.UndoneAt.Format(time.RFC3339)
		}
		t.Say("  %s: %s -> %s (%s) at %s%s",
			name, entry.Before.Phase, entry.To, ruleAndBasis(entry.Rule, entry.Basis), entry.At.Format(time.RFC3339), undone)
		for _, evidence := range entry.Evidence {
			t.Say("    - %s", evidence)
		}
		if entry.Before.Message != "" {
			t.Say("    its message was: %s", entry.Before.Message)
		}
	}
}

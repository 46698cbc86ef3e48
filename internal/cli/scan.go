package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/rules"
)

// ErrFindings is the answer of a command that was asked to fail on what it finds.
var ErrFindings = errors.New("there are findings")

// Scan prints the findings. With failOnFindings, a Workflow that cannot be judged counts as one.
func (j *Job) Scan(ctx context.Context, failOnFindings bool) error {
	j.Policy.Rules.Explain = len(j.Query.Names) > 0
	j.Policy.Rules.Suspect = true
	findings, err := j.scan(ctx)
	if err := cmp.Or(err, j.checkJudged()); err != nil {
		return err
	}
	if failOnFindings && findings+len(j.problems) > 0 {
		return ErrFindings
	}
	return nil
}

func (j *Job) scan(ctx context.Context) (findings int, err error) {
	out := newReport(j.Terminal, j.Format)
	var counts findingCounts
	var waiting []Waiting
	var suspected []Row
	holders := j.newHolders()
	err = j.walk(ctx, j.judge, func(_ *target, result *mend.Result) error {
		shown := result.Findings
		if j.Format != Wide && !j.Format.structured() {
			shown = oneForEachHang(shown)
		}
		counts.add(shown)
		holders.addNotes(ctx, result)
		if result.Suspected != nil {
			suspected = append(suspected, findingRow(result, *result.Suspected))
		}
		if len(result.Waiting) > 0 {
			waiting = append(waiting, Waiting{result.Workflow.Namespace, result.Workflow.Name, result.Waiting})
		}
		for _, finding := range shown {
			if err := out.add(findingRow(result, finding)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		out.flush()
		return 0, err
	}
	summary := strings.TrimSpace(j.scanSummary(counts, len(waiting)) + j.remarks("could not be judged"))
	err = out.close(summary, ending{Problems: j.problems, Waiting: waiting, Suspected: suspected})
	for _, line := range []string{stallLine(counts.stalls, suspected), j.likelyLine(counts.likely)} {
		if line != "" && !j.Format.structured() {
			j.Terminal.Say("%s", line)
		}
	}
	return counts.all, cmp.Or(err, j.Terminal.Failed())
}

// oneForEachHang keeps the stall of a hung Workflow, or until that counts the first of its blocking groups.
func oneForEachHang(findings []rules.Finding) []rules.Finding {
	shown := slices.ContainsFunc(findings, isStall)
	return slices.DeleteFunc(slices.Clone(findings), func(finding rules.Finding) bool {
		if finding.Rule != v1alpha1.RuleBlockingGroup {
			return false
		}
		repeats := shown
		shown = true
		return repeats
	})
}

func stallLine(stalls int, suspected []Row) string {
	const next = "`wfmend explain NAME` gives the cause of a stall, and `wfmend free NAME` ends it."
	var names []string
	for _, row := range suspected {
		names = append(names, row.Workflow)
	}
	switch {
	case len(names) > 0:
		return fmt.Sprintf("Looking stalled, but not yet counted: %s (%s). %s", plural(len(names), "Workflow"), argo.ListNames(names), next)
	case stalls > 0:
		return next
	}
	return ""
}

func (j *Job) scanSummary(counts findingCounts, waiting int) string {
	judged := j.seen - j.excluded - len(j.problems)
	switch {
	case j.seen == 0:
		return "No Workflows were found" + j.where() + "."
	case counts.all > 0:
		text := fmt.Sprintf("%s in %d of %s: %d to repair, %d held, %d stalled",
			plural(counts.all, "finding"), counts.workflows, plural(judged, "Workflow"), counts.repairs, counts.holds, counts.stalls)
		if counts.falseSuccesses > 0 {
			text += fmt.Sprintf(", %d with a false success", counts.falseSuccesses)
		}
		return text + "."
	case judged == waiting:
		return "" // The remarks, or the notes on what is waiting, say it all.
	case waiting > 0:
		return fmt.Sprintf("No findings in %s.", plural(judged-waiting, "other Workflow"))
	}
	return fmt.Sprintf("No findings in %s.", plural(judged, "Workflow"))
}

type findingCounts struct {
	all, repairs, holds, stalls, falseSuccesses int
	// likely is how many of the holds --accept-likely would lift.
	likely int
	// workflows is how many have a finding.
	workflows int
}

func (c *findingCounts) add(findings []rules.Finding) {
	c.all += len(findings)
	c.workflows += min(len(findings), 1)
	for _, finding := range findings {
		switch {
		case finding.Verdict == v1alpha1.VerdictRepair:
			c.repairs++
		case finding.Verdict == v1alpha1.VerdictHold:
			c.holds++
			if finding.Reason == v1alpha1.ReasonLikely {
				c.likely++
			}
		case finding.Rule == v1alpha1.RuleFalseSuccess:
			c.falseSuccesses++
		default:
			c.stalls++
		}
	}
}

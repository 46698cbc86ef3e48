package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/mend"
)

// ErrFindings is the answer of a scan that was asked to fail on findings.
var ErrFindings = errors.New("there are findings")

// Scan prints the findings. With failOnFindings, a Workflow that cannot be judged counts as one.
func (j *Job) Scan(ctx context.Context, failOnFindings bool) error {
	out := &report{terminal: j.Terminal, format: j.Format}
	verdicts, faulty := map[v1alpha1.Verdict]int{}, 0
	err := j.walk(ctx, j.judge, func(_ *target, result *mend.Result) error {
		faulty += min(len(result.Findings), 1)
		for _, finding := range result.Findings {
			verdicts[finding.Verdict]++
			if err := out.add(findingRow(result, finding)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		out.flush()
		return err
	}
	judged := j.seen - j.excluded - len(j.problems)
	summary := fmt.Sprintf("No findings in %s.", plural(judged, "Workflow"))
	switch {
	case j.seen == 0:
		summary = "No Workflows were found" + j.where() + "."
	case judged == 0:
		summary = "" // The remarks say why.
	case faulty > 0:
		summary = fmt.Sprintf("%s in %d of %s: %d to repair, %d held, %d stalled.",
			plural(out.rows, "finding"), faulty, plural(judged, "Workflow"),
			verdicts[v1alpha1.VerdictRepair], verdicts[v1alpha1.VerdictHold], verdicts[v1alpha1.VerdictReport])
	}
	summary = strings.TrimSpace(summary + j.remarks("could not be judged"))
	if err := cmp.Or(out.close(summary, j.problems), j.checkJudged()); err != nil {
		return err
	}
	if failOnFindings && out.rows+len(j.problems) > 0 {
		return ErrFindings
	}
	return nil
}

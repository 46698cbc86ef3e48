package cli

import (
	"context"
	"slices"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
)

// Repair makes the proven repairs, and lists the other findings beside them.
func (j *Job) Repair(ctx context.Context, options WriteOptions) error {
	var stalled []argo.Metadata
	err := j.write(ctx, operation{
		verb: "repair", done: "Repaired", outcome: "repaired",
		examine: func(ctx context.Context, mender *mend.Mender, t *target) (*mend.Result, error) {
			result, err := j.judge(ctx, mender, t)
			if err == nil && result.Change == nil && slices.ContainsFunc(result.Findings, isStall) {
				stalled = append(stalled, t.metadata)
			}
			return result, err
		},
		commit: func(ctx context.Context, mender *mend.Mender, t *target) (*mend.Result, error) {
			return mender.Repair(ctx, t.raw, t.policy, &t.memory)
		},
		rows: func(result *mend.Result, outcome string) (rows []Row) {
			for _, finding := range result.Findings {
				row := findingRow(result, finding)
				if finding.Verdict == v1alpha1.VerdictRepair && result.Acts(finding) {
					row.Outcome = outcome
				}
				rows = append(rows, row)
			}
			return rows
		},
	}, options)
	if len(stalled) > 0 {
		j.Terminal.Note("No repair frees %s. For the next step: wfmend free %s --dry-run",
			plural(len(stalled), "stalled Workflow"), nameAndNamespace(stalled[0].Name, stalled[0].Namespace))
	}
	return err
}

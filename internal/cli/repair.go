package cli

import (
	"context"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/mend"
)

// Repair makes the proven repairs, and lists the other findings beside them.
func (j *Job) Repair(ctx context.Context, options WriteOptions) error {
	return j.write(ctx, operation{
		verb: "repair", done: "Repaired", outcome: "repaired", examine: j.judge,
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
}

package cli

import (
	"context"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/repair"
)

// Undo takes the selected repairs back.
func (j *Job) Undo(ctx context.Context, selection repair.Selection, options WriteOptions) error {
	return j.write(ctx, operation{
		verb: "undo", done: "Undid the repair of", outcome: "undone",
		examine: func(ctx context.Context, mender *mend.Mender, t *target) (*mend.Result, error) {
			return mender.PlanUndo(ctx, t.raw, t.policy, selection, &t.memory)
		},
		commit: func(ctx context.Context, mender *mend.Mender, t *target) (*mend.Result, error) {
			return mender.Undo(ctx, t.raw, t.policy, selection, &t.memory)
		},
		rows: func(result *mend.Result, outcome string) (rows []Row) {
			if result.Change == nil {
				return nil
			}
			for _, entry := range result.Change.Entries {
				row := newRow(result.Workflow, entry.Rule, result.Graph.ByID[entry.Node])
				row.Basis = entry.Basis
				row.To, row.Evidence, row.Outcome = argo.Phase(entry.Before.Phase), entry.Evidence, outcome
				rows = append(rows, row)
			}
			return rows
		},
	}, options)
}

package mend

import (
	"context"
	"crypto/sha256"
	"time"

	"github.com/wfmend/wfmend/internal/nodestore"
)

// rowReuseTime is how long a row of ours counts as too young for Argo to collect, which by default takes
// five minutes. Pointing a Workflow at a row that is being collected would lose its nodes.
const rowReuseTime = 30 * time.Second

// unusedRow is a row of offloaded nodes that was inserted for a patch which then failed.
type unusedRow struct {
	// result identifies the row's content, by the version and the patch that it was made from.
	result     [sha256.Size]byte
	fields     nodestore.Fields
	insertedAt time.Time
}

// offloadOnce keeps a patch that fails again and again from filling Argo's table.
type offloadOnce struct {
	nodestore.Nodes
	mender *Mender
	result *Result
	memory *Memory
}

// Store reuses the row of the failed patch while that is safe. After that it inserts another only when
// a dry run shows that the patch would now be accepted.
func (o offloadOnce) Store(ctx context.Context, patch []byte) (nodestore.Fields, error) {
	now := o.mender.Now()
	result := sha256.Sum256(append([]byte(o.result.Workflow.Status.OffloadVersion), patch...))
	if row := o.memory.unusedRow; row != nil {
		if row.result == result && now.Sub(row.insertedAt) < rowReuseTime {
			return row.fields, nil
		}
		if err := o.dryRun(ctx, row.fields); err != nil {
			return nodestore.Fields{}, err
		}
	}
	if o.mender.Reservation != nil {
		o.result.shedGraph() // The database's driver makes several copies of the row.
		o.mender.Reservation.FreeGarbage()
	}
	fields, err := o.Nodes.Store(ctx, patch)
	if err == nil {
		o.memory.unusedRow = &unusedRow{result, fields, now}
	}
	return fields, err
}

func (o offloadOnce) dryRun(ctx context.Context, fields nodestore.Fields) error {
	if o.mender.DryRun == nil {
		return nil
	}
	patch, err := o.result.Change.Patch(ctx, alreadyStored{o.Nodes, fields}, o.result.Rearchives())
	if err != nil {
		return err
	}
	return o.mender.DryRun(ctx, o.result.Workflow, patch)
}

// alreadyStored answers Store with an existing row.
type alreadyStored struct {
	nodestore.Nodes
	fields nodestore.Fields
}

func (s alreadyStored) Store(context.Context, []byte) (nodestore.Fields, error) { return s.fields, nil }

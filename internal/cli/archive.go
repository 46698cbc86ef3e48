package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/wfmend/wfmend/internal/archive"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
)

// Archive is Argo's archive as a store of Workflows.
type Archive struct {
	Rows   *archive.Archive
	Filter archive.Filter
	// Cluster is nil if the user says that it is gone, with all its Workflows.
	Cluster *Cluster
	// Nothing says that no namespace qualifies, which an empty Query would take for all.
	Nothing bool
}

// UseArchive makes the archive the job's store.
func (j *Job) UseArchive(rows *Archive) { j.store = rows }

func (a *Archive) each(ctx context.Context, query Query, visit func(item) error) error {
	if a.Nothing {
		return nil
	}
	filter := a.Filter
	filter.Namespaces, filter.Names = query.Namespaces, query.Names
	return a.Rows.Each(ctx, filter, func(row *archive.Row, raw []byte) error {
		return visit(item{raw: raw, source: row, origin: "uid " + row.UID(), live: a.live})
	})
}

func (a *Archive) tune(ctx context.Context, namespace string, base mend.Policy) (mend.Policy, error) {
	if a.Cluster == nil {
		return base, nil
	}
	return a.Cluster.tune(ctx, namespace, base)
}

func (a *Archive) live(ctx context.Context, workflow *argo.Workflow) (*item, error) {
	if a.Cluster == nil {
		return nil, nil
	}
	raw, err := a.Cluster.Reload(ctx, workflow)
	if errors.Is(err, mend.ErrGone) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("checking whether it still exists: %w", err)
	}
	return new(a.Cluster.item(raw)), nil
}

package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/wfmend/wfmend/internal/archive"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
)

// Archive is Argo's archive as a Store.
type Archive struct {
	Rows   *archive.Archive
	Filter archive.Filter
	// Cluster is nil if the user says that it is gone, with all its Workflows.
	Cluster *Cluster
	// Nothing says that no namespace qualifies, which an empty Query would take for all.
	Nothing bool
}

// Each implements Store.
func (a *Archive) Each(ctx context.Context, query Query, visit func(Item) error) error {
	if a.Nothing {
		return nil
	}
	filter := a.Filter
	filter.Namespaces, filter.Names = query.Namespaces, query.Names
	return a.Rows.Each(ctx, filter, func(row *archive.Row, raw []byte) error {
		return visit(Item{Raw: raw, Source: row, Origin: "uid " + row.UID(), Live: a.live})
	})
}

// Tune implements Store.
func (a *Archive) Tune(ctx context.Context, namespace string, base mend.Policy) (mend.Policy, error) {
	if a.Cluster == nil {
		return base, nil
	}
	return a.Cluster.Tune(ctx, namespace, base)
}

// live compares uids: a name may have been used again, but a uid that is gone never returns.
func (a *Archive) live(ctx context.Context, workflow *argo.Workflow) (*Item, error) {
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
	if metadata, err := argo.DecodeMetadata(raw); err != nil || metadata.UID != workflow.UID {
		return nil, err
	}
	return &Item{Raw: raw, Source: a.Cluster}, nil
}

// Package cli does the work of the commands: it walks a store of Workflows, hands each to package mend
// and prints what comes of it.
package cli

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
)

// Store is a cluster, a set of files or the archive.
type Store interface {
	// Each visits the Workflows that match, and perhaps more.
	Each(ctx context.Context, query Query, visit func(Item) error) error
	// Tune applies a namespace's RepairPolicy.
	Tune(ctx context.Context, namespace string, base mend.Policy) (mend.Policy, error)
}

// Query selects Workflows. Each field that is set narrows it.
type Query struct {
	Namespaces []string
	Names      []string
	Selector   labels.Selector
}

func (q Query) matches(workflow argo.Metadata) bool {
	return (len(q.Namespaces) == 0 || slices.Contains(q.Namespaces, workflow.Namespace)) &&
		(len(q.Names) == 0 || slices.Contains(q.Names, workflow.Name)) &&
		q.Selector.Matches(labels.Set(workflow.Labels))
}

// Item is one Workflow in a Store.
type Item struct {
	// Raw is valid only during the visit.
	Raw    []byte
	Source mend.Source
	// Origin is its place in a file, or its key in the archive.
	Origin string
	// Live is set for a row of the archive. It returns the object, if that still exists.
	Live func(ctx context.Context, workflow *argo.Workflow) (*Item, error)
}

// announcer is a Source that can emit an Event.
type announcer interface {
	AnnounceWritten(ctx context.Context, result *mend.Result) error
}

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

// store is a cluster, a set of files or the archive.
type store interface {
	// each visits the Workflows that match, and perhaps more.
	each(ctx context.Context, query Query, visit func(item) error) error
	// tune applies a namespace's RepairPolicy.
	tune(ctx context.Context, namespace string, base mend.Policy) (mend.Policy, error)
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

// item is one Workflow in a store.
type item struct {
	// raw is valid only during the visit.
	raw    []byte
	source mend.Source
	// taskResults is nil where the store keeps none.
	taskResults func(context.Context, *argo.Workflow) ([]*argo.TaskResult, error)
	// peers is nil for the archive, in which nothing waits.
	peers func(context.Context, *argo.Workflow) ([]argo.Peer, error)
	// origin is its place in a file, or its key in the archive.
	origin string
	// cluster is set for an object in a cluster, which alone has Events and waits for Argo's archiver.
	cluster *Cluster
	// live is set for a row of the archive. It returns the object, if that still exists.
	live func(ctx context.Context, workflow *argo.Workflow) (*item, error)
}

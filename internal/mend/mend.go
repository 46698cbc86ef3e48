// Package mend is the one loop that the operator and the command line share: gather, judge under a
// policy, commit, and start again on a conflict.
package mend

import (
	"context"
	"errors"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/nodestore"
	"github.com/wfmend/wfmend/internal/repair"
)

// Errors that a Source gives.
var (
	ErrGone     = errors.New("the Workflow no longer exists")
	ErrConflict = errors.New("the Workflow changed while it was being judged")
	ErrTooLarge = errors.New("the changed Workflow is too large to store")
	// ErrRefused marks any other answer which shows that a patch was not stored.
	ErrRefused = errors.New("the patch was refused")
)

// Source is where Workflows live: a cluster, a file or Argo's archive.
type Source interface {
	// Reload reads the Workflow that now stands in this one's place.
	Reload(ctx context.Context, workflow *argo.Workflow) ([]byte, error)
	// Pods returns at least the pods of these nodes, as far as they are known; for nil, all the Workflow's.
	Pods(ctx context.Context, workflow *argo.Workflow, nodes []*argo.Node) (existing, gone []*argo.Pod, err error)
	// Patch applies a merge patch unless the Workflow has changed, and returns its new resourceVersion.
	Patch(ctx context.Context, workflow *argo.Workflow, patch []byte) (string, error)
}

// Mender judges and repairs the Workflows of one Source.
type Mender struct {
	Source Source
	// Offloads is nil without a database.
	Offloads nodestore.Offloads
	// SeesAllPods says that a pod which the Source does not list does not exist, as in a cluster and not in a file.
	SeesAllPods bool
	// TaskResults, if set, reads a Workflow's WorkflowTaskResults. It is asked only about a stalled
	// Workflow, whose finding then mentions any error.
	TaskResults func(context.Context, *argo.Workflow) ([]*argo.TaskResult, error)
	// Peers, if set, gives the other Workflows. It is asked only about one that waits for a lock or a place.
	Peers func(context.Context, *argo.Workflow) ([]argo.Peer, error)
	Now   func() time.Time

	// The rest is optional, and is for a Mender that runs all the time.

	// WatchedPods returns the last state seen of a Workflow's pods, without a request. With it, the Mender
	// keeps what may vanish in Memory, and writes it into a running Workflow's ledger.
	WatchedPods func(*argo.Workflow) []*argo.Pod
	// ReadVersion reads a Workflow as it was at an older resourceVersion, or gives nil if that is no longer kept.
	ReadVersion func(ctx context.Context, workflow *argo.Workflow, version string) ([]byte, error)
	// ControllerActiveAt says when Argo's controller was last seen at work on another Workflow, or gives zero.
	ControllerActiveAt func(*argo.Workflow) time.Time
	// Reservation bounds the memory that compressed and offloaded nodes take. With it, a Result
	// whose patch was prepared no longer has the whole Graph.
	Reservation *nodestore.Reservation
	// Gate is asked before every write, more than once, and stops it with an error.
	Gate func(*Result) error
	// Pace is called once for each patch, after the Gate has first allowed it, and may block.
	Pace func(context.Context) error
	// DryRun asks whether Source.Patch would accept a patch.
	DryRun func(ctx context.Context, workflow *argo.Workflow, patch []byte) error
}

// Evidence is what was seen of a Workflow, and may not have reached its ledger.
type Evidence = repair.Evidence

// Memory is what earlier calls learned about one Workflow that the Workflow does not show.
type Memory struct {
	// ArchivedSince is when the label Archived was first seen.
	ArchivedSince time.Time
	Evidence
	// CurrentAt is a time at which the Workflow was no newer than the copy that is being judged.
	CurrentAt time.Time
	// Refused is the resourceVersion at which a patch was too large.
	Refused string

	unconfirmed *unconfirmed
	unusedRow   *unusedRow
}

// UnreadableError is a fault in the Workflow itself, which trying again will not cure.
type UnreadableError struct{ Cause error }

func (e UnreadableError) Error() string { return "cannot be read: " + e.Cause.Error() }

func (e UnreadableError) Unwrap() error { return e.Cause }

// IsUnreadable reports whether an error is an UnreadableError.
func IsUnreadable(err error) bool { return errors.As(err, &UnreadableError{}) }

package mend

import (
	"context"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
)

// maxLookAheads bounds how many of a Workflow's coming checks are made in advance.
const maxLookAheads = 3

// Watcher is a Source that watches pods.
type Watcher interface {
	// Watched returns the Workflow's pods as they were before it was read, without a request.
	Watched() (existing, gone []*argo.Pod)
}

// watchedSource answers for pods from a watch.
type watchedSource struct {
	Source
	existing, gone []*argo.Pod
}

func (s watchedSource) Pods(context.Context, *argo.Workflow, []*argo.Node) (existing, gone []*argo.Pod, err error) {
	return s.existing, s.gone, nil
}

// applyRulesWatchFirst gives the rules the watched pods as if they were all. A watch can lag, so that is good
// only for finding nothing wrong, which the next event corrects. Anything else is confirmed with a request.
func (m *Mender) applyRulesWatchFirst(ctx context.Context, r *Result, memory *Memory, now time.Time) error {
	if watcher, watches := m.Source.(Watcher); watches && !r.Workflow.Completed() {
		existing, gone := watcher.Watched()
		watching := *m
		watching.Source, watching.SeesAllPods, watching.TaskResults = watchedSource{m.Source, existing, gone}, true, nil
		if watching.findsNothing(ctx, r, memory, now) {
			watching.lookAhead(ctx, r, memory)
			return nil
		}
	}
	err := m.applyRules(ctx, r, memory, now)
	r.DueIfUnchanged = r.NextCheck
	return err
}

func (m *Mender) findsNothing(ctx context.Context, r *Result, memory *Memory, now time.Time) bool {
	err := m.applyRules(ctx, r, memory, now)
	return err == nil && len(r.Findings) == 0 && len(r.Needs.Pods) == 0 && !r.Needs.TaskResults
}

// lookAhead skips the checks that would find nothing, since the rules can be asked now about any later time.
// A Workflow whose step runs for hours then costs no read. Nodes that are not inline take too long for that.
func (m *Mender) lookAhead(ctx context.Context, r *Result, memory *Memory) {
	r.DueIfUnchanged = r.NextCheck
	later := *r
	for range maxLookAheads {
		if r.DueIfUnchanged.IsZero() || !r.Workflow.NodesAreInline() || !m.findsNothing(ctx, &later, memory, r.DueIfUnchanged) {
			return
		}
		r.DueIfUnchanged = later.NextCheck
		r.WatchesPeers = r.WatchesPeers || later.WatchesPeers
		r.AwaitsController = r.AwaitsController || later.AwaitsController
	}
}

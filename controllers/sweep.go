package controllers

import (
	"context"
	"time"

	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
)

// judgeListed is a reconcile for a Workflow that a sweep has listed. It makes no request, which would hold the
// list up, and so writes nothing. It returns when the Workflow needs a real reconcile, or zero.
func (r *workflowReconciler) judgeListed(ctx context.Context, workflow *argo.Workflow, listedAt time.Time) time.Time {
	key, now := workflow.Key(), time.Now()
	s, done := r.states.use(key)
	defer done()
	if !s.mu.TryLock() {
		return now // The reconcile that is under way may have the old scope.
	}
	defer s.mu.Unlock()
	if !r.refresh(s, key) {
		return time.Time{}
	}
	if s.watched.Version != workflow.ResourceVersion {
		return now
	}
	s.patchedVersion = ""
	if !workflow.NodesAreInline() && s.scope.policy.Covers(workflow.Labels) {
		s.large.Store(true)
		s.memory.CurrentAt = listedAt
		return s.leaveToReconcile(workflow)
	}

	ctx = logf.IntoContext(ctx, logf.FromContext(ctx).WithValues("name", key.Name))
	from := r.source(s)
	from.GoOffline(listedAt)
	result, err := r.withEvidence(s, func() (*mend.Result, error) {
		return from.Mender().JudgeDecoded(ctx, workflow, s.scope.policy, &s.memory)
	})
	switch {
	case err != nil, from.Incomplete() && !workflow.Completed(): // Without its pods, one that only waits looks stalled.
		return now
	case from.Incomplete():
		r.noteFindings(s, result, result.Findings) // They are logged once the pods have been read.
		s.logged = false
	default:
		r.noteResult(ctx, s, result)
	}
	if from.Incomplete() || result.Change != nil || len(s.unannounced(result)) > 0 {
		return s.leaveToReconcile(workflow)
	}
	return nextRead(result)
}

// leaveToReconcile lets the archive settle first, so that the Workflow is read only once.
func (s *state) leaveToReconcile(workflow *argo.Workflow) time.Time {
	now := time.Now()
	s.listed, s.dueSince = true, argo.Earliest(s.dueSince, now)
	s.memory.NoteArchiving(workflow, now)
	return argo.Latest(now, s.memory.ArchivedSince.Add(mend.ArchiveSettleTime))
}

package controllers

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/metrics"
	"github.com/wfmend/wfmend/internal/nodestore"
	"github.com/wfmend/wfmend/internal/rules"
	"github.com/wfmend/wfmend/internal/source"
)

const (
	// largeBytes is the size from which a Workflow's patch takes an API server long enough to be sent alone.
	largeBytes   = 256 << 10
	eventTimeout = 5 * time.Second
)

var (
	errScopeChanged     = errors.New("the namespace's mode or policy has changed")
	errNeedsLargeWorker = errors.New("the Workflow must wait for a worker for large ones")
	errRead             = errors.New("reading the Workflow")
	errEvent            = errors.New("emitting an Event")
)

// writingMender adds the limits on writing. running ends when the operator is told to stop.
func (r *workflowReconciler) writingMender(running context.Context, s *state, from *source.Source) *mend.Mender {
	mender := from.Mender()
	mender.Offloads, mender.Reservation = r.database.Offloads(), r.budget.Reservation()
	mender.Gate = func(result *mend.Result) error { return r.admit(running, s, result) }
	mender.Pace = r.pace(running, s)
	return mender
}

// admit lets only evidence be written during a shutdown, since the next leader can make the repairs.
func (r *workflowReconciler) admit(running context.Context, s *state, result *mend.Result) error {
	switch {
	case running.Err() != nil && (result.Workflow.Completed() || len(result.Change.Entries) > 0):
		return running.Err()
	case r.scopes.get(s.watched.Key.Namespace) != s.scope:
		return errScopeChanged
	case result.Workflow.Size >= largeBytes && !s.large.Load():
		return errNeedsLargeWorker
	case result.Rearchives() && !r.rearchives.reserve(result.Workflow):
		return mend.ErrArchiveBusy
	}
	return nil
}

// pace waits for the rate limit once in a reconcile, or until a shutdown. A running Workflow is judged again
// after a wait, so that its patch follows its read at once.
func (r *workflowReconciler) pace(running context.Context, s *state) func(context.Context) error {
	allowed := false
	return func(context.Context) error {
		mustWait := !allowed && !r.limiter.Allow()
		allowed = true
		if !mustWait {
			return nil
		}
		_ = r.limiter.Wait(running) // It fails only at a shutdown, in which admit decides.
		if !s.watched.Completed {
			return mend.ErrConflict
		}
		return nil
	}
}

// reportWritten leaves the trail of a patch where tenants cannot edit it.
func (r *workflowReconciler) reportWritten(ctx context.Context, s *state, result *mend.Result) {
	namespace, log := s.watched.Key.Namespace, logf.FromContext(ctx).WithValues("uid", s.watched.UID)
	if result.Patched && len(result.Change.Entries) == 0 {
		ledger := result.Change.Ledger
		log.Info("Recorded evidence in the ledger", "objections", len(ledger.Holds), "proofs", len(ledger.Stops), "earlierRuns", len(ledger.Earlier))
	}
	if len(result.Written) == 0 {
		return
	}
	r.counters.Patched(namespace, result.Written, time.Since(s.dueSince))
	for _, entry := range result.Written {
		log.Info("Repaired a node", "rule", entry.Rule, "node", entry.Node,
			"from", entry.Before.Phase, "to", entry.To, "basis", entry.Basis, "evidence", entry.Evidence, "before", entry.Before)
	}
	ctx, cancel := context.WithTimeout(ctx, eventTimeout)
	defer cancel()
	if err := r.cluster.AnnounceWritten(ctx, result); err != nil {
		r.counters.Error(namespace, metrics.ErrorEvent)
		log.Error(err, "Could not emit the Event of a repair")
	}
}

// announceReports emits the Warning Events of stalls and false successes, under the same limits as a patch.
func (r *workflowReconciler) announceReports(ctx context.Context, s *state, result *mend.Result) error {
	for _, finding := range s.unannounced(result) {
		if err := r.limiter.Wait(ctx); err != nil {
			return err
		}
		if r.scopes.get(s.watched.Key.Namespace) != s.scope {
			return errScopeChanged
		}
		ctx, cancel := context.WithTimeout(ctx, eventTimeout)
		err := r.cluster.AnnounceReport(ctx, result, finding)
		cancel()
		if err != nil {
			return fmt.Errorf("%w: %w", errEvent, err)
		}
		if s.announced == nil {
			s.announced = map[v1alpha1.Rule]time.Time{}
		}
		s.announced[finding.Rule] = result.LastMoved
	}
	return nil
}

// unannounced returns the reports that are due a Warning Event. A completed Workflow past
// --max-age gets none, or each start of the operator would repeat the Events that have expired.
func (s *state) unannounced(result *mend.Result) (reports []rules.Finding) {
	if maxAge := result.Policy.MaxAge; result.Workflow.Completed() && maxAge > 0 && time.Since(result.LastMoved) > maxAge {
		return nil
	}
	for _, finding := range result.Open() {
		lastMoved, announced := s.announced[finding.Rule]
		isNew := !announced || !lastMoved.Equal(result.LastMoved)
		if finding.Verdict == v1alpha1.VerdictReport && result.Acts(finding) && isNew {
			reports = append(reports, finding)
		}
	}
	return reports
}

func errorReason(err error) metrics.ErrorReason {
	switch {
	case errors.Is(err, nodestore.ErrUnavailable):
		return metrics.ErrorDatabase
	case errors.Is(err, errRead):
		return metrics.ErrorRead
	case errors.Is(err, errEvent):
		return metrics.ErrorEvent
	case errors.Is(err, mend.ErrConflict):
		return metrics.ErrorConflict
	case errors.Is(err, mend.ErrTooLarge):
		return metrics.ErrorTooLarge
	case errors.Is(err, mend.ErrLedgerDropped):
		return metrics.ErrorLedgerDropped
	case apierrors.IsForbidden(err):
		return metrics.ErrorForbidden
	}
	return metrics.ErrorWrite
}

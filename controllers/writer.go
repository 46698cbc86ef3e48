package controllers

import (
	"context"
	"errors"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/metrics"
	"github.com/wfmend/wfmend/internal/nodestore"
)

const (
	eventTimeout = 5 * time.Second
	// missingRowTries, about six seconds of backoff, are made before a missing row counts as a fault.
	missingRowTries = 6
)

// writer is the one gate for every write to a Workflow and every Event, and has their limits.
type writer struct {
	*judge
	scopes     *scopes
	limiter    *rate.Limiter
	rearchives *rearchives
	budget     *nodestore.Budget
	database   *databaseProbe
}

// obstacles returns those that a namespace's writes would meet now.
func (w *writer) obstacles(namespace string) (present obstacle) {
	if !w.rearchives.hasRoom(namespace) {
		present |= archiverBusy
	}
	if w.database.down() {
		present |= databaseDown
	}
	return present
}

// write reads a Workflow, judges it again, and writes what is due then.
func (w *writer) write(ctx context.Context, c *claim) {
	source, reservation := w.source(c), w.budget.Reservation()
	defer reservation.Release()
	c.write.waitsFor = noObstacle
	raw, err := w.readForWrite(ctx, c, source)
	if err != nil {
		w.retry(ctx, c, metrics.ErrorRead, err)
		return
	}
	mender := w.mender(source)
	mender.Pace, mender.DryRun = w.limiter.Wait, source.dryRun
	mender.Gate = func(result *mend.Result) error { return w.admit(c, result) }
	mender.Offloads, mender.Reservation = w.database.offloads(), reservation
	result, err := w.run(c, func() (*mend.Result, error) { return mender.Repair(ctx, raw, c.current.policy, &c.memory) })
	if !result.Patched {
		w.rearchives.cancel(c.watched.Key)
	}
	w.reportWritten(ctx, c, result)
	w.conclude(ctx, c, result, err)
}

// readForWrite takes the copy that was just judged from the API server's cache, which is much cheaper. If
// it is stale, the guarded patch conflicts. It could not tell whether an earlier patch landed, though.
func (w *writer) readForWrite(ctx context.Context, c *claim, s *source) ([]byte, error) {
	if !c.watched.Completed || c.write.failures > 0 || c.memory.Unconfirmed() {
		return w.read(ctx, c, s)
	}
	return s.get(ctx, c.watched.Version)
}

func (w *writer) admit(c *claim, result *mend.Result) error {
	switch {
	case w.scopes.get(c.watched.Key.Namespace) != c.current:
		return errScopeChanged
	case result.Rearchives() && !w.rearchives.reserve(result.Workflow):
		return mend.ErrArchiveBusy
	}
	return nil
}

// conclude decides from the outcome whether the write is done, and if not, when to try it again.
func (w *writer) conclude(ctx context.Context, c *claim, result *mend.Result, err error) {
	switch result.Outcome {
	case mend.Gone:
		c.write = write{}
	case mend.ReadFailed:
		w.retry(ctx, c, metrics.ErrorRead, err)
	case mend.Unreadable:
		w.concludeUnreadable(ctx, c, err)
	case mend.Deferred:
		w.noteResult(ctx, c, result)
		if errors.Is(err, mend.ErrArchiveBusy) {
			c.write.waitsFor = archiverBusy
		}
		c.write.notBefore = result.RetryAt
	case mend.WriteFailed:
		w.noteResult(ctx, c, result)
		w.retry(ctx, c, writeErrorReason(err), err)
	case mend.Judged, mend.Patched:
		w.noteResult(ctx, c, result)
		if err := w.announceReports(ctx, c, result); err != nil {
			w.retry(ctx, c, metrics.ErrorEvent, err)
		} else {
			c.write = write{}
		}
	}
}

// concludeUnreadable keeps reading a Workflow whose row is missing, since the row may yet appear.
func (w *writer) concludeUnreadable(ctx context.Context, c *claim, err error) {
	if !errors.Is(err, nodestore.ErrNoRow) {
		w.noteUnreadable(ctx, c, err)
		c.write = write{}
		return
	}
	if c.write.failures >= missingRowTries {
		w.noteUnreadable(ctx, c, err)
	}
	c.write.backOff(w.clock.Now())
}

// retry plans the next try after a failure. It counts and logs all but the races that are to be expected.
func (w *writer) retry(ctx context.Context, c *claim, reason metrics.ErrorReason, err error) {
	c.write.backOff(w.clock.Now())
	if errors.Is(err, mend.ErrGone) {
		c.write = write{}
		return
	}
	if errors.Is(err, errPodWatchBehind) || errors.Is(err, errScopeChanged) || ctx.Err() != nil {
		return
	}
	if errors.Is(err, nodestore.ErrUnavailable) {
		reason = metrics.ErrorDatabase
	}
	w.counters.Error(c.watched.Key.Namespace, reason)
	switch {
	case reason == metrics.ErrorDatabase && w.database.down():
		c.write.waitsFor = databaseDown // The probe has logged the outage.
	case reason == metrics.ErrorTooLarge:
		logf.FromContext(ctx).Error(err, "Holding a Workflow whose patch was refused")
		c.write = write{}
	default:
		logf.FromContext(ctx).Error(err, "Could not repair a Workflow; trying again", "reason", reason, "at", c.write.notBefore)
	}
}

func writeErrorReason(err error) metrics.ErrorReason {
	switch {
	case errors.Is(err, mend.ErrConflict):
		return metrics.ErrorConflict
	case errors.Is(err, mend.ErrTooLarge):
		return metrics.ErrorTooLarge
	case apierrors.IsForbidden(err):
		return metrics.ErrorForbidden
	}
	return metrics.ErrorWrite
}

// reportWritten leaves the trail of a patch where tenants cannot edit it, even during a shutdown.
func (w *writer) reportWritten(ctx context.Context, c *claim, result *mend.Result) {
	namespace, log := c.watched.Key.Namespace, logf.FromContext(ctx)
	if result.Patched && len(result.Change.Entries) == 0 {
		ledger := result.Change.Ledger
		log.Info("Recorded evidence in the ledger", "uid", c.uid, "objections", len(ledger.Holds), "earlierRuns", len(ledger.Earlier))
	}
	if len(result.Written) == 0 {
		return
	}
	w.counters.Patched(namespace, result.Written, w.clock.Since(c.write.since))
	for _, entry := range result.Written {
		log.Info("Repaired a node", "uid", c.uid, "rule", entry.Rule, "node", entry.Node,
			"from", entry.Before.Phase, "to", entry.To, "basis", entry.Basis, "evidence", entry.Evidence, "before", entry.Before)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), eventTimeout)
	defer cancel()
	if err := w.cluster.AnnounceWritten(ctx, result); err != nil {
		w.counters.Error(namespace, metrics.ErrorEvent)
		log.Error(err, "Could not emit the Event of a repair")
	}
}

// announceReports emits the Warning Events of stalls and false successes, under the same limits as a patch.
func (w *writer) announceReports(ctx context.Context, c *claim, result *mend.Result) error {
	for _, finding := range c.unannounced(result, w.clock.Now()) {
		if err := w.limiter.Wait(ctx); err != nil {
			return err
		}
		if w.scopes.get(c.watched.Key.Namespace) != c.current {
			return errScopeChanged
		}
		ctx, cancel := context.WithTimeout(ctx, eventTimeout)
		err := w.cluster.AnnounceReport(ctx, result, finding)
		cancel()
		if err != nil {
			return err
		}
		if c.announced == nil {
			c.announced = map[v1alpha1.Rule]time.Time{}
		}
		c.announced[finding.Rule] = result.LastMoved
	}
	return nil
}

package controllers

import (
	"context"
	"time"

	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/mend"
)

// maxFindingsLogged keeps one Workflow from flooding the log. Repairs are all logged.
const maxFindingsLogged = 20

// reportWritten leaves the trail of a patch where tenants cannot edit it.
func (o *operator) reportWritten(ctx context.Context, l *look, result *mend.Result, started time.Time) {
	if len(result.Written) == 0 {
		return
	}
	if !l.repairableSince.IsZero() {
		started = l.repairableSince
	}
	o.metrics.delay.Observe(time.Since(started).Seconds())
	log := logf.FromContext(ctx)
	for _, entry := range result.Written {
		o.metrics.repairs.WithLabelValues(l.scope.namespace, string(entry.Rule)).Inc()
		log.Info("Repaired a node", "uid", result.Workflow.UID, "rule", entry.Rule, "node", entry.Node,
			"from", entry.Before.Phase, "to", entry.To, "evidence", entry.Evidence, "before", entry.Before)
	}
	// A slow patch must not use up its Event's time.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookTimeout/4)
	defer cancel()
	if err := o.client.AnnounceWritten(ctx, result); err != nil {
		o.metrics.countError(l.scope.namespace, errorEvent)
		log.Error(err, "Could not emit the Event of a repair")
	}
}

// reportStall emits the Event of a stall that has not had one.
func (o *operator) reportStall(ctx context.Context, l *look, result *mend.Result) error {
	for _, finding := range stillOpen(result) {
		if finding.Rule != v1alpha1.RuleStalled || !result.Acts(finding) || l.announcedStall.Equal(result.LastMoved) {
			continue
		}
		if !o.inForce(l.scope) {
			return errScopeChanged
		}
		if err := o.client.AnnounceStall(ctx, result, finding.Evidence); err != nil {
			o.metrics.countError(l.scope.namespace, errorEvent)
			return err
		}
		l.announcedStall = result.LastMoved
	}
	return nil
}

// reportUnreadable speaks once for each fault, however often the Workflow is updated.
func (o *operator) reportUnreadable(ctx context.Context, l *look, result *mend.Result, err error) {
	if l.unreadable != err.Error() {
		o.metrics.countError(l.scope.namespace, errorUnreadable)
		logf.FromContext(ctx).Error(err, "Leaving an unreadable Workflow as it is")
	}
	l.absorb(result, time.Time{})
	l.counted, l.unreadable = false, err.Error()
}

func logOpen(ctx context.Context, result *mend.Result) {
	open := stillOpen(result)
	for _, f := range open[:min(len(open), maxFindingsLogged)] {
		if f.Verdict == v1alpha1.VerdictRepair && result.Acts(f) {
			continue // It is logged when it is written.
		}
		log := logf.FromContext(ctx)
		if f.Node != nil {
			log = log.WithValues("node", f.Node.ID, "nodeName", f.Node.Name)
		}
		log.Info("Found a wrong status", "rule", f.Rule, "mode", result.Policy.Modes[f.Rule],
			"verdict", f.Verdict, "reason", f.Reason, "evidence", f.Evidence)
	}
}

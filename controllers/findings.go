package controllers

import (
	"context"
	"slices"
	"strings"
	"time"

	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/metrics"
	"github.com/wfmend/wfmend/internal/rules"
)

// maxFindingsLogged keeps one Workflow from flooding the log. Repairs are all logged.
const maxFindingsLogged = 20

// noteResult counts the findings of a Workflow, and logs what has changed.
func (r *workflowReconciler) noteResult(ctx context.Context, s *state, result *mend.Result) {
	log, open, before := logf.FromContext(ctx), result.Open(), s.summary
	r.noteFindings(s, result, open)
	if !s.logged || !slices.Equal(before.Findings, s.summary.Findings) {
		logOpen(ctx, result, open)
	}
	warning := strings.Join(result.Warnings, "; ")
	if warning != "" && warning != s.warning {
		log.Info("Warning: judging a Workflow without some of its status", "warning", warning)
	}
	if result.EvidenceErr != nil && !s.loggedUnwritten {
		r.counters.Error(s.watched.Key.Namespace, metrics.ErrorTooLarge)
		log.Error(result.EvidenceErr, "Evidence does not fit into the Workflow, and is kept in memory only")
	}
	s.logged, s.warning, s.loggedUnwritten = true, warning, result.EvidenceErr != nil
}

func (r *workflowReconciler) noteFindings(s *state, result *mend.Result, open []rules.Finding) {
	s.summary, s.fault = metrics.Summarize(open), ""
	if result.Excluded == "" {
		r.index.Set(s.watched.Key, s.summary)
	} else {
		r.index.Delete(s.watched.Key)
	}
	s.running, s.patchedVersion = !result.Workflow.Completed(), ""
	if !s.running && len(open) == 0 && result.NextCheck.IsZero() {
		s.patchedVersion = result.PatchedVersion
	}
	if result.WatchesPeers {
		r.awaiting.peers.Add(s.watched.Key)
	}
	if result.AwaitsController {
		r.awaiting.controller.Add(s.watched.Key)
	}
	s.lastRead.Store(&lastRead{at: time.Now(), quietUntil: r.quietUntil(s, result), proofPending: result.ProofPending})
}

// quietUntil is when an update of a Workflow first needs a read. Where the rules cannot promise a quiet time,
// a Workflow that keeps changing is read less and less often.
func (r *workflowReconciler) quietUntil(s *state, result *mend.Result) time.Time {
	if !s.running || !s.summary.Healthy() {
		return time.Time{} // A finding must clear soon after the Workflow moves.
	}
	ended := r.endedDaemons(s)
	if ended != s.endedDaemons {
		s.endedDaemons, s.updateDelay = ended, 0
	}
	// An update may show that a pod which has ended was a daemon.
	if ended == 0 && result.Quiet {
		return result.NextCheck
	}
	s.updateDelay = min(max(2*s.updateDelay, minUpdateDelay), maxUpdateDelay)
	next := time.Now().Add(s.updateDelay)
	if result.Quiet {
		return argo.Earliest(next, result.NextCheck)
	}
	return next
}

func (r *workflowReconciler) endedDaemons(s *state) (count int) {
	for _, pod := range r.witness.Pods(s.watched.UID) {
		if mend.DaemonMayHaveEnded(pod.Pod) {
			count++
		}
	}
	return count
}

// nextRead is when the clock alone can change a Workflow's findings or objections, or zero.
func nextRead(result *mend.Result) time.Time {
	next := argo.Earliest(result.DueIfUnchanged, result.RecheckAt)
	observed := slices.ContainsFunc(result.Findings, func(f rules.Finding) bool { return f.Verdict == v1alpha1.VerdictRepair && !result.Acts(f) })
	if observed && result.Policy.MaxAge > 0 {
		next = argo.Earliest(next, result.LastMoved.Add(result.Policy.MaxAge+time.Second))
	}
	return next
}

// noteUnreadable speaks once for each fault, however often the Workflow is updated.
func (r *workflowReconciler) noteUnreadable(ctx context.Context, s *state, err error) {
	if s.fault != err.Error() {
		r.counters.Error(s.watched.Key.Namespace, metrics.ErrorUnreadable)
		logf.FromContext(ctx).Error(err, "Leaving an unreadable Workflow as it is")
	}
	s.summary, s.fault, s.running = metrics.Summary{Unreadable: true}, err.Error(), !s.watched.Completed
	r.index.Set(s.watched.Key, s.summary)
	s.lastRead.Store(&lastRead{at: time.Now(), quietUntil: time.Now().Add(maxUpdateDelay)})
}

// countMissed counts the rules whose repair of a deleted Workflow was due, or only waited for the archive.
func (r *workflowReconciler) countMissed(s *state, scope *scope) {
	missed := map[v1alpha1.Rule]bool{}
	for _, open := range s.summary.Findings {
		due := open.Verdict == v1alpha1.VerdictRepair || open.Reason == v1alpha1.ReasonArchiving
		if due && scope != nil && scope.policy.Modes[open.Rule] == v1alpha1.ModeRepair && !missed[open.Rule] {
			missed[open.Rule] = true
			r.counters.Missed(s.watched.Key.Namespace, open.Rule)
		}
	}
}

func logOpen(ctx context.Context, result *mend.Result, open []rules.Finding) {
	for _, f := range open[:min(len(open), maxFindingsLogged)] {
		if f.Verdict == v1alpha1.VerdictRepair && result.Acts(f) {
			continue // It is logged when it is written.
		}
		log := logf.FromContext(ctx)
		if f.Node != nil {
			log = log.WithValues("node", f.Node.ID, "nodeName", f.Node.Name)
		}
		if f.Advice != nil {
			log = log.WithValues("advice", f.Advice.Text, "command", f.Advice.Command)
		}
		log.Info("Found a wrong status", "rule", f.Rule, "mode", result.Policy.Modes[f.Rule],
			"verdict", f.Verdict, "reason", f.Reason, "basis", f.Basis, "evidence", f.Evidence)
	}
}

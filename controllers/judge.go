package controllers

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/clock"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/metrics"
	"github.com/wfmend/wfmend/internal/rules"
	"github.com/wfmend/wfmend/internal/witness"
)

const (
	// largeBytes is the size from which a Workflow's patch takes an API server long enough to be sent alone.
	largeBytes = 256 << 10
	// maxFindingsLogged keeps one Workflow from flooding the log. Repairs are all logged.
	maxFindingsLogged = 20
)

// judge runs package mend on a claimed Workflow, and takes the result into the claim.
type judge struct {
	cluster  cluster
	witness  *witness.Witness
	counters *metrics.Counters
	clock    clock.PassiveClock
}

func (j *judge) source(c *claim) *source {
	return &source{cluster: j.cluster, witness: j.witness, key: c.watched.Key, uid: c.uid, watched: evidenceIn(j.witness.Pods(c.uid))}
}

func (j *judge) mender(s *source) *mend.Mender {
	watchedPods := func(*argo.Workflow) []*argo.Pod { return s.watched }
	return &mend.Mender{Source: s, Now: j.clock.Now, SeesAllPods: !s.offline, WatchedPods: watchedPods, TaskResults: s.taskResults, ReadVersion: s.version}
}

// read gets the latest copy of the Workflow.
func (j *judge) read(ctx context.Context, c *claim, s *source) ([]byte, error) {
	now := j.clock.Now()
	raw, err := s.get(ctx, "")
	if err == nil {
		c.memory.CurrentAt = now
	}
	return raw, err
}

// evaluate finds what is wrong with a Workflow, and plans its write. Nodes that are not inline take memory
// or the database, so it leaves those for the writer to judge. It fails only if a read does.
func (j *judge) evaluate(ctx context.Context, c *claim, s *source, workflow *argo.Workflow, size int) error {
	now := j.clock.Now()
	if !workflow.NodesAreInline() && c.current.policy.Covers(workflow.Labels) {
		c.scope = c.current
		c.memory.NoteArchiving(workflow, now)
		notBefore := now
		if c.backlog { // An old Workflow can wait for the archive to settle, and is then decoded only once.
			notBefore = argo.Latest(now, c.memory.ArchivedSince.Add(mend.ArchiveSettleTime))
		}
		c.write.plan(now, notBefore, true)
		return nil
	}
	result, err := j.run(c, func() (*mend.Result, error) {
		return j.mender(s).JudgeDecoded(ctx, workflow, c.current.policy, &c.memory)
	})
	if errors.Is(err, errNeedsRequest) {
		c.readAt = now
		return nil
	}
	switch result.Outcome {
	case mend.ReadFailed:
		return err
	case mend.Unreadable:
		j.noteUnreadable(ctx, c, err)
		c.write = write{}
		return nil
	}
	if s.incomplete {
		j.noteProvisional(c, result)
	} else {
		j.noteResult(ctx, c, result)
	}
	switch {
	case result.Change != nil && result.Rearchives():
		c.write.plan(now, c.memory.ArchivedSince.Add(mend.ArchiveSettleTime), size >= largeBytes)
	case result.Change != nil || c.memory.Unconfirmed() || !s.incomplete && len(c.unannounced(result, now)) > 0:
		c.write.plan(now, now, size >= largeBytes)
	default:
		c.write = write{}
	}
	return nil
}

// run lends the witness's evidence to one call of a Mender, and gives back what the call has added.
// It takes a panic for a fault of the Workflow, since none may end a sweep or the process.
func (j *judge) run(c *claim, call func() (*mend.Result, error)) (result *mend.Result, err error) {
	c.memory.Evidence = j.witness.Recall(c.uid)
	defer func() {
		if cause := recover(); cause != nil {
			logf.Log.Info("Observed a panic", "workflow", c.watched.Key, "stack", string(debug.Stack()))
			result = &mend.Result{Outcome: mend.Unreadable, Workflow: &argo.Workflow{}}
			err = mend.UnreadableError{Cause: fmt.Errorf("panic: %v", cause)}
		}
		j.witness.Keep(c.uid, c.memory.Evidence, result.Workflow.Status.Phase != argo.Succeeded)
		c.memory.Evidence = mend.Evidence{}
	}()
	return call()
}

// noteResult takes in the findings of a Workflow, and logs them if they have changed.
func (j *judge) noteResult(ctx context.Context, c *claim, result *mend.Result) {
	open, before := stillOpen(result), c.summary
	j.noteFindings(c, result, open)
	if !c.logged || !slices.Equal(before.Findings, c.summary.Findings) {
		logOpen(ctx, result, open)
		c.logged = true
	}
	warning := strings.Join(result.Warnings, "; ")
	if warning != "" && warning != c.warning {
		logf.FromContext(ctx).Info("Warning: judging a Workflow without some of its status", "warning", warning)
	}
	c.warning = warning
	if result.EvidenceErr != nil && !c.evidenceUnwritten {
		j.counters.Error(c.watched.Key.Namespace, metrics.ErrorTooLarge)
		logf.FromContext(ctx).Error(result.EvidenceErr, "Evidence does not fit into the Workflow, and is kept in memory only")
	}
	c.evidenceUnwritten = result.EvidenceErr != nil
}

// noteProvisional takes in findings that lack something which a sweep does not read. The Workflow is then
// read on its own, unless the writer is about to do that.
func (j *judge) noteProvisional(c *claim, result *mend.Result) {
	open := result.Findings
	if !result.Workflow.Completed() {
		open = nil // Without its pods, a Workflow that is only waiting looks stalled.
	}
	j.noteFindings(c, result, open)
	c.logged = false
	if result.Change == nil {
		c.readAt = j.clock.Now()
	}
}

func (j *judge) noteFindings(c *claim, result *mend.Result, open []rules.Finding) {
	c.scope, c.judged, c.excluded = c.current, true, result.Excluded != ""
	c.summary, c.fault = metrics.Summarize(open), ""
	c.running, c.quietUntil, c.patchedVersion = !result.Workflow.Completed(), result.NextCheck, ""
	if !c.running && len(open) == 0 {
		c.patchedVersion = result.PatchedVersion
	}
	// An update may show that a pod which has ended was a daemon.
	if c.running && slices.ContainsFunc(evidenceIn(j.witness.Pods(c.uid)), mend.DaemonMayHaveEnded) {
		c.quietUntil = time.Time{}
	}
	c.proofPending = result.ProofPending
	c.readAt = nextRead(result, open)
}

// nextRead is when the clock alone can change a Workflow's findings or objections, or zero.
func nextRead(result *mend.Result, open []rules.Finding) time.Time {
	next := argo.Earliest(result.NextCheck, result.RecheckAt)
	observed := slices.ContainsFunc(open, func(f rules.Finding) bool { return f.Verdict == v1alpha1.VerdictRepair && !result.Acts(f) })
	if observed && result.Policy.MaxAge > 0 {
		next = argo.Earliest(next, result.LastMoved.Add(result.Policy.MaxAge+time.Second))
	}
	return next
}

// noteUnreadable speaks once for each fault, however often the Workflow is updated.
func (j *judge) noteUnreadable(ctx context.Context, c *claim, err error) {
	if c.fault != err.Error() {
		j.counters.Error(c.watched.Key.Namespace, metrics.ErrorUnreadable)
		logf.FromContext(ctx).Error(err, "Leaving an unreadable Workflow as it is")
	}
	c.scope, c.judged = c.current, true
	c.summary, c.fault = metrics.Summary{Unreadable: true}, err.Error()
	c.running, c.quietUntil = !c.watched.Completed, time.Time{}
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

// withWorkflow names the Workflow in the log of a reconcile whose request names only the namespace.
func withWorkflow(ctx context.Context, c *claim) context.Context {
	return logf.IntoContext(ctx, logf.Log.WithValues("namespace", c.watched.Key.Namespace, "name", c.watched.Key.Name))
}

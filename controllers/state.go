package controllers

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/metrics"
	"github.com/wfmend/wfmend/internal/rules"
)

// state is what one reconcile of a Workflow hands on to the next.
type state struct {
	uid types.UID
	// scope is the one under which the Workflow was last judged, or handed to the writer.
	scope *scope
	// version is the one that the watch showed before the last read.
	version string
	// patchedVersion is the result of a patch of ours that left nothing to judge.
	patchedVersion string
	memory         mend.Memory
	write          write

	summary metrics.Summary
	// logged reports that the findings in the summary are in the log.
	logged bool
	// fault and warning are the last ones logged.
	fault, warning string
	// announced has, for each rule that only reports, the Workflow's last move before its Event.
	announced map[v1alpha1.Rule]time.Time

	// evidenceUnwritten reports that evidence which does not fit has been logged.
	evidenceUnwritten bool

	running bool
	// proofPending has each update read at once; see mend.Result.
	proofPending bool
	// quietUntil is when a running Workflow's next update first needs a read. It is zero if any may.
	quietUntil time.Time
}

// write is a Workflow's turn with the writer. It is zero if none is due.
type write struct {
	// since is when it became due, and notBefore when it may next be tried.
	since, notBefore time.Time
	// large Workflows have workers of their own, and are written one at a time in each namespace.
	large    bool
	failures int
	waitsFor obstacle
}

// obstacle is something outside wfmend that a write waits for, and that can be checked without a request.
type obstacle int

// The obstacles are bits, so that a value can be a set of them.
const (
	archiverBusy obstacle = 1 << iota
	databaseDown
	noObstacle obstacle = 0
)

func (w *write) due() bool { return !w.since.IsZero() }

// plan keeps the backoff of a write that was due already, so that updates cannot speed up its retries.
func (w *write) plan(now, notBefore time.Time, large bool) {
	if !w.due() {
		w.since = now
	}
	if notBefore.After(w.notBefore) {
		w.notBefore = notBefore
	}
	w.large, w.waitsFor = large, noObstacle
}

func (w *write) backOff(now time.Time) {
	const enoughDoublings = 10
	w.notBefore = now.Add(min(minBackoff<<min(w.failures, enoughDoublings), maxBackoff))
	w.failures++
}

// idle reports that nothing in the state is of use to a later reconcile.
func (s *state) idle() bool {
	return s.summary.Healthy() && !s.running && !s.write.due() && s.patchedVersion == "" && !s.memory.Unconfirmed()
}

// missedRules are those whose repair was due, or only waited for the archive.
func (s *state) missedRules(policy mend.Policy) []v1alpha1.Rule {
	var missed []v1alpha1.Rule
	for _, open := range s.summary.Findings {
		due := open.Verdict == v1alpha1.VerdictRepair || open.Reason == v1alpha1.ReasonArchiving
		if due && policy.Modes[open.Rule] == v1alpha1.ModeRepair && !slices.Contains(missed, open.Rule) {
			missed = append(missed, open.Rule)
		}
	}
	return missed
}

// unannounced returns the reports that are due a Warning Event. A completed Workflow past
// --max-age gets none, or each start of the operator would repeat the Events that have expired.
func (s *state) unannounced(result *mend.Result, now time.Time) (reports []rules.Finding) {
	if maxAge := result.Policy.MaxAge; result.Workflow.Completed() && maxAge > 0 && now.Sub(result.LastMoved) > maxAge {
		return nil
	}
	for _, finding := range stillOpen(result) {
		lastMoved, announced := s.announced[finding.Rule]
		isNew := !announced || !lastMoved.Equal(result.LastMoved)
		if finding.Verdict == v1alpha1.VerdictReport && result.Acts(finding) && isNew {
			reports = append(reports, finding)
		}
	}
	return reports
}

// stillOpen leaves out the findings that have just been repaired, and the stall that such a repair ends.
func stillOpen(result *mend.Result) []rules.Finding {
	if !result.Patched || len(result.Change.Entries) == 0 {
		return result.Findings
	}
	return slices.DeleteFunc(slices.Clone(result.Findings), func(finding rules.Finding) bool {
		return finding.Verdict == v1alpha1.VerdictRepair && result.Acts(finding) || finding.Rule == v1alpha1.RuleStalled
	})
}

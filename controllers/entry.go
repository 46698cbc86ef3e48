package controllers

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/rules"
)

// Bounds of the wait between an update of a running Workflow and the next look at it.
const (
	minRunningDelay = time.Second
	maxRunningDelay = time.Minute
)

// entry is all that is kept of one Workflow. A healthy, completed one has no state.
type entry struct {
	uid types.UID
	// judgedUnder is nil until the first look has ended.
	judgedUnder *scope
	counted     bool
	// looking reports a reconcile under way; deleted, that the Workflow went meanwhile.
	looking, deleted bool
	// What events have shown since the last look began.
	updated, sawPending bool
	*state
}

// state is what one look hands on to the next.
type state struct {
	open       []openFindings
	unreadable string
	memory     mend.Memory
	stored     storage

	// backlog reports that a sweep, and no later event, asked for the next look.
	backlog bool
	// repairableSince is set while a write is due.
	repairableSince time.Time
	awaitsArchiver  bool
	// patchedVersion is the result of our own patch, which needs no look.
	patchedVersion string
	// announcedStall is the last move before the stall that has had its Event.
	announcedStall time.Time

	running bool
	// nextCheck is when a running Workflow can first have a finding, however it changes until then.
	nextCheck time.Time
	// delay grows with each look at a running Workflow that keeps changing without moving.
	delay time.Duration
}

// findingKind is one series of wfmend_findings.
type findingKind struct {
	rule    v1alpha1.Rule
	verdict v1alpha1.Verdict
	reason  v1alpha1.Reason
}

type openFindings struct {
	findingKind
	count int
}

// stillOpen leaves out what the look has just repaired, and the stall that this repair ends.
func stillOpen(result *mend.Result) []rules.Finding {
	return slices.DeleteFunc(slices.Clone(result.Findings), func(f rules.Finding) bool {
		return result.Patched && (f.Verdict == v1alpha1.VerdictRepair && result.Acts(f) || f.Rule == v1alpha1.RuleStalled)
	})
}

// absorb takes in the outcome of a look.
func (s *state) absorb(result *mend.Result, seenAt time.Time) {
	s.open, s.unreadable = nil, ""
	for _, finding := range stillOpen(result) {
		kind := findingKind{finding.Rule, finding.Verdict, finding.Reason}
		at := slices.IndexFunc(s.open, func(o openFindings) bool { return o.findingKind == kind })
		if at < 0 {
			at, s.open = len(s.open), append(s.open, openFindings{findingKind: kind})
		}
		s.open[at].count++
	}
	if result.Change == nil || result.Patched {
		s.repairableSince = time.Time{}
	} else if s.repairableSince.IsZero() {
		s.repairableSince = seenAt
	}
	s.patchedVersion = ""
	if result.Workflow.Completed() && len(s.open) == 0 {
		s.patchedVersion = result.PatchedVersion
	}
	s.running, s.nextCheck = !result.Workflow.Completed(), result.NextCheck
	if s.delay = min(max(2*s.delay, minRunningDelay), maxRunningDelay); len(s.open) > 0 {
		s.delay = minRunningDelay // A finding must clear soon after the Workflow moves.
	}
}

func (s *state) backlogRepairDue() bool { return s.backlog && !s.repairableSince.IsZero() }

// idle reports that nothing in the state is of use to a later look.
func (s *state) idle() bool {
	return len(s.open) == 0 && s.unreadable == "" && !s.running && s.patchedVersion == "" &&
		len(s.memory.Holds) == 0 && !s.memory.Unconfirmed()
}

// nextLook is how long an update of a running Workflow can be left unread.
func (s *state) nextLook(now time.Time) time.Duration {
	if s == nil || !s.running || len(s.open) > 0 {
		return minRunningDelay
	}
	if s.nextCheck.IsZero() {
		return s.delay
	}
	return s.nextCheck.Sub(now)
}

// missedRules are those whose repair was due, or only waited for the archive.
func (s *state) missedRules(policy mend.Policy) []v1alpha1.Rule {
	var missed []v1alpha1.Rule
	for _, open := range s.open {
		due := open.verdict == v1alpha1.VerdictRepair || open.reason == v1alpha1.ReasonArchiving
		if due && policy.Modes[open.rule] == v1alpha1.ModeRepair && !slices.Contains(missed, open.rule) {
			missed = append(missed, open.rule)
		}
	}
	return missed
}

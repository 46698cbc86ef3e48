// Package rules proves which statuses of a Workflow are wrong. It is pure: a snapshot and a time go
// in, findings come out.
package rules

import (
	"slices"
	"sync"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts"
)

// Rule finds one kind of wrong status. None depends on another's findings, so their order does not matter.
type Rule struct {
	Name v1alpha1.Rule
	// ReportsOnly marks a rule that never patches.
	ReportsOnly bool

	// applies is asked about every Workflow, so it must be cheap: the facts are not there yet.
	applies func(subject) bool
	// quietUntil, if set, is the time before which the rule does not look at a Workflow that it applies to.
	quietUntil func(subject) time.Time
	check      func(input) []Finding
	// needs says what must be read before the findings, which may be none, can be trusted.
	needs func(input, []Finding) Needs
	// describe, if set, adds to the report what the rule knows beside its findings.
	describe func(input, *Report)
}

// All lists the rules.
func All() []Rule {
	return []Rule{daemonTeardown, strandedGroup, unfinishedNode, blockingGroup, stalled, falseSuccess}
}

// Snapshot is all that is known of one Workflow.
type Snapshot = facts.Snapshot

// Options are what a policy can tune.
type Options struct {
	// Off has the rules that are not run.
	Off              []v1alpha1.Rule
	DaemonExitCodes  []int
	AllowRetryChange bool
	// AcceptLikely also repairs what is probable but unproven.
	AcceptLikely  bool
	BlockingAfter time.Duration
	StalledAfter  time.Duration
	// ProvenStallAfter takes the place of StalledAfter where the cause is proven.
	ProvenStallAfter time.Duration
	// Suspect fills Report.Suspected, where the Workflow alone looks stalled.
	Suspect bool
	// Explain is for a person who asks about one Workflow. It fills Report.Outlook, whatever that takes to read.
	Explain bool
}

// Defaults returns the options that apply without a policy.
func Defaults() Options {
	return Options{
		DaemonExitCodes: []int{0, 137, 143},
		BlockingAfter:   30 * time.Second, StalledAfter: 10 * time.Minute, ProvenStallAfter: 3 * time.Minute,
	}
}

// subject is a snapshot under a policy, at one time.
type subject struct {
	Snapshot
	options   Options
	now       time.Time
	lastMoved time.Time
}

// input is a subject with the facts about it.
type input struct {
	subject
	*facts.Facts
	hang func() *Hang
}

func newInput(s subject) (input, error) {
	known, err := facts.New(s.Snapshot, s.options.DaemonExitCodes)
	in := input{subject: s, Facts: known}
	in.hang = sync.OnceValue(func() *Hang { return diagnose(in, true) })
	return in, err
}

// Report is the rules' answer on one snapshot.
type Report struct {
	Findings []Finding
	// Needs is what the snapshot must have for the findings to be final.
	Needs Needs
	// Crashes says, by node id, why a Failed daemon is no finding.
	Crashes map[string]Crash
	Outlook
	// WatchesPeers reports a wait for a lock or a place, whose verdict can change with another Workflow.
	WatchesPeers bool
	// AwaitsController reports a hang that may be freed once Argo's controller is seen at work.
	AwaitsController bool
	// Warnings are about evidence that had to be left aside.
	Warnings []string
	// LastMoved is the newest timestamp in the Workflow that does not lie in the future.
	LastMoved time.Time
	// Quiet reports that no rule's quiet time is up, so that no update can bring a finding before NextCheck.
	Quiet bool
	// NextCheck is when the clock alone can next change the findings, or zero.
	NextCheck time.Time
}

// Judge applies the rules that are on. It fails only if the Workflow's templates cannot be decoded.
func Judge(snapshot Snapshot, options Options, now time.Time) (Report, error) {
	moved, ahead := lastMoved(snapshot, now)
	s := subject{snapshot, options, now, moved}
	report := Report{LastMoved: moved, Warnings: futureWarnings(snapshot.Graph, ahead)}
	var due []Rule
	for _, rule := range All() {
		switch {
		case !s.isOn(rule.Name) || !rule.applies(s):
		case rule.quietUntil != nil && now.Before(rule.quietUntil(s)):
			report.checkAgainAt(rule.quietUntil(s), now)
		default:
			due = append(due, rule)
		}
	}
	report.Quiet = len(due) == 0 && !report.NextCheck.IsZero()
	wantsOutlook := s.wantsOutlook()
	if len(due) == 0 && !wantsOutlook {
		return report, nil
	}
	in, err := newInput(s)
	if err != nil {
		return Report{}, err
	}
	for _, rule := range due {
		report.apply(rule, in)
	}
	slices.SortStableFunc(report.Findings, func(a, b Finding) int { return a.order() - b.order() })
	if wantsOutlook {
		report.addOutlook(in)
	}
	return report, nil
}

func (r *Report) apply(rule Rule, in input) {
	findings := rule.check(in)
	r.Needs.add(rule.needs(in, findings))
	for i := range findings {
		findings[i] = findings[i].of(rule)
	}
	if r.Findings == nil {
		r.Findings = findings // A copy of very many would take tens of MiB.
	} else {
		r.Findings = append(r.Findings, findings...)
	}
	if rule.describe != nil {
		rule.describe(in, r)
	}
}

func (r *Report) checkAgainAt(due, now time.Time) {
	if due.After(now) {
		r.NextCheck = argo.Earliest(r.NextCheck, due)
	}
}

func (s subject) isOn(rule v1alpha1.Rule) bool { return !slices.Contains(s.options.Off, rule) }

// completedWith reports a completed Workflow that has such a node.
func (s subject) completedWith(test func(*argo.Node) bool) bool {
	return s.Workflow.Completed() && slices.ContainsFunc(s.Graph.Nodes, test)
}

package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts"
	"github.com/wfmend/wfmend/internal/stall"
)

// maxNamed keeps a finding within what an Event can carry.
const maxNamed = 8

// stalled reports a Workflow that has nothing left to move it. Package stall finds the cause, and this
// rule says from when that counts.
var stalled = Rule{
	Name:        v1alpha1.RuleStalled,
	ReportsOnly: true,
	applies:     subject.mayStall,
	quietUntil:  subject.firstStallsAt,
	check:       checkStalled,
	needs:       func(in input, _ []Finding) Needs { return stallNeeds(in) },
	describe:    describeStall,
}

// Hang is how a Workflow stands, however long it has been quiet.
type Hang struct {
	stall.Input
	stall.Diagnosis
	// Restore has the repairs of the rule blocking-group, if those are the remedy.
	Restore []Finding
	// QuietSince is when the Workflow last moved or was freed, or when the cause began if that was later.
	QuietSince time.Time
}

// Diagnose is for `wfmend free`, which needs no quiet time. Without mayRestore, a hang that the rule
// blocking-group could free gets the next best remedy.
func Diagnose(snapshot Snapshot, options Options, now time.Time, mayRestore bool) (*Hang, Needs, error) {
	moved, _ := lastMoved(snapshot, now)
	// The user has seen the Workflow hang, which stands in for a sign that Argo's controller has looked at it.
	snapshot.ControllerActiveAt = argo.Latest(now, moved).Add(2 * queueTime)
	in, err := newInput(subject{snapshot, options, now, moved})
	if err != nil {
		return nil, Needs{}, err
	}
	hang := diagnose(in, mayRestore)
	in.hang = func() *Hang { return hang }
	return hang, stallNeeds(in), nil
}

func diagnose(in input, mayRestore bool) *Hang {
	hang := &Hang{QuietSince: in.stillSince()}
	hang.Input = stall.Input{Snapshot: in.Snapshot, Facts: in.Facts, Now: in.now, Blocking: func() *stall.Blocking {
		findings := checkBlockingGroups(in)
		if !mayRestore || len(findings) == 0 || findings[0].Verdict != v1alpha1.VerdictRepair {
			return nil
		}
		hang.Restore = findings
		for i := range findings {
			findings[i].Rule = v1alpha1.RuleBlockingGroup
		}
		return &stall.Blocking{Node: findings[0].Node, Evidence: findings[0].Evidence[0]}
	}}
	if hang.Diagnosis = stall.Diagnose(hang.Input); hang.Stall != nil {
		hang.QuietSince = argo.Latest(hang.QuietSince, hang.Stall.Since)
	}
	return hang
}

func checkStalled(in input) []Finding {
	if in.hang().Stall == nil || in.now.Before(in.stallsAt()) {
		return nil
	}
	return []Finding{stallFinding(in)}
}

func stallFinding(in input) Finding {
	found := in.hang().Stall
	advice := &v1alpha1.Advice{Text: found.Advice}
	// Ending a Workflow that may only be slow is for a person to decide, so no script should find that command here.
	if action := found.Remedy.Action; action != stall.NoAction && (found.Proven || action == stall.Nudge) {
		advice.Command = wfmendCommand(in.Workflow, "free")
	}
	evidence := []string{found.Evidence, "nothing has moved since " + argo.FormatTime(in.quietSince())}
	return Finding{Verdict: v1alpha1.VerdictReport, Reason: found.Reason, Evidence: evidence, Advice: advice}
}

// stallsAt is when the Workflow's stall counts.
func (in input) stallsAt() time.Time {
	hang, quietTime := in.hang(), in.options.StalledAfter
	if hang.Stall.Proven {
		quietTime = in.options.ProvenStallAfter
	}
	return argo.Latest(hang.QuietSince.Add(quietTime), hang.Stall.NotBefore)
}

func describeStall(in input, report *Report) {
	report.checkAgainAt(in.hang().RecheckAt, in.now)
	if in.hang().Stall != nil {
		report.checkAgainAt(in.stallsAt(), in.now)
	}
	report.WatchesPeers = waitsForPeers(in)
}

// stallNeeds asks for the pods unless the Workflow alone shows that it is suspended or queued.
func stallNeeds(in input) Needs {
	hang, activity := in.hang(), in.Activity()
	needsPod := slices.ContainsFunc(activity.Waits, func(wait facts.Wait) bool {
		return wait.For == facts.AwaitsPod || wait.For == facts.AwaitsAgent
	})
	return Needs{
		AllPods:     needsPod || hang.Stall != nil || len(activity.PodsDone) > 0,
		TaskResults: hang.Stall != nil && len(activity.PodsDone) > 0,
		Peers:       waitsForPeers(in),
	}
}

func waitsForPeers(in input) bool {
	return !in.Workflow.Completed() && slices.ContainsFunc(in.Activity().Waits, func(wait facts.Wait) bool {
		return wait.For == facts.AwaitsLock || wait.For == facts.AwaitsPlace
	})
}

// firstFew cuts a list of sentences short, and says how many more there are.
func firstFew(lines []string, what string) []string {
	if more := len(lines) - maxNamed; more > 0 {
		return append(lines[:maxNamed:maxNamed], fmt.Sprintf("%d more %s", more, what))
	}
	return lines
}

package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// maxNamed keeps a finding within what an Event can carry.
const maxNamed = 8

// stalled reports a Workflow that has nothing left to move it, with the cause and what to do about it.
var stalled = Rule{
	Name:        v1alpha1.RuleStalled,
	ReportsOnly: true,
	applies:     subject.mayStall,
	quietUntil:  subject.stallsAt,
	check:       checkStalled,
	needs:       stallNeeds,
	describe:    func(in input, report *Report) { report.checkAgainAt(in.stallCountsFrom(), in.now) },
}

// stall is the cause of a hang.
type stall struct {
	reason   v1alpha1.Reason
	evidence string
	advice   v1alpha1.Advice
}

// causes are asked in order, and the first that answers is reported. Those that stop Argo from looking at
// the nodes come before those that lie in the nodes.
var causes = []func(input) *stall{
	labelledCompleted,
	suspendedPastStop,
	sidecarRunning,
	taskResult,
	podUnnoticed,
	lockNotReleased,
	daemonBlocks,
	freeableGroup,
	missingOutput,
	reopenedGroup,
	unlinkedTask,
	abandonedGroup,
	missingChild,
}

func checkStalled(in input) []Finding {
	if mayStillMove(in) || in.now.Before(in.stallCountsFrom()) {
		return nil
	}
	cause := diagnose(in)
	var evidence []string
	if cause.evidence != "" {
		evidence = append(evidence, cause.evidence)
	}
	evidence = append(evidence, fmt.Sprintf("nothing has moved since %s, and nothing is going to move it", argo.FormatTime(in.quietSince())))
	var open []string
	for _, node := range in.Graph.Nodes {
		if node.Phase.Open() {
			open = append(open, fmt.Sprintf("%q has been open since %s", node.Label(), argo.FormatTime(node.StartedAt)))
		}
	}
	evidence = append(evidence, firstFew(open, "nodes are open")...)
	return []Finding{{Verdict: v1alpha1.VerdictReport, Reason: cause.reason, Evidence: evidence, Advice: &cause.advice}}
}

// mayStillMove reports that something may yet move the Workflow. Nothing does while Argo will not act on it.
func mayStillMove(in input) bool {
	activity := in.Activity()
	ignored := in.Workflow.LabelledCompleted() || activity.SuspendedPastStop && !activity.LastEvent.After(in.now)
	return len(activity.Waits) > 0 && !ignored
}

// stallCountsFrom gives Argo the whole quiet time after the end of a pod or a deadline, too.
func (in input) stallCountsFrom() time.Time {
	return argo.Latest(in.stallsAt(), in.Activity().LastEvent.Add(in.options.StalledAfter))
}

func diagnose(in input) *stall {
	for _, cause := range causes {
		if found := cause(in); found != nil {
			return found
		}
	}
	return &stall{advice: v1alpha1.Advice{
		Text: "wfmend does not know the cause. Check that Argo's controller is running, and read what its log says about this Workflow.",
	}}
}

// stallNeeds asks for the pods unless the Workflow alone shows that it is suspended or queued for a lock.
func stallNeeds(in input, findings []Finding) Needs {
	hasPod := slices.ContainsFunc(in.Graph.Nodes, func(node *argo.Node) bool {
		return node.Type == argo.TypePod && (node.Phase.Open() && node.Lock.Waiting == "" || in.Workflow.AwaitsTaskResult(node))
	})
	return Needs{
		AllPods:     hasPod || !mayStillMove(in),
		TaskResults: len(findings) > 0 && slices.ContainsFunc(in.Activity().PodsDone, in.Workflow.AwaitsTaskResult),
	}
}

// firstFew cuts a list of sentences short, and says how many more there are.
func firstFew(lines []string, what string) []string {
	if more := len(lines) - maxNamed; more > 0 {
		return append(lines[:maxNamed:maxNamed], fmt.Sprintf("%d more %s", more, what))
	}
	return lines
}

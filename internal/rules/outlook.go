package rules

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// outlook says what a Workflow that has not completed waits for, or what it looks like and from when
// that will count. It is for the quiet time, in which the rules have nothing to say yet.
func outlook(in input, findings []Finding) []string {
	reported := func(rule v1alpha1.Rule) bool {
		return slices.ContainsFunc(findings, func(finding Finding) bool { return finding.Rule == rule })
	}
	activity := in.Activity()
	var lines []string
	if mayStillMove(in) {
		for _, wait := range activity.Waits {
			lines = append(lines, "It is waiting for "+wait+".")
		}
	}
	if activity.SuspendedPastStop && activity.LastEvent.After(in.now) {
		lines = append(lines, "It is waiting for `argo resume`, since it is suspended.")
	}
	if len(lines) > 0 || reported(v1alpha1.RuleStalled) {
		return firstFew(lines, "things keep it waiting.")
	}
	if cause := diagnose(in); cause.evidence != "" {
		lines = append(lines, "It looks stalled: "+cause.evidence+".")
	} else {
		lines = append(lines, "Nothing in it runs or waits, so it is Argo's turn to move it.")
	}
	if in.isOn(v1alpha1.RuleBlockingGroup) && in.Workflow.Running() && in.now.Before(in.blocksAt()) && len(checkBlockingGroups(in)) > 0 {
		lines = append(lines, fmt.Sprintf("Unless it moves, the rule blocking-group judges it from %s.", argo.FormatTime(in.blocksAt())))
	}
	if in.isOn(v1alpha1.RuleStalled) && in.mayStall() {
		lines = append(lines, fmt.Sprintf("Unless it moves, it counts as stalled from %s.", argo.FormatTime(in.stallCountsFrom())))
	}
	return lines
}

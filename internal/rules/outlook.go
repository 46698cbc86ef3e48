package rules

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/stall"
)

// passTime covers the seconds that Argo's controller takes between two steps of a healthy Workflow.
const passTime = 30 * time.Second

// Outlook is what there is to say of a Workflow beside its findings, for a person who asks.
type Outlook struct {
	// Waiting says what a Workflow that has not completed waits for, or what it looks like and from when
	// that will count.
	Waiting []string
	// Suspected is the finding that the rule stalled will have, unless the Workflow moves.
	Suspected *Finding
	// QuietSince is when the Workflow last moved or was deleted.
	QuietSince time.Time
	// Holders are the Workflows that have a lock or a place which this one waits for.
	Holders []types.NamespacedName
	// PodEnds says, by node id, how a pod really ended that Argo calls deleted.
	PodEnds map[string]string
}

// wantsOutlook is asked about every Workflow, so it must be cheap.
func (s subject) wantsOutlook() bool {
	if s.options.Explain {
		return s.mayStall() || s.Workflow.Running() || slices.ContainsFunc(s.Graph.Nodes, (*argo.Node).CalledDeleted)
	}
	return s.options.Suspect && s.isOn(v1alpha1.RuleStalled) && s.mayStall() && s.now.Sub(s.stillSince()) >= passTime
}

func (r *Report) addOutlook(in input) {
	reported := slices.ContainsFunc(r.Findings, func(finding Finding) bool { return finding.Rule == v1alpha1.RuleStalled })
	if hang := in.hang(); hang.Stall != nil && !reported && (hang.Stall.Proven || in.now.Sub(hang.QuietSince) >= passTime) {
		r.Suspected = new(stallFinding(in).of(stalled))
		r.Needs.add(stallNeeds(in))
	}
	if !in.options.Explain {
		return
	}
	r.Needs.add(stallNeeds(in))
	r.Needs.AllPods = true
	r.QuietSince, r.PodEnds = in.quietSince(), podEnds(in)
	r.addWaits(in)
	if in.hang().Stall != nil && !reported {
		r.Waiting = quietTimeNotes(in, r.Suspected)
	}
}

func (r *Report) addWaits(in input) {
	hang := in.hang()
	var lines []string
	for _, wait := range hang.Waits {
		lines = append(lines, "It is waiting for "+stall.Describe(hang.Input, wait)+".")
		for _, holder := range stall.Holders(hang.Input, wait) {
			if len(r.Holders) < maxNamed && !slices.Contains(r.Holders, holder) {
				r.Holders = append(r.Holders, holder)
			}
		}
	}
	var stuck []string
	for _, found := range hang.Stuck[:min(len(hang.Stuck), maxNamed)] {
		stuck = append(stuck, "It will stall once the rest has ended, since "+found.Evidence+".")
	}
	r.Waiting = slices.Concat(stuck, firstFew(lines, "things keep it waiting."))
}

func quietTimeNotes(in input, suspected *Finding) []string {
	if suspected == nil {
		return []string{"Nothing in it runs or waits, so it is Argo's turn to move it."}
	}
	lines := []string{"It looks stalled: " + suspected.Evidence[0] + "."}
	if in.isOn(v1alpha1.RuleBlockingGroup) && len(in.hang().Restore) > 0 && in.now.Before(in.blocksAt()) {
		lines = append(lines, fmt.Sprintf("Unless it moves, the rule blocking-group judges it from %s.", argo.FormatTime(in.blocksAt())))
	}
	if in.isOn(v1alpha1.RuleStalled) && in.mayStall() {
		lines = append(lines, fmt.Sprintf("Unless it moves, it counts as stalled from %s.", argo.FormatTime(in.stallsAt())))
	}
	return lines
}

// podEnds corrects Argo, which rewrites the node of a finished pod as deleted once it has stopped watching that pod.
func podEnds(in input) map[string]string {
	ends := map[string]string{}
	for node, pod := range in.NodePods() {
		if node.CalledDeleted() && pod.Finished() && pod.DeletedAt.IsZero() {
			ends[node.ID] = describeEnd(pod)
		}
	}
	return ends
}

func describeEnd(pod *argo.Pod) string {
	failed := slices.IndexFunc(pod.Ended, func(container argo.Container) bool { return container.ExitCode != 0 })
	switch {
	case pod.Failure != "":
		return fmt.Sprintf("its pod failed with %q, and was not deleted", pod.Failure)
	case pod.FailedInit != nil:
		return pod.FailedInit.Describe() + ", and its pod was not deleted"
	case failed >= 0:
		return pod.Ended[failed].Describe() + ", and its pod was not deleted"
	}
	return fmt.Sprintf("its pod is %s, and was not deleted", pod.Phase)
}

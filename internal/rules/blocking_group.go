package rules

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts/outcomes"
)

// blockingGroup finds the groups that keep a retried Workflow from finishing. A wrong close makes Argo
// skip real work, and quiet is no proof: with Argo's controller down just after a retry, every reopened
// group is Running and quiet. So it needs both that the controller has been seen at work since the retry,
// and that another pass of it would change nothing.
var blockingGroup = Rule{
	Name:       v1alpha1.RuleBlockingGroup,
	applies:    subject.mayBlock,
	quietUntil: subject.blocksAt,
	check:      checkBlockingGroups,
	needs:      func(in input, _ []Finding) Needs { return Needs{AllPods: len(blockers(in)) > 0} },
}

func checkBlockingGroups(in input) []Finding {
	nodes := blockers(in)
	if len(nodes) == 0 {
		return nil
	}
	if activity := in.Activity(); len(activity.Waits)+len(activity.PodsDone)+len(activity.DeadLocks) > 0 {
		return nil
	}
	findings := make([]Finding, len(nodes))
	for i, node := range nodes {
		findings[i] = closing(in, node)
		findings[i].Evidence = append(findings[i].Evidence, whyStillOpen(in, node))
	}
	doubt, advice := doubtAboutFreeing(in, nodes), costOfFreeing(in, findings)
	for i := range findings {
		if doubt != "" {
			findings[i] = findings[i].held(v1alpha1.ReasonUnproven, doubt)
		} else {
			findings[i].Advice = advice
		}
	}
	return findings
}

func whyStillOpen(in input, group *argo.Node) string {
	if in.Reopened(group) {
		return "it has been open since `argo retry`, and Argo will never close it"
	}
	return "Argo has left it open, and will never close it"
}

// doubtAboutFreeing says why none of the groups may be closed, or gives "". One left open would block too.
func doubtAboutFreeing(in input, groups []*argo.Node) string {
	switch {
	case !controllerHasLooked(in):
		return "nothing shows that Argo's controller has looked at the Workflow since the retry, and before 4.0 it leaves no trace when it finds nothing to do"
	case in.Workflow.QueuedForLock():
		return "the Workflow's status lists a lock as awaited"
	}
	for _, group := range groups {
		if !isProven(in, group) {
			return fmt.Sprintf("the outcome of %q, which must close with it, is unproven", group.Label())
		}
	}
	if task := outcomes.LostFailure(in.Graph, in.Definition, in.Outcomes(), groups); task != nil {
		return fmt.Sprintf("Argo could then end %q as Succeeded, since nothing would pass on the failure of its task %q", task.Parent.Label(), task.Label())
	}
	if group := outcomes.ExcusableError(in.Graph, in.Definition, in.Lineage(), in.Outcomes(), groups); group != nil {
		return fmt.Sprintf("%q may have ended in Error, and Argo could then excuse it as merely Failed", group.Label())
	}
	return ""
}

// controllerHasLooked finds a write of Argo's controller since the retry. From 4.0 on, its first pass
// sets the phase and the label that the retry removed. Before that, it must have ended a node.
func controllerHasLooked(in input) bool {
	status := in.Workflow.Status
	if status.Phase != argo.Running {
		return false
	}
	return in.Workflow.Labels[argo.CompletedLabel] == "false" || slices.ContainsFunc(in.Graph.Nodes, func(node *argo.Node) bool {
		// A node can have ended in the very second of the retry, so only a later one counts.
		return !node.Repaired() && node.FinishedAt.After(status.StartedAt) && !node.FinishedAt.After(in.lastMoved)
	})
}

// costOfFreeing warns where work is not run again that failed, or that the retry removed, and that no later
// attempt has made up for.
func costOfFreeing(in input, findings []Finding) *v1alpha1.Advice {
	var cost string
	for _, finding := range findings {
		outcome := in.Outcomes()[finding.Node.Index]
		if inReplacedAttempt(in, finding.Node) {
			continue
		}
		if finding.To.Bad() {
			cost = fmt.Sprintf("Freeing the Workflow closes %q as %s without running its work again, and a later `argo retry` "+
				"will not run that work either and may fail over it.", finding.Node.Label(), finding.To)
			break
		}
		if outcome.Witnessed && !outcome.Intact {
			cost = fmt.Sprintf("Freeing the Workflow closes %q as Succeeded, as it was before the retry. "+
				"Any work that the retry removed from it does not run again.", finding.Node.Label())
		}
	}
	if cost == "" {
		return nil
	}
	return &v1alpha1.Advice{Text: cost + " `argo resubmit` runs the whole Workflow anew.", Command: argoCommand(in.Workflow, "resubmit")}
}

// inReplacedAttempt reports a node in an attempt whose Retry node went on to succeed with a later one.
func inReplacedAttempt(in input, node *argo.Node) bool {
	for ; node.Parent != nil; node = node.Parent {
		if node.NextAttempt() != nil && in.Outcomes()[node.Parent.Index].Phase == argo.Succeeded {
			return true
		}
	}
	return false
}

package rules

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts"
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
	activity := in.Activity()
	if len(nodes) == 0 || len(activity.Waits)+len(activity.Unsettled)+len(activity.DeadLocks) > 0 {
		return nil
	}
	findings := make([]Finding, len(nodes))
	for i, node := range nodes {
		findings[i] = closing(in, node)
		findings[i].Evidence = append(findings[i].Evidence, "it has been open since `argo retry`, and Argo will never close it")
	}
	doubt, advice := doubtAboutFreeing(in, findings), costOfFreeing(in, findings)
	for i := range findings {
		if doubt != "" {
			findings[i] = findings[i].held(v1alpha1.ReasonUnproven, doubt)
		} else {
			findings[i].Advice = advice
		}
	}
	return findings
}

// blockers returns the groups to close in a retried Workflow with which Argo can do nothing, or nil.
func blockers(in input) []*argo.Node {
	if !in.Retried() || !atStandstill(in) {
		return nil
	}
	pass := in.NextPass()
	chosen := make([]bool, len(in.Graph.Nodes))
	for _, node := range pass.InTheWay {
		chosen[node.Index] = in.Reach().Stranded(node) && node.Type.Group()
	}
	waitForNextGroups := !slices.Contains(chosen, true) && len(pass.Unlinked) == 0 && slices.ContainsFunc(pass.InTheWay, in.Reopened)
	for _, start := range pass.Starts {
		chosen[start.Group.Index] = true // atStandstill has shown that it can never start.
	}
	chooseAttempts(in, chosen)
	for _, dag := range pass.Stuck {
		if closesItself(in, dag, waitForNextGroups) {
			chosen[dag.Index] = true
		}
	}
	var nodes []*argo.Node
	for _, node := range in.Graph.Nodes {
		if chosen[node.Index] {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// atStandstill reports that another pass of Argo's controller would change nothing.
func atStandstill(in input) bool {
	pass := in.NextPass()
	// Argo acts on a stop, and lifts a suspension, whatever is in the way.
	return in.Definition.Shutdown == "" && !in.Definition.Suspended && len(pass.Advances) == 0 &&
		!slices.ContainsFunc(pass.Starts, func(start facts.Start) bool { return !waitsForAbandonedOutput(in, start) })
}

// waitsForAbandonedOutput reports a step group that was seen to fail, and that cannot run again: Argo
// looks for an output that it needs in the extra attempt that the retry abandoned.
func waitsForAbandonedOutput(in input, start facts.Start) bool {
	group := start.Group
	if outcome := in.Outcomes()[group.Index]; group.Type != argo.TypeStepGroup || !outcome.Witnessed || !outcome.Phase.Bad() {
		return false
	}
	source, _ := lackingSource(in.Graph, start)
	return source != nil && source.LastAttempt() != nil && in.Reach().Stranded(source.LastAttempt()) && source.LastAttempt().Type.Group()
}

// chooseAttempts adds the stranded attempts that belong with the chosen groups. Argo does not wait for an
// attempt itself, so one that is unproven stays open, and so does a last one that would fail a later retry.
func chooseAttempts(in input, chosen []bool) {
	for _, node := range in.Graph.Nodes {
		if node.Role != argo.RoleAttempt || !node.Type.Group() || !in.Reach().Stranded(node) {
			continue
		}
		belongs := chosen[node.Parent.Index] || slices.ContainsFunc(node.Members, func(member *argo.Node) bool { return chosen[member.Index] })
		outcome := in.Outcomes()[node.Index]
		harmsRetry := outcome.Phase.Bad() && !outcome.Witnessed && inAbandonedAttempt(node)
		if belongs && outcome.Phase != "" && !harmsRetry {
			chosen[node.Index] = true
		}
	}
}

// closesItself reports a stuck DAG that must be closed in Argo's place. Without a stranded group to
// blame, it waits for a reopened group after it, which in turn waits for the DAG. One that was seen to
// succeed and is still whole is closed in any case, since Argo would give it the times of the retry.
func closesItself(in input, dag *argo.Node, waitsForNextGroup bool) bool {
	template := in.Definition.Template(dag)
	if dag.Parent == nil || bool(template.Locks) {
		return false
	}
	outcome := in.Outcomes()[dag.Index]
	if outcome.Witnessed && outcome.Intact && outcome.Phase == argo.Succeeded {
		return true
	}
	// After new work, only Argo can compute the outputs, stop the daemons, and link a dependent task to it.
	inside := in.Graph.Nodes[dag.Index:dag.End]
	needsArgo := template.Outputs.Any() && !outcome.Phase.Bad() ||
		slices.ContainsFunc(inside, func(node *argo.Node) bool { return node.Daemoned }) ||
		dag.Role != argo.RoleAttempt && dag.Parent.Type != argo.TypeStepGroup
	if needsArgo && in.Lineage().WorkedThisRun(dag) {
		return false
	}
	return waitsForNextGroup
}

// doubtAboutFreeing says why none of the groups may be closed, or gives "". One left open would block too.
func doubtAboutFreeing(in input, findings []Finding) string {
	switch {
	case !controllerHasLooked(in):
		return "nothing shows that Argo's controller has looked at the Workflow since the retry, and before 4.0 it leaves no trace when it finds nothing to do"
	case in.Workflow.QueuedForLock():
		return "the Workflow's status lists a lock as awaited"
	}
	for _, finding := range findings {
		if finding.Verdict == v1alpha1.VerdictHold {
			return fmt.Sprintf("the outcome of %q, which must close with it, is unproven", finding.Node.Label())
		}
	}
	return ""
}

// controllerHasLooked finds a write of Argo's controller since the retry. From 4.0 on, its first pass
// sets the phase and the label that the retry removed. Before that, it must have started or closed a node.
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

// costOfFreeing warns where a failure is closed that no later attempt has made up for.
func costOfFreeing(in input, findings []Finding) *v1alpha1.Advice {
	for _, finding := range findings {
		if finding.To.Bad() && !inReplacedAttempt(finding.Node) {
			return &v1alpha1.Advice{
				Text: fmt.Sprintf("Freeing the Workflow closes %q as %s without running its work again, and a later `argo retry` "+
					"will not run that work either and may fail over it. `argo resubmit` runs the whole Workflow anew.",
					finding.Node.Label(), finding.To),
				Command: argoCommand(in.Workflow, "resubmit"),
			}
		}
	}
	return nil
}

// inReplacedAttempt reports a node in an attempt whose Retry node went on to succeed with a later one.
func inReplacedAttempt(node *argo.Node) bool {
	for ; node.Parent != nil; node = node.Parent {
		if node.NextAttempt() != nil && node.Parent.Phase == argo.Succeeded {
			return true
		}
	}
	return false
}

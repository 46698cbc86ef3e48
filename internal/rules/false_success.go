package rules

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/engine"
)

// falseSuccess reports a completed Workflow in which something is shown as Succeeded although it provably
// failed. It never patches, since others have acted on that success. A Workflow gets one finding, with a
// line of evidence for each node.
var falseSuccess = Rule{
	Name:        v1alpha1.RuleFalseSuccess,
	ReportsOnly: true,
	applies: func(s subject) bool {
		return s.completedWith(func(node *argo.Node) bool {
			return omittedBeforeRetry(s, node) ||
				slices.ContainsFunc(hiddenFailures, func(kind hiddenFailure) bool { return kind.suspects(s, node) })
		})
	},
	check: checkFalseSuccesses,
	needs: daemonPodsAtHand,
}

// hiddenFailure is one way in which Argo shows a failure as Succeeded.
type hiddenFailure struct {
	// suspects is asked about every node of every Workflow, so it must be cheap.
	suspects func(subject, *argo.Node) bool
	// proves gives the evidence against a suspect, or "".
	proves func(input, *argo.Node) string
	// ofDaemon marks a failure that `wfmend retry` cannot see, and so must be told to repeat.
	ofDaemon bool
}

var hiddenFailures = []hiddenFailure{
	{suspects: failedRoot, proves: proveFailedRoot},
	{suspects: stoppedStep, proves: proveStoppedStep},
	{suspects: failedTaskOfSucceededDAG, proves: proveUnhandledTask},
	{suspects: retriedSteps, proves: proveSkippedSteps},
	{suspects: failedAttemptOfSucceededDaemon, proves: proveCrashedAttempt, ofDaemon: true},
	{suspects: succeededDaemonThatEnded, proves: proveCrashedDaemon, ofDaemon: true},
}

func checkFalseSuccesses(in input) []Finding {
	var evidence, flags []string
	for _, node := range in.Graph.Nodes {
		for _, kind := range hiddenFailures {
			if node.Odd() || !kind.suspects(in.subject, node) {
				continue
			}
			proof := kind.proves(in, node)
			if proof == "" {
				continue
			}
			if evidence = append(evidence, proof); kind.ofDaemon && len(evidence) <= maxNamed {
				flags = append(flags, "--from", argo.StepName(in.Workflow, node.Call()))
			}
		}
	}
	for _, node := range keptPastFailures(in) {
		evidence = append(evidence, fmt.Sprintf("the Workflow is shown as Succeeded, but %q failed after a retry, which had kept the tasks that need it", node.Label()))
		flags = append(flags, "--from", argo.StepName(in.Workflow, node.Call()))
	}
	evidence = append(evidence, dueButOmitted(in)...)
	if len(evidence) == 0 {
		return nil
	}
	return []Finding{{
		Verdict: v1alpha1.VerdictReport, Evidence: firstFew(evidence, "failures are shown as Succeeded"),
		Advice: &v1alpha1.Advice{
			Text:    "Do not rely on this success, and check what used its results. `wfmend retry` runs the work that failed or never ran, with all that follows it.",
			Command: wfmendCommand(in.Workflow, "retry", flags...),
		},
	}}
}

// daemonPodsAtHand costs no request, unless a person asks about this Workflow: before Argo 3.7 every
// healthy daemon is a suspect.
func daemonPodsAtHand(in input, _ []Finding) Needs {
	var needs Needs
	for _, node := range in.Graph.Nodes {
		if succeededDaemonThatEnded(in.subject, node) {
			needs.PodsAtHand = true
			if in.options.Explain {
				needs.Pods = append(needs.Pods, node)
			}
		}
	}
	return needs
}

func failedRoot(s subject, node *argo.Node) bool {
	return node.Phase.Bad() && node.ID == s.Workflow.Name && s.Workflow.Status.Phase == argo.Succeeded && !node.WasDaemon()
}

func proveFailedRoot(_ input, root *argo.Node) string {
	return fmt.Sprintf("the Workflow is shown as Succeeded, but its entrypoint ended as %s", root.Phase)
}

func stoppedStep(s subject, node *argo.Node) bool {
	return s.Workflow.Status.Phase == argo.Succeeded && node.Type.Work() && node.StoppedByShutdown()
}

func proveStoppedStep(in input, step *argo.Node) string {
	// A retry clears the request to stop, and can keep the step.
	if in.Definition.Shutdown == "" || step.StartedAt.Before(in.Workflow.Status.StartedAt) || step.WasDaemon() {
		return ""
	}
	for node := step; node != nil; node = node.Parent {
		if node.Role == argo.RoleHook {
			return "" // The Workflow's own work was done by then.
		}
	}
	return fmt.Sprintf("the Workflow is shown as Succeeded, but it was stopped, which cut %q short", step.Label())
}

func failedTaskOfSucceededDAG(_ subject, node *argo.Node) bool {
	// Most Failed daemons were stopped by Argo, which their progress shows without their template.
	if node.WasDaemon() && node.Progress != "0/1" {
		return false
	}
	return node.Phase.Bad() && node.Role == argo.RoleStep && node.Parent.Type == argo.TypeDAG && node.Parent.Phase == argo.Succeeded
}

func proveUnhandledTask(in input, task *argo.Node) string {
	dag := task.Parent
	stoppedByArgo := task.FailedDaemon() && !in.Daemons()[task].Crashed
	if stoppedByArgo || in.Handled(task, task.Phase) || in.Handled(dag, task.Phase) || !in.DeadEnds()[task] {
		return ""
	}
	return fmt.Sprintf("%q is shown as Succeeded, but its task %q ended as %s, nothing allows or handles that, and the tasks after it never ran",
		dag.Label(), task.Label(), task.Phase)
}

// retriedSteps reports a steps template of a Succeeded Workflow that has a part from before a retry.
func retriedSteps(s subject, node *argo.Node) bool {
	return s.Workflow.Status.Phase == argo.Succeeded && node.Type == argo.TypeSteps && node.Phase == argo.Succeeded && !node.Repaired() &&
		slices.ContainsFunc(node.Members, func(member *argo.Node) bool { return member.StartedAt.Before(s.Workflow.Status.StartedAt) })
}

func proveSkippedSteps(in input, steps *argo.Node) string {
	template, ran := in.Definition.Template(steps), len(steps.MembersIn(argo.RoleStepGroup))
	// Argo can have gone on with another attempt, or with a stored result.
	if template == nil || ran == 0 || ran >= len(template.Steps) || len(template.Steps[ran]) == 0 || steps.NextAttempt() != nil || steps.Memoization.Hit {
		return ""
	}
	return fmt.Sprintf("%q is shown as Succeeded, but a retry removed its step %q, which never ran again", steps.Label(), template.Steps[ran][0].Name)
}

func omittedBeforeRetry(s subject, node *argo.Node) bool {
	return s.Workflow.Status.Phase == argo.Succeeded && node.Phase == argo.Omitted && node.StartedAt.Before(s.Workflow.Status.StartedAt)
}

// dueButOmitted leaves out the tasks that depend on a daemon, whose phase can have changed after they were decided.
func dueButOmitted(in input) (evidence []string) {
	if !slices.ContainsFunc(in.Graph.Nodes, func(node *argo.Node) bool { return omittedBeforeRetry(in.subject, node) }) {
		return nil
	}
	for _, node := range engine.DueButOmitted(in.Graph, in.Definition) {
		needsDaemon := slices.ContainsFunc(in.Definition.DAG(node.Parent).Task(node.Step).Needs, func(need *argo.Task) bool {
			return in.Graph.Task(node.Parent, need.Name) != nil && in.Graph.Task(node.Parent, need.Name).FailedDaemon()
		})
		if omittedBeforeRetry(in.subject, node) && !needsDaemon {
			evidence = append(evidence, fmt.Sprintf("the Workflow is shown as Succeeded, but its task %q never ran: it stayed Omitted after a retry had made it due", node.Label()))
		}
	}
	return evidence
}

func failedAttemptOfSucceededDaemon(_ subject, node *argo.Node) bool {
	return node.Role == argo.RoleAttempt && node.FailedDaemon() && node.Parent.Phase == argo.Succeeded && node.NextAttempt() == nil
}

func proveCrashedAttempt(in input, attempt *argo.Node) string {
	if !in.Daemons()[attempt].Crashed || in.Handled(attempt, argo.Failed) {
		return ""
	}
	return fmt.Sprintf("the daemon %q is shown as Succeeded, but its last attempt crashed", attempt.Parent.Label())
}

func succeededDaemonThatEnded(_ subject, node *argo.Node) bool {
	if node.Phase != argo.Succeeded || !node.WasDaemon() || node.Boundary == nil || node.Repaired() {
		return false
	}
	_, exited := node.Outputs.ExitCode.Value()
	return exited || node.Message == argo.PodDeletedMessage
}

func proveCrashedDaemon(in input, daemon *argo.Node) string {
	if in.Handled(daemon, argo.Failed) {
		return ""
	}
	death := in.EarlyEnd(daemon)
	// A pod can also be deleted after Argo has stopped it, but then nothing fails over it.
	if daemon.Message == argo.PodDeletedMessage && daemon.Parent.Message == fmt.Sprintf("child '%s' failed", daemon.ID) {
		death = "its pod was deleted, and its step group failed over that"
	}
	if death == "" {
		return ""
	}
	return fmt.Sprintf("the daemon %q is shown as Succeeded, but %s", daemon.Label(), death)
}

// keptPastFailures is for --restart-successful, which does not always delete what follows the step that it restarts.
func keptPastFailures(in input) []*argo.Node {
	if in.Workflow.Status.Phase != argo.Succeeded || !in.Retried() {
		return nil
	}
	return engine.KeptPastFailures(in.Graph, in.Definition, in.Workflow.Status.StartedAt)
}

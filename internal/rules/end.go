package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/engine"
)

// end closes the root of a Workflow in which nothing can run, if a real failure has decided its outcome. Argo then
// starts nothing but the exit handler, and cannot end the Workflow green. It gives nil if there is no such failure, or
// if other work would still be due.
func end(in input, unreachable []*argo.Node, past engine.Past) *Finding {
	roots := in.Graph.OpenTops(in.Workflow)
	if len(roots) == 0 {
		return nil
	}
	// Argo would not release a step's lock until the Workflow ends, and the exit handler may need it before that.
	if in.Workflow.StepHoldsLock() {
		return nil
	}
	root := roots[0]
	asFailed, asError := withFailures(in, argo.Failed), withFailures(in, argo.Error)
	failure := decidingFailure(in, root, asFailed, asError)
	waiting := waitingUnder(in, root)
	if failure.Cause == nil || past.CutShort[failure.Cause] || mayGoOn(in, asFailed.OwnFailures(waiting), unreachable, past) {
		return nil
	}
	if !asFailed.OfOneKind() || withSuccesses(in, asFailed, unreachable).Misled(past) {
		return nil
	}
	for _, state := range []*engine.State{asFailed, asError} {
		if !state.OnlyWorkFailed() || state.Due(waiting) || state.Misled(past) {
			return nil
		}
	}
	command := wfmendCommand(in.Workflow, "retry")
	what := describeFailure(in, failure.Cause)
	started := cmp.Or(root.StartedAt, in.Workflow.Status.StartedAt)
	finding := &Finding{
		Verdict: v1alpha1.VerdictRepair, Node: root, To: failure.Phase, StartedAt: started, FinishedAt: argo.Latest(started, in.lastMoved),
		Evidence: []string{what, "nothing can run any more, so the Workflow is ended as " + string(failure.Phase)},
		Message:  what + ". To run it again: " + command,
		Advice:   &v1alpha1.Advice{Text: "The Workflow is ended, because " + what + ". `wfmend retry` runs the failed work again.", Command: command},
	}
	if in.Outcomes()[failure.Cause.Index].Witnessed {
		finding.Basis = v1alpha1.BasisWitnessed
	}
	return finding
}

// mayGoOn takes the groups that count as failed only by an earlier run, and reports that one may have other work to do now.
// That is so if a stop had cut it short, or if Argo would go on once the unreachable nodes were out of its way.
func mayGoOn(in input, assumed, unreachable []*argo.Node, past engine.Past) bool {
	if len(assumed) == 0 {
		return false
	}
	if slices.ContainsFunc(assumed, func(group *argo.Node) bool { return past.CutShort[group] }) {
		return true
	}
	return !withClosed(in, unreachable).NextPass().StandsStill(in.Graph)
}

// withClosed gives these nodes their true phases, and Failed where that is not known.
func withClosed(in input, nodes []*argo.Node) *engine.State {
	closed := map[*argo.Node]argo.Phase{}
	for _, node := range nodes {
		closed[node] = cmp.Or(in.Outcomes().Of(node), argo.Failed)
	}
	return in.State().With(closed)
}

// withSuccesses closes those of the nodes that had succeeded, since some properties say nothing of an open one.
func withSuccesses(in input, state *engine.State, nodes []*argo.Node) *engine.State {
	successes := map[*argo.Node]argo.Phase{}
	for _, node := range nodes {
		if in.Outcomes().Of(node) == argo.Succeeded {
			successes[node] = argo.Succeeded
		}
	}
	return state.With(successes)
}

// waitingUnder returns the open nodes under the root with which Argo would go on if it did not hang.
func waitingUnder(in input, root *argo.Node) []*argo.Node {
	return slices.DeleteFunc(slices.Clone(in.Graph.Nodes), func(node *argo.Node) bool {
		return !node.Phase.Open() || !in.Reach()[node.Index] || !root.Contains(node) || node != root && node.Parent == root && node.RunsOutside()
	})
}

// describeFailure names steps as their author did. The retry has deleted the pod that failed, so a group stands for it.
func describeFailure(in input, cause *argo.Node) string {
	name := cause.Label()
	if cause.Role == argo.RoleStepGroup {
		name = cause.Parent.Label()
	}
	if !cause.Type.Group() && !cause.StartedAt.Before(in.Workflow.Status.StartedAt) {
		return fmt.Sprintf("%q failed, and Argo could not end the Workflow after the retry", name)
	}
	if step := in.State().FirstMissing(cause); step != "" {
		return fmt.Sprintf("%q failed, and the retry did not run its step %q again", name, step)
	}
	return fmt.Sprintf("%q failed, and the retry did not run it again", name)
}

// decidingFailure finds a failure that keeps the Workflow from succeeding: in this root, or in the entrypoint before it.
// Where Argo may have had Failed or Error, the same failure must decide the outcome either way.
func decidingFailure(in input, root *argo.Node, asFailed, asError *engine.State) engine.Failure {
	if root.Role == argo.RoleHook && root.Parent.Phase.Bad() {
		return asFailed.Failures()[root.Parent.Index]
	}
	failure, other := asFailed.Failures()[root.Index], asError.Failures()[root.Index]
	switch {
	case failure.Cause == nil || failure.Cause != other.Cause,
		failure.Phase != other.Phase && in.Definition.ReadsStatus(),
		wentPast(failure.Cause, root):
		return engine.Failure{}
	}
	return failure
}

// wentPast reports that Argo has closed a group around the failure as Succeeded, and so would go on with the Workflow.
func wentPast(cause, root *argo.Node) bool {
	for node := cause; node != root; node = node.Parent {
		if node.Phase == argo.Succeeded {
			return true
		}
	}
	return false
}

// withFailures gives each reopened group that had surely failed its failure back, and the preferred one if it may have had either.
func withFailures(in input, preferred argo.Phase) *engine.State {
	phases := map[*argo.Node]argo.Phase{}
	for _, node := range in.Graph.Nodes {
		outcome := in.Outcomes()[node.Index]
		switch {
		case len(outcome.EndedAs) == 0 || slices.Contains(outcome.EndedAs, argo.Succeeded):
		case !outcome.Witnessed && in.Lineage().WorkedThisRun(node): // What it lacks may be work that never ran.
		case slices.Contains(outcome.EndedAs, preferred):
			phases[node] = preferred
		default:
			phases[node] = outcome.EndedAs[0]
		}
	}
	return in.State().With(phases).Preferring(preferred)
}

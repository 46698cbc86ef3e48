package retry

import (
	"slices"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/engine"
	"github.com/wfmend/wfmend/internal/facts/history"
)

// The exit codes of a process that SIGKILL and SIGTERM ended.
const (
	exitKilled     = 137
	exitTerminated = 143
)

// assess works from the inside out, and finds the nodes whose phase cannot be taken for their outcome.
func (p *planner) assess() {
	p.stop = p.findStopEvidence()
	inProgress := p.markInProgress()
	for _, node := range slices.Backward(p.Graph.Nodes) {
		p.containsFailure[node.Index] = slices.ContainsFunc(node.Members, func(member *argo.Node) bool {
			return member.Phase.Bad() || member.Repaired() || p.containsFailure[member.Index]
		})
		halfDone := inProgress[node.Index] && p.failedForMissingWork(node)
		p.forced[node.Index] = halfDone || p.named[node.Index] || p.decidedAgain(node) || p.interrupted(node) || p.containsForced(node)
		p.unfinished[node.Index] = p.open(node) || p.falseSuccess(node)
	}
}

func (p *planner) containsForced(node *argo.Node) bool {
	if node.Type == argo.TypeRetry {
		attempt := p.decidingAttempt(node)
		return attempt != nil && p.forced[attempt.Index]
	}
	return slices.ContainsFunc(node.Members, func(member *argo.Node) bool {
		return member.Role != argo.RoleHook && p.forced[member.Index]
	})
}

func (p *planner) falseSuccess(node *argo.Node) bool {
	if p.phase(node) != argo.Succeeded || node.IsLeaf() {
		return false
	}
	causes, known := p.causes(node)
	return known && (len(causes.picks) > 0 || len(causes.missing) > causes.excusable)
}

// phase is how the node really stands.
func (p *planner) phase(node *argo.Node) argo.Phase {
	if ending, proven := p.Proven[node.ID]; proven {
		return ending.Phase
	}
	if node.Copied() {
		return argo.Succeeded
	}
	return node.Phase
}

// open reports a node that Argo would wait for.
func (p *planner) open(node *argo.Node) bool {
	awaited := !p.Workflow.Completed() && node.Type == argo.TypePod && p.Workflow.AwaitsTaskResult(node)
	return p.phase(node).Open() || awaited
}

// due reports a node that must be worked on, whatever its group makes of its phase.
func (p *planner) due(node *argo.Node) bool { return p.forced[node.Index] || p.unfinished[node.Index] }

// excused reports a failure that the step's continueOn covers. Argo can turn Failed into Error after the group
// has gone on, so in one that succeeded either kind of continueOn will do.
func (p *planner) excused(group *argo.Node, step *argo.Step, node *argo.Node) bool {
	return step.Excuses(p.phase(node)) || step.MayFail() && p.phase(group) == argo.Succeeded
}

// interrupted reports work that a stop or the Workflow's deadline cut short. It did not fail, so no
// continueOn excuses it.
func (p *planner) interrupted(node *argo.Node) bool {
	// A stop fails a DAG whatever its tasks come to, and leaves no other trace.
	if node.Type == argo.TypeDAG && node.Phase == argo.Failed && node.ClosedByArgo() {
		return !p.containsFailure[node.Index]
	}
	// It also fails a Retry node whose attempt goes on to succeed, or that had attempts left.
	if node.Type == argo.TypeRetry {
		return node.Phase.Bad() && node.StoppedByShutdown() && !p.isDaemon(node)
	}
	if !node.Phase.Bad() || !node.Type.Work() || node.Type == argo.TypeContainer || p.isDaemon(node) {
		return false
	}
	if node.StoppedByShutdown() {
		return true
	}
	if deadline := p.definition.Deadline; deadline != nil && !node.FinishedAt.Before(p.Workflow.Status.StartedAt.Add(*deadline)) {
		return true
	}
	// Once the pod has ended, Argo replaces its own message with the pod's.
	code, _ := node.Outputs.ExitCode.Value()
	signalled := code == exitTerminated || code == exitKilled
	endedLate := !p.stop.after.IsZero() && !node.FinishedAt.Before(p.stop.after)
	return p.definition.Shutdown != "" && (signalled || endedLate) && !p.stop.wentOn[node.Index]
}

// stopEvidence shows which work had ended before a stop.
type stopEvidence struct {
	// after is a time at which the run had not been stopped yet, or zero.
	after time.Time
	// wentOn marks, by Node.Index, the nodes after which a pod has succeeded. A group can succeed even after a stop.
	wentOn []bool
}

func (p *planner) findStopEvidence() stopEvidence {
	run, _ := history.EndedRun(p.Workflow, p.Graph)
	return stopEvidence{run.StoppedAfter, engine.NewState(p.Graph, p.definition).WentOnAfter(p.Now)}
}

// isDaemon also knows the Retry node or the loop around a daemon.
func (p *planner) isDaemon(node *argo.Node) bool {
	template := p.definition.Template(node)
	isDeclared := template != nil && template.Daemon
	if node.Type == argo.TypeRetry || node.Type == argo.TypeTaskGroup {
		// A retry can have deleted all its attempts.
		return isDeclared && node.Type == argo.TypeRetry || slices.ContainsFunc(node.Members, func(member *argo.Node) bool {
			return member.Role != argo.RoleHook && p.isDaemon(member)
		})
	}
	return node.PodIP != "" || node.Type == argo.TypePod && isDeclared
}

package free

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/engine"
	"github.com/wfmend/wfmend/internal/facts"
	"github.com/wfmend/wfmend/internal/stall"
)

// stoppedMessage marks a node whose pod is to be deleted, so that an interrupted run can be completed.
const stoppedMessage = v1alpha1.MessagePrefix + " stopped by `wfmend free`"

// lockStaysHeld is so because Argo releases a step's lock only when it comes to that step, or completes the Workflow.
const lockStaysHeld = "A step keeps its lock until the Workflow has ended. If the exit handler needs that lock, it hangs too, " +
	"and another `wfmend free` ends it unfinished."

// end fails the Workflow from the top. Argo then starts nothing but the exit handler, and cannot end the
// Workflow as Succeeded. The groups below stay as they are, since nothing proves how they would have ended.
func (p *Plan) end() {
	hang := p.hang
	tops := p.topsToEnd()
	if hang.Definition.Suspended {
		p.edit.liftSuspension()
		p.say("lift its suspension")
	}
	p.stopPods()
	for _, top := range tops {
		p.edit.closeNode(top, p.failure(), p.endMessage(), p.now)
		p.say("mark %s as %s", p.nameTop(top), p.failure())
	}
	if hang.Workflow.StepHoldsLock() && hang.Definition.HasExitHandler && !slices.ContainsFunc(tops, (*argo.Node).IsExitHook) {
		p.costs = append(p.costs, lockStaysHeld)
	}
	awaited := slices.DeleteFunc(slices.Clone(hang.Graph.Nodes), func(node *argo.Node) bool { return !hang.Workflow.AwaitsTaskResult(node) })
	if p.completeResults(awaited); len(awaited) > 0 {
		p.say("tell Argo not to wait for the task result of %s", nameNodes(awaited))
	}
	if p.queued() {
		p.edit.completeWorkflow(hang.Workflow, p.failure(), p.endMessage(), p.now)
		p.say("mark the Workflow itself as %s, since Argo has not started it; it runs no exit handler, and is not archived", p.failure())
	}
}

// topsToEnd spares an exit handler that has yet to have its turn. Argo ignores how any other hook ends, so the
// entrypoint must fail with such a hook.
func (p *Plan) topsToEnd() []*argo.Node {
	tops := p.hang.Graph.OpenTops(p.hang.Workflow)
	root := p.hang.Graph.ByID[p.hang.Workflow.Name]
	switch {
	case root == nil:
	case root.Phase.Open():
		tops = slices.DeleteFunc(tops, (*argo.Node).IsExitHook)
	case root.Phase.Bad():
	case !p.workSucceeded(), slices.ContainsFunc(tops, func(top *argo.Node) bool { return !top.IsExitHook() }):
		tops = slices.Insert(tops, 0, root)
	}
	return tops
}

// workSucceeded reports that nothing speaks against an entrypoint which Argo shows as Succeeded: each
// failure, and each piece of work that is left open, lies in something that the author provided for.
func (p *Plan) workSucceeded() bool {
	hang := p.hang
	for i := 0; i < len(hang.Graph.Nodes); i++ {
		node := hang.Graph.Nodes[i]
		replaced := node.NextAttempt() != nil && node.Parent.Phase == argo.Succeeded
		switch {
		case node.Role == argo.RoleHook, replaced, node.Phase.Bad() && hang.Handled(node, node.Phase):
			i = node.End - 1
		case node.Phase.Bad(), node.Type == argo.TypePod && node.Phase.Open() && !p.isHealthyDaemon(node):
			return false
		}
	}
	outdated := hang.Retried() && len(hang.State().Outdated()) > 0
	return !outdated && len(engine.DueButOmitted(hang.Graph, hang.Definition)) == 0
}

// queued reports a Workflow whose nodes Argo does not look at.
func (p *Plan) queued() bool {
	activity := p.hang.Activity()
	waits := slices.ContainsFunc(activity.Waits, func(wait facts.Wait) bool {
		return wait.Node == nil && (wait.For == facts.AwaitsLock || wait.For == facts.AwaitsPlace || wait.For == facts.AwaitsStart)
	})
	waitsInVain := slices.ContainsFunc(activity.DeadLocks, func(lock facts.DeadLock) bool { return lock.Waiter == nil })
	return waits || waitsInVain || p.hang.Graph.ByID[p.hang.Workflow.Name] == nil
}

// failure is the phase that Argo itself gives to a Workflow that was stopped, or that it cannot run.
func (p *Plan) failure() argo.Phase {
	if p.hang.Definition.Shutdown != "" || p.hang.Definition.Suspended {
		return argo.Failed
	}
	return argo.Error
}

func (p *Plan) endMessage() string {
	message := v1alpha1.MessagePrefix + " ended by `wfmend free`, since " + shorten(p.Stall.Evidence)
	if p.Stall.Remedy.ThenRetry() {
		message += "; `wfmend retry " + p.hang.Workflow.Name + "` runs what is left"
	}
	return message
}

func (p *Plan) nameTop(top *argo.Node) string {
	switch {
	case top.ID == p.hang.Workflow.Name:
		return "its entrypoint"
	case top.IsExitHook():
		return "its exit handler"
	}
	return fmt.Sprintf("its hook %q", top.Label())
}

// stopPods closes the daemons, which keep Argo from ending a Workflow, and the steps whose pods are stuck.
func (p *Plan) stopPods() {
	var pods []*argo.Pod
	for _, node := range p.hang.Graph.Nodes {
		pod := p.unfinished[node.ID]
		switch {
		case node.Type != argo.TypePod:
			continue
		case node.Daemoned:
			p.stopDaemon(node)
		case pod == nil || !node.Phase.Open() && !p.hang.Workflow.AwaitsTaskResult(node):
			continue
		case node.Phase.Open():
			p.closePod(node, cutShortAs(pod))
		}
		if pod != nil && !p.deletes(pod) {
			pods = append(pods, pod)
		}
	}
	for _, node := range p.hang.Graph.Nodes {
		if node.Daemoned {
			p.edit.clearDaemoned(node)
		}
	}
	if p.writePods(stopPod, pods); len(pods) > 0 {
		p.say("delete %s, logs included", namePods(pods))
	}
}

// stopDaemon does what Argo does when it stops a daemon, but calls none Succeeded that its pod does not show as healthy.
func (p *Plan) stopDaemon(daemon *argo.Node) {
	if !daemon.Phase.Open() {
		return
	}
	phase := argo.Failed
	if p.isHealthyDaemon(daemon) {
		phase = argo.Succeeded
	}
	p.closePod(daemon, phase)
	if daemon.Role == argo.RoleAttempt && daemon.Parent.Daemoned && daemon.Parent.Phase.Open() {
		p.edit.closeNode(daemon.Parent, phase, stoppedMessage, p.now)
	}
}

// cutShortAs is Failed for a pod in which a container of the user's has failed already, and otherwise Error.
func cutShortAs(pod *argo.Pod) argo.Phase {
	if slices.ContainsFunc(pod.Ended, func(end argo.Container) bool { return end.ExitCode != 0 && !argo.IsExecutor(end.Name) }) {
		return argo.Failed
	}
	return argo.Error
}

// closePod also closes the nodes of a containerSet's containers, since Argo will not see the pod again.
func (p *Plan) closePod(node *argo.Node, phase argo.Phase) {
	for _, open := range append(node.Containers(), node) {
		if open.Phase.Open() {
			p.edit.closeNode(open, phase, stoppedMessage, p.now)
		}
	}
}

func (p *Plan) isHealthyDaemon(node *argo.Node) bool {
	pod := p.unfinished[node.ID]
	_, objected := p.hang.Objections[node]
	return node.Daemoned && !objected && pod != nil && pod.Ran(node) && pod.Healthy() && pod.Trouble() == argo.Trouble{}
}

func (p *Plan) deletes(pod *argo.Pod) bool {
	return slices.Contains(p.pods, podWrite{forceDeletePod, pod})
}

// resumeEnd plans to delete the pods that an interrupted run has left, and reports whether there are any.
func (p *Plan) resumeEnd() bool {
	var pods []*argo.Pod
	var nodes []*argo.Node
	for _, node := range p.hang.Graph.Nodes {
		if pod := p.unfinished[node.ID]; pod != nil && pod.DeletedAt.IsZero() && node.Message == stoppedMessage {
			pods, nodes = append(pods, pod), append(nodes, node)
		}
	}
	if len(pods) == 0 {
		return false
	}
	p.Stall = &stall.Stall{
		Evidence: "an earlier `wfmend free` was interrupted before it had deleted its pods",
		Remedy:   stall.Remedy{Action: stall.End, Final: true}, Proven: true,
	}
	p.writePods(stopPod, pods)
	p.completeResults(slices.DeleteFunc(nodes, (*argo.Node).WasDaemon))
	p.say("delete %s, logs included", namePods(pods))
	return true
}

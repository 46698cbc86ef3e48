package stall

import (
	"fmt"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts"
)

// stopPatience lets a stopped pod use a long grace period.
const stopPatience = 10 * time.Minute

// stopIgnored finds a Workflow that was stopped or terminated, and goes on waiting.
func stopIgnored(in Input, wait facts.Wait) *Stall {
	if in.Definition.Shutdown == "" || in.Definition.Shutdown == "Stop" && inExitHandler(wait.Node) {
		return nil
	}
	found := ignoredStop(in, "Argo ignores that while it waits for "+Describe(in, wait))
	switch wait.For {
	case facts.AwaitsLock, facts.AwaitsPlace, facts.AwaitsStart, facts.AwaitsBackoff:
		found.Proven = true
	case facts.AwaitsPod:
		if wait.Pod == nil || wait.Node == nil || !wait.Node.StoppedByShutdown() || workHasEnded(wait) {
			return nil
		}
		found = ignoredStop(in, fmt.Sprintf("%s is still %s", podOf(wait), wait.Pod.Phase))
		found.NotBefore = wait.Node.FinishedAt.Add(stopPatience)
	case facts.AwaitsAgent, facts.AwaitsPodCreation, facts.AwaitsResume:
	}
	return found
}

// stopUnanswered finds a stopped Workflow that waits for nothing, and has no other cause.
func stopUnanswered(in Input) *Stall {
	if in.Definition.Shutdown == "" {
		return nil
	}
	found := ignoredStop(in, "Argo has not ended it, although nothing in it runs")
	found.Advice = checkController + " If it is running, " + endsIt
	return found
}

// ignoredStop dates the request by the last write to the Workflow, since Argo does not record it.
func ignoredStop(in Input, but string) *Stall {
	verb := "stopped"
	if in.Definition.Shutdown == "Terminate" {
		verb = "terminated"
	}
	found := &Stall{
		Reason:   v1alpha1.ReasonStopIgnored,
		Evidence: fmt.Sprintf("it was %s, but %s", verb, but),
		Advice:   endsIt + " Prefer that to `argo terminate`, after which some releases of Argo show a queued Workflow as Succeeded.",
		Remedy:   endForGood,
	}
	if written := in.Workflow.WrittenAt(); !written.After(in.Now) {
		found.Since = written
	}
	return found
}

// inExitHandler reports a node that Argo rightly runs after a stop.
func inExitHandler(node *argo.Node) bool {
	for ; node != nil; node = node.Parent {
		if node.IsExitHook() {
			return true
		}
	}
	return false
}

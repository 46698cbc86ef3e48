package stall

import (
	"fmt"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts"
)

// agentDown finds an HTTP or Plugin step that no agent pod is going to run.
func agentDown(in Input, wait facts.Wait) *Stall {
	if wait.For != facts.AwaitsAgent {
		return nil
	}
	found := &Stall{Reason: v1alpha1.ReasonAgentDown, Remedy: Remedy{Action: End}, Proven: true}
	needs := fmt.Sprintf("the %s step %q needs Argo's agent pod", wait.Node.Type, wait.Node.Label())
	agents := ownPods(in, func(pod *argo.Pod) bool { return pod.Agent && !pod.Finished() })
	switch {
	case len(agents) > 0:
		return troubledAgent(in, agents[0], needs)
	case !in.AllPods:
		return nil
	case in.Definition.Shutdown != "":
		found.Evidence, found.Advice = needs+", and Argo creates none once the Workflow has been stopped", endsIt
		found.Remedy = endForGood
	default:
		found.Evidence, found.Proven = needs+", and there is none", false
		found.Advice = checkController + " If it cannot create the pod, " + endsIt
	}
	return found
}

// troubledAgent looks for the causes that any pod can have.
func troubledAgent(in Input, agent *argo.Pod, needs string) *Stall {
	wait := facts.Wait{For: facts.AwaitsPod, Pod: agent}
	found := podLost(in, wait)
	if found == nil {
		found = podCannotStart(in, wait)
	}
	if found == nil {
		return nil
	}
	if agent.Trouble().Blocked.Reason == argo.CrashLoop {
		found.Advice = "Read that pod's log. Most often the Workflow's service account lacks the rights on workflowtasksets, " +
			"and the step runs by itself once you grant them. Otherwise " + endsIt
	}
	found.Reason, found.Evidence = v1alpha1.ReasonAgentDown, needs+", but "+found.Evidence
	return found
}

// Package stall finds why a Workflow does not move, and what would free it. It is pure. Each cause has a
// file of its own, and one line in a list below.
package stall

import (
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts"
)

// Input is what is known of one Workflow.
type Input struct {
	facts.Snapshot
	*facts.Facts
	Now time.Time
	// Blocking gives the proven answer of the rule blocking-group, or nil.
	Blocking func() *Blocking
}

// Blocking is a hang that the rule blocking-group can free.
type Blocking struct {
	// Node is the first node that the rule changes. For a root, the rule ends the Workflow.
	Node     *argo.Node
	Evidence string
}

// Stall is the cause of a hang.
type Stall struct {
	// Reason is empty for a cause that has no name, and for one that is not known.
	Reason   v1alpha1.Reason
	Evidence string
	// Advice says what to do, and what that costs.
	Advice string
	Remedy Remedy
	// Proven is false where a slow pod, or a controller that is down, would look the same.
	Proven bool
	// AwaitsController marks a Workflow with which Argo may yet go on, so that a stopped controller would explain it.
	AwaitsController bool
	// Since is when the cause began, where the Workflow's status does not show that.
	Since time.Time
	// NotBefore is when the cause can first be told from a healthy wait. Until then, a wait counts as one.
	NotBefore time.Time
}

// The causes. In each list the first that answers is reported.
var (
	// overriding keep Argo from acting on the Workflow, whatever runs in it.
	overriding = []func(Input) *Stall{
		stuckDeleting,
		labelledCompleted,
		suspendedPastStop,
	}
	// ofWait each show that one wait will not end.
	ofWait = []func(Input, facts.Wait) *Stall{
		podLost,
		podCannotStart,
		sidecarRunning,
		executorStuck,
		daemonNeverReady,
		agentDown,
		stopIgnored,
		leakedLock,
		queuedBehindFinished,
	}
	// ofIdleness explain a Workflow that waits for nothing. Those that lie in pods and locks come first,
	// since the model of Argo's next pass takes those as settled.
	ofIdleness = []func(Input) *Stall{
		neverStarted,
		podAbandoned,
		taskResult,
		podUnnoticed,
		lockNotReleased,
		daemonBlocks,
		freeableGroup,
		missingOutput,
		reopenedGroup,
		unlinkedTask,
		abandonedGroup,
		missingChild,
		lockHeldByStuckStep,
		stopUnanswered,
	}
)

// Reasons lists the causes that have a name.
func Reasons() []v1alpha1.Reason {
	return []v1alpha1.Reason{
		v1alpha1.ReasonAgentDown, v1alpha1.ReasonDaemonBlocks, v1alpha1.ReasonExecutorStuck, v1alpha1.ReasonLockNotReleased,
		v1alpha1.ReasonMissingOutput, v1alpha1.ReasonNotStarted, v1alpha1.ReasonPodCannotStart, v1alpha1.ReasonPodLost,
		v1alpha1.ReasonPodUnnoticed, v1alpha1.ReasonReopenedGroup, v1alpha1.ReasonSidecarRunning, v1alpha1.ReasonStopIgnored,
		v1alpha1.ReasonStuckDeleting, v1alpha1.ReasonSuspendedPastStop, v1alpha1.ReasonTaskResult, v1alpha1.ReasonUnlinkedTask,
	}
}

// Diagnosis is how a Workflow stands. Either something may yet move it, or it has a Stall.
type Diagnosis struct {
	// Waits has what may yet move it.
	Waits []facts.Wait
	// Stuck has the waits beside those which will not end.
	Stuck []*Stall
	Stall *Stall
	// RecheckAt is when one of the Waits will have gone on for too long, or zero.
	RecheckAt time.Time
}

// Diagnose takes no account of how long the Workflow has been quiet. It returns nothing for one that has
// completed, unless its deletion is stuck.
func Diagnose(in Input) Diagnosis {
	diagnosis := diagnose(in)
	switch found := diagnosis.Stall; {
	case found == nil:
	case wasStopped(in) && found.Remedy.passesAStep():
		// Left to itself, Argo can end a stopped Workflow as Succeeded, where continueOn excuses the steps that it cut short.
		found.Remedy.ThenEnd = true
		found.Advice += " Since the Workflow was stopped, it is also marked as Failed."
	case found.Remedy.ThenRetry() && !wasStopped(in):
		found.Advice += thenRetry
	default:
		found.Remedy.Final = found.Remedy.Action == End
	}
	return diagnosis
}

// wasStopped reports a stop that has yet to end the entrypoint.
func wasStopped(in Input) bool {
	root := in.Graph.ByID[in.Workflow.Name]
	return in.Definition.Shutdown != "" && root != nil && root.Phase.Open()
}

func diagnose(in Input) Diagnosis {
	var diagnosis Diagnosis
	for _, cause := range overriding {
		if found := cause(in); diagnosis.holds(found, in.Now) {
			return Diagnosis{Stall: found}
		}
	}
	if in.Workflow.Completed() {
		return diagnosis
	}
	var stalls []*Stall
	for _, wait := range in.Activity().Waits {
		if found := diagnosis.causeOf(in, wait); found != nil {
			stalls = append(stalls, found)
		} else {
			diagnosis.Waits = append(diagnosis.Waits, wait)
		}
	}
	switch {
	case len(diagnosis.Waits) > 0:
		diagnosis.Stuck = stalls
	case len(stalls) > 0:
		diagnosis.Stall = merged(stalls)
	default:
		diagnosis.Stall = causeOfIdleness(in)
	}
	return diagnosis
}

// holds reports a stall whose time has come, and notes the time of one that lies ahead.
func (d *Diagnosis) holds(found *Stall, now time.Time) bool {
	if found != nil && found.NotBefore.After(now) {
		d.RecheckAt = argo.Earliest(d.RecheckAt, found.NotBefore)
		return false
	}
	return found != nil
}

func (d *Diagnosis) causeOf(in Input, wait facts.Wait) *Stall {
	for _, cause := range ofWait {
		if found := cause(in, wait); d.holds(found, in.Now) {
			return found
		}
	}
	return nil
}

// merged reports the first of several stuck waits. Its remedy takes in the pods of those that share it.
func merged(stalls []*Stall) *Stall {
	first := stalls[0]
	for _, other := range stalls[1:] {
		first.Proven = first.Proven && other.Proven
		first.Since = argo.Latest(first.Since, other.Since)
		if other.Remedy.Action == first.Remedy.Action {
			first.Remedy.Pods = append(first.Remedy.Pods, other.Remedy.Pods...)
		}
	}
	return first
}

func causeOfIdleness(in Input) *Stall {
	found := unknown()
	for _, cause := range ofIdleness {
		if known := cause(in); known != nil {
			found = known
			break
		}
	}
	found.Since = argo.Latest(found.Since, in.Activity().LastEvent)
	found.AwaitsController = !found.Proven && found.Remedy.Action == End
	return found
}

func unknown() *Stall {
	return &Stall{
		Evidence: "nothing in it runs or waits, and Argo has not moved it",
		Advice:   "wfmend does not know the cause. " + checkController + " If it is running, " + endsIt,
		Remedy:   Remedy{Action: End},
	}
}

// ownPods returns the Workflow's pods that exist and pass a test.
func ownPods(in Input, test func(*argo.Pod) bool) []*argo.Pod {
	return slices.DeleteFunc(slices.Clone(in.Pods), func(pod *argo.Pod) bool { return !pod.Of(in.Workflow) || !test(pod) })
}

package stall

import (
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// Action is what `wfmend free` does about a stall.
type Action int

// The actions. All but End leave it to Argo how each step ends.
const (
	// NoAction is for a cause that lies outside the Workflow.
	NoAction Action = iota
	// Restore makes the repairs of the rule blocking-group.
	Restore
	// End fails the Workflow from the top, and stops what is left of its pods.
	End
	RemoveCompletedLabel
	RaiseParallelism
	// CompleteTaskResults tells Argo not to wait for the results of Remedy.Nodes.
	CompleteTaskResults
	// RelabelTaskResults gives the results of Remedy.Nodes the Workflow's instance id.
	RelabelTaskResults
	KillSidecars
	ForceDeletePods
	DropArtifactFinalizer
	// Nudge updates the Workflow, which makes Argo look at it again.
	Nudge
)

// Remedy is an action with what it applies to.
type Remedy struct {
	Action      Action
	Nodes       []*argo.Node
	Pods        []*argo.Pod
	Parallelism int
	// ThenEnd adds End to the action.
	ThenEnd bool
	// Final marks an End after which a retry would hang again, or is not what the user wants.
	Final bool
}

// endForGood is the remedy for a hang that the Workflow's own definition causes, and for one that was stopped.
var endForGood = Remedy{Action: End, Final: true}

// passesAStep reports an action that gets Argo past one step, with nothing else running.
func (r Remedy) passesAStep() bool {
	return slices.Contains([]Action{RaiseParallelism, CompleteTaskResults, RelabelTaskResults, KillSidecars, ForceDeletePods}, r.Action)
}

// ThenRetry reports whether `wfmend retry` is the step after this remedy.
func (r Remedy) ThenRetry() bool { return r.Action == End && !r.Final }

// Parts of advice that several causes share.
const (
	endsIt          = "`wfmend free` ends the Workflow as a failure, without running its remaining steps."
	thenRetry       = " After that, `wfmend retry` runs what is left."
	checkController = "Check that Argo's controller is running, and read what its log says about this Workflow."
)

// toEnd is a stall that lies in the graph of nodes, which nothing can mend safely. It is proven if another
// pass of Argo's controller would change nothing, since it then does not matter whether that is running.
func toEnd(in Input, found Stall) *Stall {
	found.Remedy.Action, found.Proven = End, in.NextPass().StandsStill(in.Graph)
	if !found.Proven {
		found.Advice = "Argo has other work left in it, so first check that its controller is running. " + found.Advice
	}
	return &found
}

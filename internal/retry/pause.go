package retry

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// A new pod has the name of the one that it replaces, so the old one must be gone before Argo goes on. It cannot
// be deleted first: a running Workflow would react to that, and one that changed meanwhile would lose its logs.
// So the retry is committed with the Workflow suspended, and the annotation says what to do once the pods are gone.
const (
	thenResume = "resume"
	thenStay   = "stay-suspended"
)

// podGCTime is Argo's default delay before it deletes a finished pod, which it does by name, and a margin.
const podGCTime = 7 * time.Second

func (p *Plan) afterPause() string {
	if p.spec.own.Suspend || p.spec.stored.Suspend {
		return thenStay
	}
	return thenResume
}

// NotBefore is the earliest time at which Argo will not take a new pod for an old one that it is about to delete.
func (p *Plan) NotBefore() time.Time {
	if p.spec.own.PodGC == nil && p.spec.stored.PodGC == nil || !p.in.Workflow.Completed() {
		return time.Time{}
	}
	return argo.Earliest(p.in.Workflow.Status.FinishedAt, p.in.Now).Add(podGCTime)
}

// Paused reports a Workflow whose retry is committed, and waits for its old pods to be deleted.
func Paused(workflow *argo.Workflow) bool {
	if workflow.Annotations[v1alpha1.RetryingAnnotation] == "" || workflow.LabelledCompleted() {
		return false
	}
	spec, err := readSpec(workflow)
	return err == nil && spec.own.Suspend
}

// Resume returns the merge patch that ends the pause.
func Resume(workflow *argo.Workflow) ([]byte, error) {
	patch := object{"metadata": object{
		"resourceVersion": workflow.ResourceVersion,
		"annotations":     object{v1alpha1.RetryingAnnotation: nil},
	}}
	if workflow.Annotations[v1alpha1.RetryingAnnotation] != thenStay {
		patch["spec"] = object{"suspend": nil}
		if workflow.Status.StoredSpec.Kind() == '{' {
			patch["status"] = object{"storedWorkflowTemplateSpec": object{"suspend": nil}}
		}
	}
	return json.Marshal(patch)
}

// Leftovers are the objects of an earlier run that Argo would take for those of the new one.
type Leftovers struct {
	Pods        []*argo.Pod
	TaskResults []*argo.TaskResult
}

// Empty reports that nothing is left over.
func (l Leftovers) Empty() bool { return len(l.Pods)+len(l.TaskResults) == 0 }

// Leftovers picks among a Workflow's objects those that the plan would leave over.
func (p *Plan) Leftovers(all Leftovers) Leftovers { return all.without(p.keptPhases()) }

// keptPhases has the nodes that the plan keeps, by id.
func (p *Plan) keptPhases() map[string]argo.Phase {
	kept := phasesOf(p.in.Graph)
	for node, ending := range p.closed {
		kept[node.ID] = ending.Phase
	}
	for _, node := range p.removed {
		delete(kept, node.ID)
	}
	return kept
}

// In picks those that are left over in a paused Workflow.
func (l Leftovers) In(graph *argo.Graph) Leftovers { return l.without(phasesOf(graph)) }

func phasesOf(graph *argo.Graph) map[string]argo.Phase {
	phases := make(map[string]argo.Phase, len(graph.Nodes))
	for _, node := range graph.Nodes {
		phases[node.ID] = node.Phase
	}
	return phases
}

// without drops the objects of the kept nodes, but for a daemon that still runs for a closed one. Nothing else
// would stop it.
func (l Leftovers) without(kept map[string]argo.Phase) Leftovers {
	return Leftovers{
		Pods: slices.DeleteFunc(slices.Clone(l.Pods), func(pod *argo.Pod) bool {
			phase, exists := kept[pod.NodeID]
			return pod.Agent || pod.NodeID == "" || exists && (pod.Finished() || phase.Open())
		}),
		TaskResults: slices.DeleteFunc(slices.Clone(l.TaskResults), func(result *argo.TaskResult) bool {
			return kept[result.NodeID] != ""
		}),
	}
}

package controllers

import (
	"container/list"
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/kube"
)

// maxGonePods bounds each of the two kinds of remembered pods, to about 5 MiB.
const maxGonePods = 10_000

// gonePods keeps the last state of deleted pods, which often go 5 s after they end. Daemons have a
// list of their own: they must last until their Workflow completes, however many other pods pass.
type gonePods struct {
	mu              sync.Mutex
	daemons, others list.List
	byWorkflow      map[types.UID]map[string]*list.Element
}

func newGonePods() *gonePods {
	return &gonePods{byWorkflow: map[types.UID]map[string]*list.Element{}}
}

func (g *gonePods) remember(pod *argo.Pod, asDaemon bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.remove(g.byWorkflow[pod.WorkflowUID][pod.NodeID])
	kind := &g.others
	if asDaemon {
		kind = &g.daemons
	}
	if kind.Len() == maxGonePods {
		g.remove(kind.Front())
	}
	if g.byWorkflow[pod.WorkflowUID] == nil {
		g.byWorkflow[pod.WorkflowUID] = map[string]*list.Element{}
	}
	g.byWorkflow[pod.WorkflowUID][pod.NodeID] = kind.PushBack(pod)
}

func (g *gonePods) remove(element *list.Element) {
	if element == nil {
		return
	}
	pod := element.Value.(*argo.Pod)
	g.daemons.Remove(element) // A list ignores an element of another.
	g.others.Remove(element)
	delete(g.byWorkflow[pod.WorkflowUID], pod.NodeID)
	if len(g.byWorkflow[pod.WorkflowUID]) == 0 {
		delete(g.byWorkflow, pod.WorkflowUID)
	}
}

func (g *gonePods) forget(workflow types.UID) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, element := range g.byWorkflow[workflow] {
		g.remove(element)
	}
}

func (g *gonePods) of(workflow types.UID) []*argo.Pod {
	g.mu.Lock()
	defer g.mu.Unlock()
	var pods []*argo.Pod
	for _, element := range g.byWorkflow[workflow] {
		pods = append(pods, element.Value.(*argo.Pod))
	}
	return pods
}

// rememberGonePods keeps a pod past a retry, which may keep its node; the rules match the two by time.
func (o *operator) rememberGonePods() error {
	err := onChange(o.informers.pods, func(before, after *cachedPod, _ bool) {
		if before == nil || after != nil && after.uid == before.uid {
			return
		}
		optedIn := o.modeOf(before.key.Namespace) != ""
		o.gonePods.remember(before.Pod, before.MayBeDaemon && optedIn)
		// Checking afterwards leaves no gap for the Workflow's deletion to fall into. A Workflow that
		// the informer has yet to show gets the benefit of the doubt only before the first sync.
		if w := o.informers.workflow(before.workflowKey()); o.informers.workflows.HasSynced() && (w == nil || w.uid != before.WorkflowUID) {
			o.gonePods.forget(before.WorkflowUID)
		}
	})
	if err != nil {
		return err
	}
	return onChange(o.informers.workflows, func(before, after *cachedWorkflow, _ bool) {
		if before != nil && (after == nil || after.uid != before.uid) {
			o.gonePods.forget(before.uid)
		}
	})
}

// watchedCluster is the cluster as a mend.Source that knows the pods which the operator has seen.
type watchedCluster struct {
	*kube.Client
	informers *informers
	gonePods  *gonePods
	// cachedOnly is for sweeps, which only pick the Workflows that deserve a proper look.
	cachedOnly bool
}

// Pods asks the server for every pod that the operator has not seen finish: absence from a cache is no proof.
func (c watchedCluster) Pods(ctx context.Context, workflow *argo.Workflow, nodes []*argo.Node) (existing, gone []*argo.Pod, err error) {
	items, err := c.informers.pods.GetIndexer().ByIndex(byWorkflow, string(workflow.UID))
	if err != nil {
		return nil, nil, err
	}
	// What the watch saw may be stale, so it counts as a memory.
	gone = c.gonePods.of(workflow.UID)
	for _, item := range items {
		gone = append(gone, item.(*cachedPod).Pod)
	}
	finished := map[string]*argo.Pod{}
	for _, pod := range gone {
		if pod.Finished() {
			finished[pod.NodeID] = pod
		}
	}
	unseen := slices.DeleteFunc(slices.Clone(nodes), func(node *argo.Node) bool {
		return finished[node.ID] != nil && finished[node.ID].Ran(node)
	})
	if c.cachedOnly || nodes != nil && len(unseen) == 0 {
		return nil, gone, nil
	}
	existing, _, err = c.Client.Pods(ctx, workflow, unseen)
	return existing, gone, err
}

package controllers

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/kube"
)

// orphanLifetime is how long a deleted pod is kept for a Workflow that the watch may have yet to show.
const orphanLifetime = 10 * time.Second

var errPodWatchBehind = errors.New("the watch has yet to deliver the last state of a deleted pod")

// rememberPods keeps a pod past a retry, which may keep its node; the rules match the two by time.
func (o *operator) rememberPods() error {
	err := onChange(o.informers.pods, func(before, after *cachedPod, _ bool) {
		if before != nil && (after == nil || after.uid != before.uid) {
			o.pods.deleted(before.Pod, before.MayBeDaemon && o.modeOf(before.key.Namespace) != "")
			if !o.hasWorkflow(before) {
				time.AfterFunc(orphanLifetime, func() { o.forgetOrphan(before) })
			}
		}
		if after != nil {
			o.pods.saw(after.Pod)
		}
	})
	return errors.Join(err, onChange(o.informers.workflows, func(before, after *cachedWorkflow, _ bool) {
		if before != nil && (after == nil || after.uid != before.uid) {
			o.pods.forget(before.uid)
		}
	}))
}

func (o *operator) hasWorkflow(pod *cachedPod) bool {
	workflow := o.informers.workflow(pod.workflowKey())
	return workflow != nil && workflow.uid == pod.WorkflowUID
}

func (o *operator) forgetOrphan(pod *cachedPod) {
	if o.informers.workflows.HasSynced() && !o.hasWorkflow(pod) {
		o.pods.forget(pod.WorkflowUID)
	}
}

// watchedCluster is the cluster as a mend.Source that knows the pods which the operator has seen.
type watchedCluster struct {
	*kube.Client
	pods *podMemory
	// seenOnly is for sweeps, which only pick the Workflows that deserve a proper look.
	seenOnly bool
}

// Pods asks the server for every pod that the operator has not seen finish: absence from a cache is no
// proof. What the watch saw may be stale, so it is all returned as gone.
func (c watchedCluster) Pods(ctx context.Context, workflow *argo.Workflow, nodes []*argo.Node) (existing, gone []*argo.Pod, err error) {
	seen := c.pods.of(workflow.UID)
	for _, pod := range seen {
		gone = append(gone, pod.Pod)
	}
	unfinished := slices.DeleteFunc(slices.Clone(nodes), func(node *argo.Node) bool {
		pod, ok := seen[node.ID]
		return ok && pod.Finished() && pod.Ran(node)
	})
	if c.seenOnly || nodes != nil && len(unfinished) == 0 {
		return nil, gone, nil
	}
	if existing, _, err = c.Client.Pods(ctx, workflow, unfinished); err != nil {
		return nil, nil, err
	}
	exists := make(map[string]bool, len(existing))
	for _, pod := range existing {
		exists[pod.NodeID] = true
	}
	for _, node := range unfinished {
		if pod, ok := seen[node.ID]; ok && pod.place == nil && pod.Ran(node) && !exists[node.ID] {
			return nil, nil, errPodWatchBehind
		}
	}
	return existing, gone, nil
}

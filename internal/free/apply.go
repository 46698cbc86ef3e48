package free

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/stall"
)

// Cluster takes the writes to pods and task results. An object that is gone already is no error.
type Cluster interface {
	// StopPod hides a pod from Argo, which would otherwise rewrite its node, and deletes it.
	StopPod(ctx context.Context, namespace string, pod *argo.Pod) error
	ForceDeletePod(ctx context.Context, namespace string, pod *argo.Pod) error
	KillContainers(ctx context.Context, namespace string, pod *argo.Pod, containers []string) error
	// LabelTaskResult removes the label if the value is empty.
	LabelTaskResult(ctx context.Context, key types.NamespacedName, label, value string) error
}

// Patch returns the plan's first write, which records it in the ledger. The patch fails with a conflict if
// the Workflow has changed since it was read.
func (p *Plan) Patch(ctx context.Context) ([]byte, error) {
	ledger := p.hang.Ledger.WithCommand(p.Command())
	if p.Stall.Remedy.Action == stall.Restore {
		return p.hang.RestorePatch(ctx, ledger, p.now)
	}
	return p.edit.encode(ctx, p.hang.Workflow, p.hang.Nodes, ledger)
}

// WriteOthers makes the writes to pods and task results.
func (p *Plan) WriteOthers(ctx context.Context, cluster Cluster) error {
	namespace := p.hang.Workflow.Namespace
	for _, write := range p.pods {
		if err := write.apply(ctx, cluster, namespace); err != nil {
			return fmt.Errorf("the pod %s: %w", write.pod.Name, err)
		}
	}
	for _, write := range p.results {
		key := types.NamespacedName{Namespace: namespace, Name: write.name}
		if err := cluster.LabelTaskResult(ctx, key, write.label, write.value); err != nil {
			return fmt.Errorf("the task result %s: %w", write.name, err)
		}
	}
	return nil
}

func (w podWrite) apply(ctx context.Context, cluster Cluster, namespace string) error {
	switch w.action {
	case forceDeletePod:
		return cluster.ForceDeletePod(ctx, namespace, w.pod)
	case killSidecars:
		return cluster.KillContainers(ctx, namespace, w.pod, w.pod.Leftover.Containers)
	case stopPod:
	}
	return cluster.StopPod(ctx, namespace, w.pod)
}

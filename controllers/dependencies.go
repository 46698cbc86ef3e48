package controllers

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/rules"
	"github.com/wfmend/wfmend/internal/watch"
)

// policyStatusDelay gathers the changes to a namespace's counts into one write of its policy's status.
const policyStatusDelay = 2 * time.Second

// cache is what the reconcilers read from watch.Informers.
type cache interface {
	Workflow(key types.NamespacedName) *watch.Workflow
	Policy(namespace string) *unstructured.Unstructured
	Mode(namespace string) v1alpha1.Mode
	Rearchiving() map[string]int
}

// cluster is what the reconcilers ask of kube.Client.
type cluster interface {
	Get(ctx context.Context, key types.NamespacedName) ([]byte, error)
	GetCached(ctx context.Context, key types.NamespacedName, version string) ([]byte, error)
	GetVersion(ctx context.Context, key types.NamespacedName, version string) ([]byte, error)
	List(ctx context.Context, namespace, selector string, visit func(raw []byte) error) error
	Pods(ctx context.Context, workflow *argo.Workflow, nodes []*argo.Node) (existing, gone []*argo.Pod, err error)
	TaskResults(ctx context.Context, workflow *argo.Workflow) ([]*argo.TaskResult, error)
	Patch(ctx context.Context, workflow *argo.Workflow, patch []byte) (string, error)
	DryRunPatch(ctx context.Context, workflow *argo.Workflow, patch []byte) error
	AnnounceWritten(ctx context.Context, result *mend.Result) error
	AnnounceReport(ctx context.Context, result *mend.Result, finding rules.Finding) error
	SetPolicyStatus(ctx context.Context, namespace string, status v1alpha1.RepairPolicyStatus) error
}

type queue = priorityqueue.PriorityQueue[reconcile.Request]

// queues are those of the controllers. A request in workflows names a Workflow, and any other only a namespace.
type queues struct {
	namespaces, workflows, repairs, largeRepairs, policies queue
}

func (q queues) addRepairs(namespace string, large bool, after time.Duration, backlog bool) {
	repairs := q.repairs
	if large {
		repairs = q.largeRepairs
	}
	repairs.AddWithOpts(priorityqueue.AddOpts{After: after, Priority: priority(backlog)}, requestFor(namespace))
}

func (q queues) addPolicyLater(namespace string) {
	q.policies.AddAfter(requestFor(namespace), policyStatusDelay)
}

func requestFor(namespace string) reconcile.Request {
	return reconcile.Request{NamespacedName: types.NamespacedName{Namespace: namespace}}
}

// priority lets what has just changed go before what a sweep found.
func priority(backlog bool) *int {
	if backlog {
		return new(handler.LowPriority)
	}
	return new(0)
}

package controllers

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/rules"
	"github.com/wfmend/wfmend/internal/source"
	"github.com/wfmend/wfmend/internal/watch"
)

// cache is what the reconcilers read from watch.Informers.
type cache interface {
	Workflow(key types.NamespacedName) *watch.Workflow
	Policy(namespace string) *unstructured.Unstructured
	Mode(namespace string) v1alpha1.Mode
	Rearchiving() map[string]int
	Peers() []argo.Peer
	AnyRunning() bool

	WaitForSync(ctx context.Context) bool
	OnWorkflow(handle watch.Handler[watch.Workflow]) error
	OnPod(handle watch.Handler[watch.Pod]) error
	OnNamespace(handle watch.Handler[watch.Namespace]) error
	OnPolicy(handle watch.Handler[unstructured.Unstructured]) error
}

// cluster is what the reconcilers ask of kube.Client.
type cluster interface {
	source.Cluster
	List(ctx context.Context, namespace, selector string, visit func(raw []byte) error) error
	AnnounceWritten(ctx context.Context, result *mend.Result) error
	AnnounceReport(ctx context.Context, result *mend.Result, finding rules.Finding) error
	SetPolicyStatus(ctx context.Context, namespace string, status v1alpha1.RepairPolicyStatus) error
}

type workQueue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// requestFor is the request of the namespace reconciler and of the policy reconciler.
func requestFor(namespace string) reconcile.Request {
	return reconcile.Request{NamespacedName: types.NamespacedName{Namespace: namespace}}
}

// Package controllers is the operator: it watches Workflows, their pods and their Namespaces, and hands
// each Workflow of an opted-in namespace to package mend.
package controllers

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/kube"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/nodestore"
)

// +kubebuilder:rbac:groups=argoproj.io,resources=workflows,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=argoproj.io,resources=workflowtaskresults,verbs=list
// +kubebuilder:rbac:groups="",resources=pods,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create
// +kubebuilder:rbac:groups=wfmend.io,resources=repairpolicies,verbs=list;watch
// +kubebuilder:rbac:groups=wfmend.io,resources=repairpolicies/status,verbs=patch

const (
	workers           = 10
	concurrentSweeps  = 2
	minErrorBackoff   = 100 * time.Millisecond
	maxErrorBackoff   = 30 * time.Second
	databaseProbeTime = 10 * time.Second
)

// Options configure the operator.
type Options struct {
	// Policy is the most that any namespace may do.
	Policy mend.Policy
	// Namespace, if set, is the only one watched. Mode then stands in for its label.
	Namespace string
	Mode      v1alpha1.Mode
	// InstanceID selects the Workflows of one of Argo's controllers.
	InstanceID string
	// RepairsPerSecond and MaxRearchives are lifted by zero.
	RepairsPerSecond float64
	MaxRearchives    int
	// Offloads is nil without a database.
	Offloads Offloads
}

// Offloads is Argo's table of offloaded nodes, with a way to check on it.
type Offloads interface {
	nodestore.Offloads
	Check(ctx context.Context) error
}

type operator struct {
	Options
	log    logr.Logger
	client *kube.Client

	// These run on every replica, so that a new leader knows the pods that went before it led.
	informers *informers
	pods      *podMemory

	metrics    *metrics
	tracker    *tracker
	throttle   *throttle
	rearchives *rearchives
	lanes      map[lane]chan struct{}
	sweeps     chan struct{}
	queue      priorityqueue.PriorityQueue[reconcile.Request]
	// scopeChanges serialises the handlers of Namespaces and RepairPolicies.
	scopeChanges sync.Mutex
	databaseDown atomic.Bool
}

// Setup adds the operator, its metrics and its probes to a manager.
func Setup(mgr manager.Manager, options Options) error {
	client, err := kube.NewClient(mgr.GetConfig())
	if err != nil {
		return err
	}
	o := &operator{
		Options: options, log: mgr.GetLogger(), client: client, pods: newPodMemory(),
		throttle: newThrottle(options.RepairsPerSecond), rearchives: newRearchives(options.MaxRearchives),
		lanes: newLanes(), sweeps: make(chan struct{}, concurrentSweeps),
	}
	if o.informers, err = newInformers(client, options, o.log); err != nil {
		return err
	}
	o.tracker = newTracker(o.informers.workflow, func(namespace string, rule v1alpha1.Rule) {
		o.metrics.missed.WithLabelValues(namespace, string(rule)).Inc()
	})
	o.metrics = newMetrics(o.tracker, o.rearchives)
	reconciler, err := controller.New("workflow", mgr, controller.Options{
		Reconciler: o, MaxConcurrentReconciles: workers, UsePriorityQueue: new(true),
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](minErrorBackoff, maxErrorBackoff),
	})
	if err != nil {
		return err
	}
	return errors.Join(
		ctrlmetrics.Registry.Register(o.metrics),
		o.rememberPods(),
		mgr.Add(o.informers),
		reconciler.Watch(source.Func(o.lead)),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("watches", o.ready),
	)
}

// ready does not wait for Argo's CRD, so that wfmend can be rolled out before Argo.
func (o *operator) ready(*http.Request) error {
	if !o.informers.synced() && !o.informers.argoAbsent.Load() {
		return errors.New("the watches have not synced")
	}
	return nil
}

// lead starts what only the leader does. It must not block: Argo's CRD may take for ever to come.
func (o *operator) lead(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	var ok bool
	if o.queue, ok = queue.(priorityqueue.PriorityQueue[reconcile.Request]); !ok {
		return fmt.Errorf("the queue is a %T, which has no priorities", queue)
	}
	go o.throttle.run(ctx, func(key types.NamespacedName, backlog bool) { o.enqueue(key, backlog, 0) })
	go o.probeDatabase(ctx)
	go func() {
		if !o.informers.waitForSync(ctx) {
			return
		}
		// Events are handled before any sweep starts, so no change can fall between the two.
		if err := errors.Join(o.watchWorkflows(), o.watchPods(), o.watchScopes(ctx)); err != nil {
			o.log.Error(err, "Could not start handling events")
			return
		}
		o.reportPolicies(ctx)
	}()
	return nil
}

func (o *operator) enqueue(key types.NamespacedName, backlog bool, after time.Duration) {
	priority := 0
	if backlog {
		priority = handler.LowPriority
	}
	o.queue.AddWithOpts(priorityqueue.AddOpts{After: after, Priority: &priority}, reconcile.Request{NamespacedName: key})
}

// probeDatabase shows an outage or a foreign schema before a Workflow needs the database.
func (o *operator) probeDatabase(ctx context.Context) {
	if o.Offloads == nil {
		return
	}
	for ; ctx.Err() == nil; sleep(ctx, databaseProbeTime) {
		err := o.Offloads.Check(ctx)
		if wasDown := o.databaseDown.Swap(err != nil); err != nil && !wasDown && ctx.Err() == nil {
			o.log.Error(err, "Offloaded Workflows must wait for the database")
		}
		o.metrics.setDatabaseUp(err == nil)
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

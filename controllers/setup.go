// Package controllers is the operator. One reconciler reads, judges and writes Workflows, from a queue in which
// namespaces take turns. Beside it, one sweeps the namespaces that opt in, and one keeps the status of RepairPolicies.
package controllers

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/wfmend/wfmend/internal/database"
	"github.com/wfmend/wfmend/internal/fairqueue"
	"github.com/wfmend/wfmend/internal/kube"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/metrics"
	"github.com/wfmend/wfmend/internal/nodestore"
	"github.com/wfmend/wfmend/internal/watch"
	"github.com/wfmend/wfmend/internal/witness"
)

// +kubebuilder:rbac:groups=argoproj.io,resources=workflows,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=argoproj.io,resources=workflowtaskresults,verbs=list
// +kubebuilder:rbac:groups="",resources=pods,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create
// +kubebuilder:rbac:groups=wfmend.io,resources=repairpolicies,verbs=list;watch
// +kubebuilder:rbac:groups=wfmend.io,resources=repairpolicies/status,verbs=patch

// forever is the timeout for the first sync, which waits for Argo's CRD however long that takes.
const forever = 100 * 365 * 24 * time.Hour

// The bounds of every backoff.
const (
	minBackoff = 100 * time.Millisecond
	maxBackoff = 30 * time.Second
)

// Options configure the operator.
type Options struct {
	watch.Options
	// Policy is the most that any namespace may do.
	Policy mend.Policy
	// RepairsPerSecond and MaxRearchives are lifted by zero.
	RepairsPerSecond float64
	MaxRearchives    int
	// Offloads is nil without a database.
	Offloads database.CheckedOffloads
	// OnLargeNodes, if set, lets the process prepare for the memory that a large node map takes.
	OnLargeNodes nodestore.OnLarge
}

// Setup adds the operator, its metrics and its probes to a manager.
func Setup(mgr manager.Manager, options Options) error {
	client, err := kube.NewClient(mgr.GetConfig())
	if err != nil {
		return err
	}
	informers, err := watch.New(client, options.Options, mgr.GetLogger())
	if err != nil {
		return err
	}
	return errors.Join(
		setup(mgr, options, informers, client, ctrlmetrics.Registry),
		mgr.Add(informers),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("watches", informers.Ready),
	)
}

func setup(mgr manager.Manager, options Options, cache cache, cluster cluster, registry prometheus.Registerer) error {
	states := &states{byKey: map[types.NamespacedName]*state{}}
	// The queue is made ahead of its controller, because the sweeps add to it too.
	queue := fairqueue.New("workflow", newBackoff(), states.isLarge)
	awaiting := waitlists{database: queue.NewWaitlist(), peers: queue.NewWaitlist(), controller: queue.NewWaitlist()}
	scopes := newScopes(cache, options.Policy)
	counters := metrics.NewCounters(clock.RealClock{})
	policies := &policyReconciler{cache: cache, cluster: cluster, scopes: scopes, instanceID: options.InstanceID}
	policies.index = metrics.NewIndex(policies.enqueue)
	workflows := &workflowReconciler{
		cache: cache, cluster: cluster, scopes: scopes, states: states, index: policies.index, counters: counters,
		witness:    witness.New(counters.RunsDropped),
		limiter:    newLimiter(options.RepairsPerSecond),
		rearchives: &rearchives{cache: cache, scopes: scopes, limit: options.MaxRearchives, shared: options.Namespace == "", waiting: queue.NewWaitlist()},
		budget:     nodestore.NewBudget(options.OnLargeNodes),
		database:   &database.Probe{Table: options.Offloads, Log: mgr.GetLogger(), OnUp: awaiting.database.RequeueAll},
		awaiting:   awaiting,
		stoppedAt:  sync.OnceValue(time.Now),
	}
	events := &workflowEvents{cache: cache, witness: workflows.witness, states: states, queue: queue, awaiting: awaiting}
	namespaces := &namespaceReconciler{workflows: workflows, queue: queue, instanceID: options.InstanceID}
	return errors.Join(
		cache.OnWorkflow(events.workflowChanged),
		cache.OnPod(events.podChanged),
		newController(mgr, "workflow", controller.Options{
			MaxConcurrentReconciles: fairqueue.Workers,
			NewQueue:                func(string, workqueue.TypedRateLimiter[reconcile.Request]) workQueue { return queue },
		}).WatchesRawSource(afterSync(cache, events.start)).Complete(workflows),
		newController(mgr, "namespace", controller.Options{MaxConcurrentReconciles: 3}).
			WatchesRawSource(afterSync(cache, events.start, namespaces.watch)).Complete(namespaces),
		newController(mgr, "repairpolicy", controller.Options{MaxConcurrentReconciles: 4}).
			WatchesRawSource(afterSync(cache, policies.watch)).Complete(policies),
		mgr.Add(workflows.database),
		registry.Register(counters),
		registry.Register(metrics.Gauges{
			Index: policies.index, Policy: scopes.policy, Rearchives: workflows.rearchives.total, Database: workflows.database.Status,
			Pending: func() int { return queue.Pending(maxUpdateDelay) },
		}),
	)
}

// newController leaves the name out of the log of a request that has only a namespace.
func newController(mgr manager.Manager, name string, options controller.Options) *builder.Builder {
	options.RateLimiter, options.CacheSyncTimeout = newBackoff(), forever
	log := mgr.GetLogger().WithValues("controller", name)
	return builder.ControllerManagedBy(mgr).Named(name).WithOptions(options).
		WithLogConstructor(func(request *reconcile.Request) logr.Logger {
			switch {
			case request == nil:
				return log
			case request.Name == "":
				return log.WithValues("namespace", request.Namespace)
			}
			return log.WithValues("namespace", request.Namespace, "name", request.Name)
		})
}

// afterSync is a source that adds event handlers once all the watches have synced, since a policy that is not
// known yet may forbid writes. Its controller waits for that.
func afterSync(cache cache, watches ...func(workQueue) error) source.Source {
	return source.Func(func(ctx context.Context, queue workQueue) (err error) {
		if cache.WaitForSync(ctx) {
			for _, watch := range watches {
				err = errors.Join(err, watch(queue))
			}
		}
		return err
	})
}

func newBackoff() workqueue.TypedRateLimiter[reconcile.Request] {
	return workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](minBackoff, maxBackoff)
}

func newLimiter(perSecond float64) *rate.Limiter {
	if perSecond == 0 {
		return rate.NewLimiter(rate.Inf, 0)
	}
	return rate.NewLimiter(rate.Limit(perSecond), 1+int(perSecond/10))
}

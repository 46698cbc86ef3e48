// Package controllers is the operator. Four reconcilers share a tracker:
//
//   - namespaces are swept when they opt in, or when their policy changes;
//   - Workflows are judged when they change, and nothing is written;
//   - repairs are written namespace by namespace, so that one tenant cannot stall another;
//   - RepairPolicies get their status.
package controllers

import (
	"context"
	"errors"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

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
	Offloads Offloads
	// OnLargeNodes, if set, lets the process prepare for the memory that a large node map takes.
	OnLargeNodes nodestore.OnLarge
}

// operator has the parts that Setup hands to a manager.
type operator struct {
	// controllers has the options of each, by its name.
	controllers map[string]controller.Options
	handlers    *handlers
	database    *databaseProbe
	counters    *metrics.Counters
	gauges      metrics.Gauges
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
	o := newOperator(options, informers, client, clock.RealClock{})
	for name, options := range o.controllers {
		options.LogConstructor = logFor(mgr.GetLogger().WithValues("controller", name))
		if _, err := controller.New(name, mgr, options); err != nil {
			return err
		}
	}
	return errors.Join(
		informers.OnWorkflow(o.handlers.workflowChanged),
		informers.OnPod(o.handlers.podChanged),
		mgr.Add(informers),
		mgr.Add(o.database),
		mgr.Add(manager.RunnableFunc(func(ctx context.Context) error { return o.handlers.lead(ctx, informers) })),
		ctrlmetrics.Registry.Register(o.counters),
		ctrlmetrics.Registry.Register(o.gauges),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("watches", informers.Ready),
	)
}

func newOperator(options Options, cache cache, cluster cluster, clock clock.PassiveClock) *operator {
	q := queues{
		namespaces: newQueue("namespace"), workflows: newQueue("workflow"), policies: newQueue("repairpolicy"),
		repairs: newQueue("repair"), largeRepairs: newQueue("large-repair"),
	}
	seen, counters := witness.New(), metrics.NewCounters(clock)
	index := metrics.NewIndex(q.addPolicyLater)
	scopes := newScopes(cache, options.Policy)
	tracker := &tracker{cache: cache, scopes: scopes, queues: q, witness: seen, index: index, counters: counters, clock: clock}
	judge := &judge{cluster: cluster, witness: seen, counters: counters, clock: clock}
	database := &databaseProbe{table: options.Offloads}
	rearchives := &rearchives{cache: cache, scopes: scopes, limit: options.MaxRearchives, shared: options.Namespace == ""}
	writer := &writer{
		judge: judge, scopes: scopes, rearchives: rearchives, database: database,
		limiter: newLimiter(options.RepairsPerSecond), budget: nodestore.NewBudget(options.OnLargeNodes),
	}
	namespaces := &namespaceReconciler{scopes: scopes, tracker: tracker, judge: judge, instanceID: options.InstanceID}
	policies := &policyReconciler{cache: cache, cluster: cluster, scopes: scopes, index: index, clock: clock, instanceID: options.InstanceID}
	return &operator{
		controllers: map[string]controller.Options{
			"namespace":    workers(3, q.namespaces, namespaces),
			"workflow":     workers(5, q.workflows, &workflowReconciler{tracker: tracker, judge: judge}),
			"repair":       workers(8, q.repairs, &repairReconciler{tracker: tracker, writer: writer, concurrency: 4}),
			"large-repair": workers(3, q.largeRepairs, &repairReconciler{tracker: tracker, writer: writer, concurrency: 1, large: true}),
			"repairpolicy": workers(4, q.policies, policies),
		},
		handlers: &handlers{cache: cache, witness: seen, tracker: tracker, queues: q},
		database: database,
		counters: counters,
		gauges: metrics.Gauges{
			Index: index, Policy: scopes.policy, Pending: tracker.pending, Rearchives: rearchives.total, Database: database.status,
		},
	}
}

// newQueue is called ahead of the controllers, because the reconcilers add to each other's queues.
func newQueue(name string) queue {
	return priorityqueue.New(name, func(options *priorityqueue.Opts[reconcile.Request]) {
		options.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](minBackoff, maxBackoff)
	})
}

func workers(count int, q queue, reconciler reconcile.Reconciler) controller.Options {
	return controller.Options{
		Reconciler: reconciler, MaxConcurrentReconciles: count,
		NewQueue: func(string, workqueue.TypedRateLimiter[reconcile.Request]) workqueue.TypedRateLimitingInterface[reconcile.Request] {
			return q
		},
	}
}

// logFor leaves the name out of the log of a request that has only a namespace.
func logFor(log logr.Logger) func(*reconcile.Request) logr.Logger {
	return func(request *reconcile.Request) logr.Logger {
		switch {
		case request == nil:
			return log
		case request.Name == "":
			return log.WithValues("namespace", request.Namespace)
		}
		return log.WithValues("namespace", request.Namespace, "name", request.Name)
	}
}

func newLimiter(perSecond float64) *rate.Limiter {
	if perSecond == 0 {
		return rate.NewLimiter(rate.Inf, 0)
	}
	return rate.NewLimiter(rate.Limit(perSecond), 1+int(perSecond/10))
}

// Package fairqueue is a controller's work queue in which namespaces take turns. It is client-go's queue with
// another order, so no request is handed to two workers at once, and the usual metrics apply.
package fairqueue

import (
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// The priorities. They order the requests of one namespace, and mean nothing between namespaces.
const (
	Fresh   = 0
	Backlog = handler.LowPriority
)

// Queue is for a controller with as many workers as Workers says. Its Len counts only what could start now.
type Queue struct {
	workqueue.TypedInterface[reconcile.Request]
	workqueue.TypedRateLimiter[reconcile.Request]
	turns     *turns
	waitlists []*Waitlist

	mu      sync.Mutex
	delayed map[reconcile.Request]*delay
}

var _ priorityqueue.PriorityQueue[reconcile.Request] = (*Queue)(nil)

// delay is a request that will be added later.
type delay struct {
	until    time.Time
	priority int
	timer    *time.Timer
}

// New returns an empty queue. It asks isLarge about each request that becomes ready, under its own lock.
func New(name string, backoff workqueue.TypedRateLimiter[reconcile.Request], isLarge func(reconcile.Request) bool) *Queue {
	turns := newTurns(isLarge)
	return &Queue{
		TypedInterface:   workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[reconcile.Request]{Name: name, Queue: turns}),
		TypedRateLimiter: backoff,
		turns:            turns,
		delayed:          map[reconcile.Request]*delay{},
	}
}

// Add adds a fresh request.
func (q *Queue) Add(request reconcile.Request) { q.addNow(request, Fresh) }

// AddAfter adds a fresh request after a delay.
func (q *Queue) AddAfter(request reconcile.Request, after time.Duration) {
	q.AddWithOpts(priorityqueue.AddOpts{After: after}, request)
}

// AddRateLimited adds a fresh request after its backoff.
func (q *Queue) AddRateLimited(request reconcile.Request) {
	q.AddWithOpts(priorityqueue.AddOpts{RateLimited: true}, request)
}

// AddWithOpts keeps the earliest time and the highest priority of a request that is added more than once.
func (q *Queue) AddWithOpts(options priorityqueue.AddOpts, requests ...reconcile.Request) {
	priority := ptr.Deref(options.Priority, Fresh)
	for _, request := range requests {
		after := options.After
		if options.RateLimited {
			after = q.When(request)
		}
		if after > 0 {
			q.addLater(request, priority, after)
		} else {
			q.addNow(request, priority)
		}
	}
}

func (q *Queue) addNow(request reconcile.Request, priority int) {
	q.turns.prioritize(request, priority)
	q.TypedInterface.Add(request)
}

func (q *Queue) addLater(request reconcile.Request, priority int, after time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	until := time.Now().Add(after)
	known := q.delayed[request]
	if known == nil {
		timer := time.AfterFunc(after, func() { q.endDelay(request) })
		q.delayed[request] = &delay{until, priority, timer}
		return
	}
	known.priority = max(known.priority, priority)
	if until.Before(known.until) {
		known.until = until
		known.timer.Reset(after)
	}
}

func (q *Queue) endDelay(request reconcile.Request) {
	if ended := q.cancelDelay(request); ended != nil {
		q.addNow(request, ended.priority)
	}
}

func (q *Queue) cancelDelay(request reconcile.Request) *delay {
	q.mu.Lock()
	defer q.mu.Unlock()
	known := q.delayed[request]
	if known != nil {
		known.timer.Stop()
		delete(q.delayed, request)
	}
	return known
}

// Get is GetWithPriority without the priority.
func (q *Queue) Get() (request reconcile.Request, shutdown bool) {
	request, _, shutdown = q.GetWithPriority()
	return request, shutdown
}

// GetWithPriority waits for the next request. A delay of that request ends, since its reconcile asks for a new one.
func (q *Queue) GetWithPriority() (request reconcile.Request, priority int, shutdown bool) {
	request, shutdown = q.TypedInterface.Get()
	if shutdown {
		return request, Fresh, true
	}
	q.cancelDelay(request)
	for _, waitlist := range q.waitlists {
		waitlist.remove(request.NamespacedName)
	}
	return request, q.turns.startedWith(request), false
}

// Done frees the request's worker for the next turn.
func (q *Queue) Done(request reconcile.Request) {
	q.turns.finish(request)
	q.TypedInterface.Done(request)
}

// ShutDown ends all delays first, so that every request gets a last reconcile.
func (q *Queue) ShutDown() {
	q.mu.Lock()
	delayed := q.delayed
	q.delayed = map[reconcile.Request]*delay{}
	q.mu.Unlock()
	for request, ended := range delayed {
		ended.timer.Stop()
		q.addNow(request, ended.priority)
	}
	q.TypedInterface.ShutDown()
}

// Pending counts the requests that are with a worker, wait for one, or will do so within this time.
func (q *Queue) Pending(within time.Duration) int {
	pending := q.turns.requests()
	soon := time.Now().Add(within)
	q.mu.Lock()
	defer q.mu.Unlock()
	for request, delay := range q.delayed {
		if !delay.until.After(soon) {
			pending.Insert(request)
		}
	}
	return pending.Len()
}

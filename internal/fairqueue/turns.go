package fairqueue

import (
	"container/list"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	// Workers is how many workers the controller must have.
	Workers = 32
	// maxPerNamespace bounds a namespace's workers, beside the one for its large requests.
	maxPerNamespace = 4
	// maxExtra bounds the workers that namespaces hold beyond their first, so that many are left for first ones.
	maxExtra = 12
	// maxLarge bounds the large requests of all namespaces, which would otherwise time out together.
	maxLarge = 3
)

// lane has the requests of one namespace: either its large ones or all the others.
type lane struct {
	laneKey
	fresh, backlog list.List
	workers        int
	// turn orders the lanes: the earliest goes next.
	turn time.Time
}

type laneKey struct {
	namespace string
	large     bool
}

func (l *lane) next() *list.Element {
	if l.fresh.Len() > 0 {
		return l.fresh.Front()
	}
	return l.backlog.Front()
}

// queued is a request that has been added, and that no worker has taken yet.
type queued struct {
	priority int
	// lane and place are nil until client-go pushes the request, which it puts off while a worker has it.
	lane  *lane
	place *list.Element
}

// started is a request that a worker has.
type started struct {
	priority int
	lane     *lane
	at       time.Time
}

// turns is the order of the queue, as a workqueue.Queue. A request that finishes lets at most one other start,
// which its own worker then takes, so no other worker has to be woken.
type turns struct {
	isLarge func(reconcile.Request) bool

	mu      sync.Mutex
	queued  map[reconcile.Request]*queued
	started map[reconcile.Request]started
	// lanes has those with a request, and last the one that was served last.
	lanes []*lane
	// extra and large count workers.
	extra, large int
}

func newTurns(isLarge func(reconcile.Request) bool) *turns {
	return &turns{isLarge: isLarge, queued: map[reconcile.Request]*queued{}, started: map[reconcile.Request]started{}}
}

// prioritize notes the priority of a request that is about to be added.
func (t *turns) prioritize(request reconcile.Request, priority int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch known := t.queued[request]; {
	case known == nil:
		t.queued[request] = &queued{priority: priority}
	case priority > known.priority:
		known.priority = priority
		if known.lane != nil && priority >= Fresh {
			known.lane.backlog.Remove(known.place) // A list ignores an element of another.
			known.lane.fresh.Remove(known.place)
			known.place = known.lane.fresh.PushBack(request)
		}
	}
}

// Touch implements workqueue.Queue. A request that is added again has been moved by prioritize.
func (t *turns) Touch(reconcile.Request) {}

// Push implements workqueue.Queue.
func (t *turns) Push(request reconcile.Request) {
	key := laneKey{request.Namespace, t.isLarge(request)}
	t.mu.Lock()
	defer t.mu.Unlock()
	entry := t.queued[request]
	if entry == nil { // A worker took the request between prioritize and the add.
		entry = &queued{priority: Fresh}
		t.queued[request] = entry
	}
	entry.lane = t.laneFor(key)
	if entry.priority >= Fresh {
		entry.place = entry.lane.fresh.PushBack(request)
	} else {
		entry.place = entry.lane.backlog.PushBack(request)
	}
}

func (t *turns) laneFor(key laneKey) *lane {
	if i := slices.IndexFunc(t.lanes, func(l *lane) bool { return l.laneKey == key }); i >= 0 {
		return t.lanes[i]
	}
	added := &lane{laneKey: key, turn: time.Now()}
	t.lanes = append(t.lanes, added)
	return added
}

func (t *turns) canStart(l *lane) bool {
	switch {
	case l.next() == nil:
		return false
	case l.large:
		return l.workers == 0 && t.large < maxLarge
	case l.workers == 0:
		return true
	}
	return l.workers < maxPerNamespace && t.extra < maxExtra
}

// Len implements workqueue.Queue. It counts the lanes that may start a request, so that workers wait while none may.
func (t *turns) Len() (count int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, l := range t.lanes {
		if t.canStart(l) {
			count++
		}
	}
	return count
}

// Pop implements workqueue.Queue. It serves the lane with the fewest workers, and among those the earliest turn.
func (t *turns) Pop() reconcile.Request {
	t.mu.Lock()
	defer t.mu.Unlock()
	var first *lane
	for _, l := range t.lanes {
		if t.canStart(l) && (first == nil || l.goesBefore(first)) {
			first = l
		}
	}
	place := first.next()
	request := place.Value.(reconcile.Request)
	first.fresh.Remove(place)
	first.backlog.Remove(place)
	t.started[request] = started{t.queued[request].priority, first, time.Now()}
	delete(t.queued, request)

	if first.large {
		t.large++
	} else if first.workers > 0 {
		t.extra++
	}
	first.workers++
	t.removeLane(first)
	t.lanes = append(t.lanes, first)
	return request
}

func (l *lane) goesBefore(other *lane) bool {
	if l.workers != other.workers {
		return l.workers < other.workers
	}
	return l.turn.Before(other.turn)
}

func (t *turns) removeLane(l *lane) {
	t.lanes = slices.DeleteFunc(t.lanes, func(other *lane) bool { return other == l })
}

func (t *turns) startedWith(request reconcile.Request) (priority int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.started[request].priority
}

// finish puts the lane's next turn off for as long as it held the worker. Lanes that compete for workers then
// share their time, and one whose requests hang does not get a slow turn for each quick turn of another.
func (t *turns) finish(request reconcile.Request) {
	t.mu.Lock()
	defer t.mu.Unlock()
	done := t.started[request]
	delete(t.started, request)
	l := done.lane
	l.turn = time.Now().Add(time.Since(done.at))

	l.workers--
	if l.large {
		t.large--
	} else if l.workers > 0 {
		t.extra--
	}
	if l.workers == 0 && l.next() == nil {
		t.removeLane(l)
	}
}

// requests returns those that are queued or started.
func (t *turns) requests() sets.Set[reconcile.Request] {
	t.mu.Lock()
	defer t.mu.Unlock()
	return sets.KeySet(t.queued).Union(sets.KeySet(t.started))
}

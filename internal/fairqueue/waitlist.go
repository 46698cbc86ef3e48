package fairqueue

import (
	"container/list"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Waitlist has requests that wait for an event rather than for a time. Like a delay, a wait ends when the
// request is next handed to a worker.
type Waitlist struct {
	queue *Queue

	mu sync.Mutex
	// byNamespace has the keys, oldest first.
	byNamespace map[string]*list.List
	places      map[types.NamespacedName]*list.Element
}

// NewWaitlist must be called before the workers start.
func (q *Queue) NewWaitlist() *Waitlist {
	w := &Waitlist{queue: q, byNamespace: map[string]*list.List{}, places: map[types.NamespacedName]*list.Element{}}
	q.waitlists = append(q.waitlists, w)
	return w
}

// Add lets an object wait.
func (w *Waitlist) Add(key types.NamespacedName) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.removeLocked(key)
	if w.byNamespace[key.Namespace] == nil {
		w.byNamespace[key.Namespace] = list.New()
	}
	w.places[key] = w.byNamespace[key.Namespace].PushBack(key)
}

// Namespaces lists those in which an object waits.
func (w *Waitlist) Namespaces() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Keys(w.byNamespace))
}

// RequeueNewest queues the object of a namespace that began to wait last, since that is the freshest work.
func (w *Waitlist) RequeueNewest(namespace string) {
	if key, found := w.takeNewest(namespace); found {
		w.queue.Add(reconcile.Request{NamespacedName: key})
	}
}

// RequeueAll queues every object that waits.
func (w *Waitlist) RequeueAll() { w.Requeue(0, w.Namespaces()...) }

// Requeue queues all the objects that wait in these namespaces, after a delay.
func (w *Waitlist) Requeue(after time.Duration, namespaces ...string) {
	var keys []types.NamespacedName
	for _, namespace := range namespaces {
		for key, found := w.takeNewest(namespace); found; key, found = w.takeNewest(namespace) {
			keys = append(keys, key)
		}
	}
	for _, key := range keys {
		w.queue.AddAfter(reconcile.Request{NamespacedName: key}, after)
	}
}

func (w *Waitlist) takeNewest(namespace string) (key types.NamespacedName, found bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	waiting := w.byNamespace[namespace]
	if waiting == nil {
		return key, false
	}
	key = waiting.Back().Value.(types.NamespacedName)
	w.removeLocked(key)
	return key, true
}

func (w *Waitlist) remove(key types.NamespacedName) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.removeLocked(key)
}

func (w *Waitlist) removeLocked(key types.NamespacedName) {
	place := w.places[key]
	if place == nil {
		return
	}
	delete(w.places, key)
	waiting := w.byNamespace[key.Namespace]
	waiting.Remove(place)
	if waiting.Len() == 0 {
		delete(w.byNamespace, key.Namespace)
	}
}

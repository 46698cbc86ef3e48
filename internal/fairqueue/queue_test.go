package fairqueue

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func request(key string) reconcile.Request {
	namespace, name, _ := strings.Cut(key, "/")
	return reconcile.Request{NamespacedName: types.NamespacedName{Namespace: namespace, Name: name}}
}

// rig is a queue in which the requests whose names start with "large" are large.
type rig struct {
	*Queue
	t *testing.T

	mu      sync.Mutex
	handled []string
}

func run(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](time.Second, time.Minute)
		r := &rig{t: t, Queue: New("", backoff, func(r reconcile.Request) bool { return strings.HasPrefix(r.Name, "large") })}
		test(r)
		r.ShutDown()
		time.Sleep(1000 * time.Hour) // The workers empty the queue.
	})
}

func (r *rig) add(priority int, keys ...string) {
	for _, key := range keys {
		r.AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, request(key))
	}
}

func (r *rig) addMany(prefix string, count int) {
	for i := range count {
		r.add(Fresh, fmt.Sprint(prefix, i))
	}
}

// work starts workers. A request takes them 10 ms, but 25 s in a namespace whose name starts with "hanging".
func (r *rig) work(workers int) {
	for range workers {
		go func() {
			for next, shutdown := r.Get(); !shutdown; next, shutdown = r.Get() {
				r.mu.Lock()
				r.handled = append(r.handled, next.String())
				r.mu.Unlock()
				if strings.HasPrefix(next.Namespace, "hanging") {
					time.Sleep(25 * time.Second)
				} else {
					time.Sleep(10 * time.Millisecond)
				}
				r.Done(next)
			}
		}()
	}
}

// after lets time pass, and returns the requests with this prefix that have started so far.
func (r *rig) after(d time.Duration, prefix string) []string {
	time.Sleep(d)
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.handled), func(key string) bool { return !strings.HasPrefix(key, prefix) })
}

func (r *rig) equal(what string, got, want any) {
	r.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		r.t.Errorf("%s: %s", what, diff)
	}
}

func TestNamespacesTakeTurnsAndFreshWorkGoesFirstOnlyWithinOne(t *testing.T) {
	run(t, func(r *rig) {
		r.add(Backlog, "a/old", "a/changed")
		r.add(Fresh, "a/1", "a/2", "a/changed")
		r.add(Backlog, "a/1", "b/1", "b/2")
		r.work(1)
		r.equal("the order", r.after(time.Second, ""), []string{"a/1", "b/1", "a/2", "b/2", "a/changed", "a/old"})
	})
}

func TestNamespacesThatHangLeaveWorkersForOthers(t *testing.T) {
	for hanging, wantWorkers := range map[int]int{1: maxPerNamespace, 9: 9 + maxExtra, 19: Workers - 1} {
		run(t, func(r *rig) {
			r.work(Workers)
			for i := range hanging {
				r.addMany(fmt.Sprint("hanging", i, "/"), 10)
			}
			r.equal("workers that hang", len(r.after(time.Second, "")), wantWorkers)
			r.addMany("other/", 50)
			r.equal("requests of another namespace", len(r.after(time.Second, "other")), 50)
		})
	}
}

func TestWhenAllWorkersHangANewNamespaceGetsAsMuchOfTheirTime(t *testing.T) {
	for name, hanging := range map[string]int{"small": Workers + 1, "large": maxLarge + 1} {
		run(t, func(r *rig) {
			r.work(Workers)
			for i := range hanging {
				r.addMany(fmt.Sprint("hanging", i, "/", name), 10)
			}
			r.after(time.Second, "")
			r.addMany("other/"+name, 500)
			r.equal(name+" requests of another namespace", len(r.after(time.Minute, "other")), 500)
		})
	}
}

func TestLargeRequestsGoOneToANamespaceAndDelayNoOthers(t *testing.T) {
	run(t, func(r *rig) {
		r.addMany("hanging/large", 5)
		r.work(Workers)
		r.equal("in one namespace", len(r.after(time.Second, "")), 1)
		for i := range 5 {
			r.addMany(fmt.Sprint("hanging", i, "/large"), 5)
		}
		r.equal("in six", len(r.after(time.Second, "")), maxLarge)
		r.add(Backlog, "hanging/small")
		r.equal("a small one", len(r.after(0, "hanging/small")), 1)
	})
}

func TestARequestThatIsAddedWhileAWorkerHasItIsHandledOnceMore(t *testing.T) {
	run(t, func(r *rig) {
		r.work(Workers)
		r.add(Fresh, "hanging/a")
		r.after(time.Second, "")
		r.add(Fresh, "hanging/a", "hanging/a")
		r.equal("meanwhile", len(r.after(time.Second, "")), 1)
		r.equal("in the end", len(r.after(time.Hour, "")), 2)
		r.equal("what is left", len(r.turns.lanes)+r.turns.extra+r.Pending(time.Hour), 0)
	})
}

func TestTheEarliestDelayCountsAndAReconcileEndsIt(t *testing.T) {
	run(t, func(r *rig) {
		r.work(1)
		for _, after := range []time.Duration{time.Hour, time.Minute, 2 * time.Minute} {
			r.AddAfter(request("a/delayed"), after)
			r.AddAfter(request("a/overtaken"), after)
		}
		r.equal("pending", []int{r.Pending(time.Second), r.Pending(time.Minute)}, []int{0, 2})
		r.Add(request("a/overtaken"))
		r.equal("before the delay ends", r.after(time.Minute-time.Second, ""), []string{"a/overtaken"})
		r.equal("when it ends", r.after(time.Second, ""), []string{"a/overtaken", "a/delayed"})
		r.equal("in the end", len(r.after(24*time.Hour, "")), 2)
	})
}

func TestABackoffGrowsAndKeepsItsPriority(t *testing.T) {
	run(t, func(r *rig) {
		for _, want := range []time.Duration{time.Second, 2 * time.Second, 4 * time.Second} {
			began := time.Now()
			r.AddWithOpts(priorityqueue.AddOpts{RateLimited: true, Priority: new(Backlog)}, request("a/failing"))
			failed, priority, _ := r.GetWithPriority()
			r.Done(failed)
			r.equal("the wait and the priority", []any{time.Since(began), priority}, []any{want, Backlog})
		}
	})
}

func TestAShutdownHandsOutWhatWasDelayed(t *testing.T) {
	run(t, func(r *rig) {
		r.work(Workers)
		r.AddAfter(request("a/delayed"), time.Hour)
		r.ShutDown()
		r.equal("handled", r.after(0, ""), []string{"a/delayed"})
	})
}

func TestAWaitEndsWithItsEventOrWithAnyReconcile(t *testing.T) {
	run(t, func(r *rig) {
		waitlist := r.NewWaitlist()
		r.work(1)
		for _, key := range []string{"a/old", "a/changed", "a/new", "b/changed"} {
			waitlist.Add(request(key).NamespacedName)
		}
		r.add(Fresh, "a/changed", "b/changed")
		r.after(time.Hour, "")
		r.equal("namespaces that wait", waitlist.Namespaces(), []string{"a"})
		waitlist.RequeueNewest("a")
		r.equal("after the first event", r.after(time.Hour, "a"), []string{"a/changed", "a/new"})
		waitlist.Requeue(time.Minute, "a", "b")
		r.equal("after the second", r.after(time.Hour, "a"), []string{"a/changed", "a/new", "a/old"})
	})
}

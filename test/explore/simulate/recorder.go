package simulate

import (
	"encoding/json"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/wfmend/wfmend/test/explore/history"
	"github.com/wfmend/wfmend/test/explore/scenario"
)

// recorder keeps the events of one Workflow, and decides what its pods do.
type recorder struct {
	// fails overrides the scenario, in a twin.
	fails map[history.Path]bool

	mu       sync.Mutex
	events   []history.Event
	workflow *history.Workflow
	// versions has each resourceVersion of the Workflow so far.
	versions map[string]bool
	// moved is when a node or a pod last changed.
	moved time.Time
	// run counts the retries, and tries the pods of each step since the last one.
	run   int
	tries map[history.Path]int
	// vanished has the nodes that have lost a pod since then.
	vanished map[history.Path]bool
	pods     map[types.UID]*pod
}

func newRecorder(name string, run int, fails map[history.Path]bool) *recorder {
	return &recorder{
		workflow: &history.Workflow{Name: name}, run: run, fails: fails, moved: time.Now(),
		versions: map[string]bool{}, tries: map[history.Path]int{}, vanished: map[history.Path]bool{},
		pods: map[types.UID]*pod{},
	}
}

func (r *recorder) record(event history.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.append(event)
}

func (r *recorder) append(event history.Event) {
	event.At = time.Now()
	r.events = append(r.events, event)
}

func (r *recorder) history() []history.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.events)
}

func (r *recorder) current() *history.Workflow {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.workflow
}

func (r *recorder) hasSeen(resourceVersion string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.versions[resourceVersion]
}

// countRun adds to the number of retries.
func (r *recorder) countRun(delta int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.run += delta
	clear(r.tries)
	clear(r.vanished)
}

// touch starts the quiet time anew.
func (r *recorder) touch() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.moved = time.Now()
}

// quiet is for how long nothing has changed. It is 0 while a pod has more to do.
func (r *recorder) quiet() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, pod := range r.pods {
		if !pod.waiting.Load() {
			return 0
		}
	}
	return time.Since(r.moved)
}

// awaitsSidecar reports a pod whose sidecar has outlived its work.
func (r *recorder) awaitsSidecar() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, pod := range r.pods {
		if pod.onlySidecarRuns.Load() {
			return true
		}
	}
	return false
}

func (r *recorder) workflowWritten(object []byte, next *history.Workflow) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !sameProgress(r.workflow, next) {
		r.moved = time.Now()
	}
	r.workflow, r.versions[next.ResourceVersion] = next, true
	r.append(history.Event{Type: history.WorkflowWritten, Object: object, Workflow: next})
}

func sameProgress(a, b *history.Workflow) bool {
	for path, node := range a.Nodes {
		if other := b.Nodes[path]; other == nil || other.Phase != node.Phase {
			return false
		}
	}
	return len(a.Nodes) == len(b.Nodes) && a.Completed == b.Completed && a.StartedAt == b.StartedAt
}

// podWritten returns the pod to bring to life, if it is new.
func (r *recorder) podWritten(cluster *Cluster, change watch.EventType, object *corev1.Pod) (*pod, error) {
	object.APIVersion, object.Kind, object.ManagedFields = "v1", "Pod", nil
	encoded, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.moved = time.Now()
	event := history.Event{Type: history.PodWritten, Object: encoded}
	if change == watch.Deleted {
		event.Type = history.PodDeleted
	}
	r.append(event)

	known := r.pods[object.UID]
	if known == nil {
		return r.addPod(cluster, object)
	}
	// A kubelet stops a container whose image has changed, which is how `wfmend free` ends a sidecar.
	if !slices.EqualFunc(object.Spec.Containers, known.object.Spec.Containers, sameImage) {
		known.terminate()
	}
	// Without a grace period, the API server removes the pod by itself.
	if grace := object.DeletionGracePeriodSeconds; change == watch.Deleted || grace != nil {
		known.gone.Store(change == watch.Deleted || *grace == 0)
		known.remove()
	}
	return nil, nil
}

func sameImage(a, b corev1.Container) bool { return a.Image == b.Image }

func (r *recorder) addPod(cluster *Cluster, object *corev1.Pod) (*pod, error) {
	var script scenario.Pod
	if err := json.Unmarshal([]byte(object.Annotations[scenario.PodAnnotation]), &script); err != nil {
		return nil, err
	}
	path := history.Path(object.Annotations[history.ArgoPrefix+"node-name"][len(workflowOf(object)):])
	fails, dictated := r.fails[path]
	if !dictated {
		fails = script.Fails(r.run, r.tries[path.Step()], path.Item())
	}
	r.tries[path.Step()]++
	// Argo may replace a pod that has vanished, and would do so for ever.
	if fails && script.Failure == scenario.Vanishes {
		fails, r.vanished[path] = !r.vanished[path], true
	}

	created := newPod(cluster, object, script, fails)
	var once sync.Once
	created.report = func(fate history.Fate) {
		once.Do(func() { r.record(history.Event{Type: history.PodEnded, Pod: string(object.UID), Fate: fate}) })
	}
	r.pods[object.UID] = created
	r.append(history.Event{Type: history.PodCreated, Pod: string(object.UID), Path: path, Daemon: script.Daemon})
	return created, nil
}

func workflowOf(pod *corev1.Pod) string { return pod.Labels[history.ArgoPrefix+"workflow"] }

package controllers

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/config"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/internal/watch"
	"github.com/wfmend/wfmend/test/recordings"
)

const (
	stoppedDaemon  = "v4.1.2/daemon-sigterm"
	crashedSidecar = "v4.1.2/daemon-sidecar-crash"
	stalling       = "v4.1.2/nested-output-error-hang"
)

// logged has the log of the running test, since controller-runtime has one logger for the process.
var logged struct {
	sync.Mutex
	lines []string
}

func TestMain(m *testing.M) {
	logf.SetLogger(funcr.NewJSON(func(line string) {
		logged.Lock()
		defer logged.Unlock()
		logged.lines = append(logged.lines, line)
	}, funcr.Options{}))
	os.Exit(m.Run())
}

func logLines(containing string) []string {
	logged.Lock()
	defer logged.Unlock()
	return slices.DeleteFunc(slices.Clone(logged.lines), func(line string) bool { return !strings.Contains(line, containing) })
}

// simulation runs the real reconcilers, queues and limits on a fakeCluster. Its clock is that of package
// synctest, which jumps ahead whenever every goroutine waits.
type simulation struct {
	*fakeCluster
	t       *testing.T
	options Options
	// replica is the operator that was started last.
	*replica
}

type replica struct {
	registry *prometheus.Registry
	stop     func()
}

func simulate(t *testing.T, test func(*simulation)) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)))
		logged.Lock()
		logged.lines = nil
		logged.Unlock()
		s := &simulation{fakeCluster: newFakeCluster(), t: t}
		s.options = Options{Policy: mend.DefaultPolicy(), RepairsPerSecond: 20, MaxRearchives: 100, Offloads: s.fakeCluster}
		s.options.Policy.MaxAge = 24 * time.Hour
		// Most tests need only something to repair, and put a stopped daemon without its pod.
		s.options.Policy.Rules.AcceptLikely = true
		test(s)
	})
}

// start runs a leader, which has seen only what exists now.
func (s *simulation) start() *replica {
	// The manager makes no request of its own, since it has no Lease and nothing uses its cache.
	mgr := mt.Must(manager.New(&rest.Config{Host: "simulated.invalid"}, manager.Options{
		Metrics: metricsserver.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: new(true)},
	}))
	r, cache := &replica{registry: prometheus.NewRegistry()}, &handlers{fakeCluster: s.fakeCluster}
	mt.Must(0, setup(mgr, s.options, cache, s.fakeCluster, r.registry))
	s.edit(func() { s.handlers = append(s.handlers, cache) })
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { mt.Must(0, mgr.Start(ctx)) })
	r.stop = sync.OnceFunc(func() {
		s.edit(func() { s.handlers = slices.DeleteFunc(s.handlers, func(h *handlers) bool { return h == cache }) })
		cancel()
		running.Wait()
	})
	s.t.Cleanup(r.stop)
	synctest.Wait()
	s.replica = r
	return r
}

// reconciles counts those of all operators and tests so far.
func reconciles() int { return sumOf(ctrlmetrics.Registry, "controller_runtime_reconcile_total") }

// wait lets time pass, and the operators do all that they can in it.
func (s *simulation) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func labelled(namespace string, mode v1alpha1.Mode) *watch.Namespace {
	if mode == "" {
		return nil
	}
	return &watch.Namespace{Identity: watch.Identity{Key: key{Name: namespace}}, Mode: mode}
}

func (s *simulation) setMode(namespace string, mode v1alpha1.Mode) {
	before := labelled(namespace, s.Mode(namespace))
	s.edit(func() { s.modes[namespace] = mode })
	if mode == "" {
		s.edit(func() { delete(s.modes, namespace) })
	}
	s.notify(func(h *handlers) { h.namespaceChanged(before, labelled(namespace, mode)) })
}

func (s *simulation) optIn(namespaces ...string) {
	for _, namespace := range namespaces {
		s.setMode(namespace, v1alpha1.ModeRepair)
	}
}

// setPolicy gives the namespace "team" a RepairPolicy.
func (s *simulation) setPolicy(spec string) {
	const namespace = "team"
	before, after := s.Policy(namespace), &unstructured.Unstructured{Object: mt.Object{"spec": mt.Decode([]byte(spec))}}
	after.SetNamespace(namespace)
	after.SetGeneration(revisionOf(before).generation + 1)
	s.edit(func() { s.policies[namespace] = after })
	s.notify(func(h *handlers) { h.policyChanged(before, after) })
}

// put stores a copy of a Workflow under this key. Like Argo, it keeps the ledger.
func (s *simulation) put(key key, workflow *unstructured.Unstructured) {
	workflow = workflow.DeepCopy()
	workflow.SetNamespace(key.Namespace)
	workflow.SetName(key.Name)
	workflow.SetUID(uidOf(key))
	mt.Must(s.update(key, func(stored []byte) ([]byte, error) {
		if metadata, _ := argo.DecodeMetadata(stored); metadata.Annotations[v1alpha1.LedgerAnnotation] != "" {
			mt.At(workflow.Object, "metadata", "annotations")[v1alpha1.LedgerAnnotation] = metadata.Annotations[v1alpha1.LedgerAnnotation]
		}
		return mt.JSON(workflow.Object), nil
	}))
}

func (s *simulation) putMany(namespace string, count int, workflow *unstructured.Unstructured) (keys []key) {
	for i := range count {
		keys = append(keys, key{Namespace: namespace, Name: fmt.Sprint("w", i)})
		s.put(keys[i], workflow)
	}
	return keys
}

func (s *simulation) remove(key key) {
	mt.Must(s.update(key, func([]byte) ([]byte, error) { return nil, nil }))
}

func uidOf(key key) types.UID { return types.UID(key.String()) }

// replay plays a recording's events at once, as those of the Workflow with this key.
func (s *simulation) replay(owner key, events []recordings.Event) {
	for _, event := range events {
		switch {
		case event.Object == nil:
		case event.Object.GetKind() == argo.Kind:
			s.put(owner, event.Object)
		default:
			pod := &watch.Pod{Pod: mt.Must(argo.DecodePod(mt.JSON(event.Object.Object)))}
			pod.Key, pod.UID = key{Namespace: owner.Namespace, Name: event.Object.GetName()}, event.Object.GetUID()
			pod.Workflow, pod.WorkflowUID = owner.Name, uidOf(owner)
			s.setPod(pod.Key, pod)
			if event.Type == "DELETED" {
				s.setPod(pod.Key, nil)
			}
		}
	}
}

func (s *simulation) setPod(key key, pod *watch.Pod) {
	before := locked(s.fakeCluster, func() *watch.Pod { return s.pods[key] })
	s.edit(func() {
		delete(s.pods, key)
		if pod != nil {
			s.version++
			pod.Version, s.pods[key] = fmt.Sprint(s.version), pod
		}
	})
	s.notify(func(h *handlers) { h.pod(before, pod, false) })
}

func (s *simulation) deletePods() {
	for key := range locked(s.fakeCluster, func() map[key]*watch.Pod { return maps.Clone(s.pods) }) {
		s.setPod(key, nil)
	}
}

func (s *simulation) ledger(key key) v1alpha1.Ledger {
	return mt.Must(v1alpha1.ParseLedger(mt.Must(argo.DecodeMetadata(s.stored(key))).Annotations[v1alpha1.LedgerAnnotation]))
}

// repaired counts the Workflows with a repair in their ledger.
func (s *simulation) repaired(keys ...key) (count int) {
	for _, key := range keys {
		count += min(len(s.ledger(key).Repairs), 1)
	}
	return count
}

// metric sums the series that have all these label values. The metric must exist.
func (r *replica) metric(name string, values ...string) int {
	return sumOf(r.registry, name, values...)
}

func sumOf(registry prometheus.Gatherer, name string, values ...string) (sum int) {
	for _, family := range mt.Must(registry.Gather()) {
		if family.GetName() != name {
			continue
		}
		for _, series := range family.GetMetric() {
			missing := slices.Clone(values)
			for _, label := range series.GetLabel() {
				missing = slices.DeleteFunc(missing, func(value string) bool { return value == label.GetValue() })
			}
			if len(missing) == 0 {
				sum += int(series.GetCounter().GetValue() + series.GetGauge().GetValue())
			}
		}
		return sum
	}
	panic("no metric " + name)
}

func (s *simulation) equal(what string, got, want any) {
	s.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (s *simulation) atMost(what string, got, limit int) {
	s.t.Helper()
	if got > limit {
		s.t.Errorf("%s: got %d, want at most %d", what, got, limit)
	}
}

func (s *simulation) noErrorsLogged() {
	s.t.Helper()
	s.equal("errors in the log", logLines(`"error":`), []string{})
}

// faulty is a Workflow that has just completed with a daemon to repair.
func faulty() *unstructured.Unstructured {
	return recordings.LoadAged(stoppedDaemon, time.Second).Workflow()
}

func withArchiving(workflow *unstructured.Unstructured, value string) *unstructured.Unstructured {
	mt.At(workflow.Object, "metadata", "labels")[argo.ArchivingLabel] = value
	return workflow
}

func compressed(workflow *unstructured.Unstructured) *unstructured.Unstructured {
	var blob bytes.Buffer
	status, writer := mt.At(workflow.Object, "status"), gzip.NewWriter(&blob)
	mt.Must(writer.Write(mt.JSON(status["nodes"])))
	mt.Must(0, writer.Close())
	status["nodes"], status["compressedNodes"] = nil, base64.StdEncoding.EncodeToString(blob.Bytes())
	return workflow
}

// putOffloaded stores a faulty Workflow without its nodes, and returns what inserts their row.
func (s *simulation) putOffloaded(key key) (insertRow func()) {
	workflow := faulty()
	status := mt.At(workflow.Object, "status")
	nodes := string(mt.JSON(status["nodes"]))
	status["nodes"], status["offloadNodeStatusVersion"] = nil, "fnv:1"
	s.put(key, workflow)
	return func() { s.edit(func() { s.rows[string(uidOf(key))+"/fnv:1"] = nodes }) }
}

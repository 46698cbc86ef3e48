package operator_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/test/harness"
	"github.com/wfmend/wfmend/test/recordings"
)

// completingLast moves the Workflow's last event behind those of its pods. A pod that ends after its
// Workflow has been repaired rightly causes a second patch, and whether it does would depend on timing.
func completingLast(history []recordings.Event) []recordings.Event {
	for i, event := range slices.Backward(history) {
		if event.Object != nil && event.Object.GetKind() == argo.Kind {
			return slices.Concat(history[:i], history[i+1:], history[i:i+1])
		}
	}
	return history
}

func TestReplayedRunsEndRightWithATrailThatMatchesThePatches(t *testing.T) {
	r := newRig(t, v1alpha1.ModeRepair).start()
	var statusPatches atomic.Int64 // The others only record evidence, and their number depends on timing.
	r.proxy.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if isWorkflowPatch(request) && strings.Contains(request.URL.Path, "/"+r.Name+"/") {
			body, _ := io.ReadAll(request.Body)
			request.Body = io.NopCloser(bytes.NewReader(body))
			if bytes.Contains(body, []byte(`"status":{`)) {
				statusPatches.Add(1)
			}
		}
		next.ServeHTTP(w, request)
	})
	nodes, patches := 0, 0
	for _, name := range []string{
		stoppedDaemon, strandedGroup, "v4.1.2/daemon-crash-dag", "v3.7.1/daemon-containerset",
		"v3.5.5/retry-steps", "v4.1.2/retry-loop-last-item", "v4.1.2/retry-plain",
	} {
		recording := recordings.LoadAged(name, time.Minute)
		stored := r.Replay(completingLast(recording.History))
		r.settle()
		changed := 0
		for node, want := range recording.Expected {
			got := r.phase(stored.GetName(), node).(string)
			if !slices.Contains(want.WithPods, got) {
				t.Errorf("%s: %s is %s, want %v", name, node, got, want.WithPods)
			}
			if got != harness.Node(stored, node)["phase"] {
				changed++
			}
		}
		equal(t, name+": ledger entries", len(harness.Ledger(t, r.Get(stored.GetName())).Repairs), changed)
		nodes, patches = nodes+changed, patches+min(changed, 1)
	}
	equal(t, "patches", int(statusPatches.Load()), patches)
	equal(t, "Events", len(r.Events()), patches)
	equal(t, "counted repairs", r.repairs(), float64(nodes))
	equal(t, "logged repairs", float64(strings.Count(r.Log(), "Repaired a node")), r.Metric("wfmend_repairs_total"))
	equal(t, "open findings", r.Metric("wfmend_findings", r.Label()), 0)
	equal(t, "errors", r.Metric("wfmend_repair_errors_total"), 0)
	equal(t, "Workflows", r.Metric("wfmend_workflows", r.Label(), `mode="repair"`), 7)
	if err := r.Stop(); err != nil {
		t.Errorf("the shutdown was not clean: %v", err)
	}
}

func TestNothingIsWrittenThatNeedsOrAllowsNoRepair(t *testing.T) {
	r := newRig(t, v1alpha1.ModeRepair)
	untouched := []*unstructured.Unstructured{
		r.Put(fresh(healthy, "healthy")),
		r.Put(labelled(fresh(stoppedDaemon, "skipped"), v1alpha1.SkipLabel, "true")),
		r.Put(labelled(fresh(stoppedDaemon, "incomplete"), argo.CompletedLabel, "false")),
		r.Put(labelled(fresh(stoppedDaemon, "other-instance"), argo.InstanceLabel, "other")),
		r.Put(named(recordings.LoadAged(stoppedDaemon, 25*time.Hour).Workflow(), "old")),
	}
	r.start()
	for _, mode := range []v1alpha1.Mode{v1alpha1.ModeObserve, "", "Repair"} {
		other := cluster.Namespace(t, mode)
		other.Put(fresh(stoppedDaemon, "faulty"))
		if mode == v1alpha1.ModeObserve {
			r.AwaitMetric(1, "wfmend_findings", other.Label(), `mode="observe"`, `verdict="repair"`)
		}
		r.settle()
		equal(t, "patches in mode "+string(mode), r.proxy.Count("PATCH", "/"+other.Name+"/"), 0)
		equal(t, "Events in mode "+string(mode), len(other.Events()), 0)
		equal(t, "read in mode "+string(mode), r.proxy.Count("GET", "/"+other.Name+"/workflows") > 0, mode == v1alpha1.ModeObserve)
	}
	r.awaitFindings(1, `reason="too-old"`)
	r.assertUnwritten(untouched...)
	equal(t, "warned of the bad label", strings.Contains(r.Log(), "neither repair nor observe"), true)
}

func TestOnlyTheAllowedFieldsChange(t *testing.T) {
	r := newRig(t, v1alpha1.ModeRepair).start()
	workflow := fresh(stoppedDaemon, "future")
	workflow.Object["status"].(map[string]any)["newField"] = map[string]any{"big": int64(1<<53 + 1)}
	harness.Node(workflow, ".db")["newField"] = []any{"<kept>", nil}
	before := r.Put(workflow)
	r.awaitPhase("future", ".db", argo.Succeeded)
	after := r.Get("future")
	node := harness.Node(before, ".db")
	node["phase"], node["message"] = "Succeeded", "wfmend: was Failed; Argo probably stopped this daemon (exit code 143)"
	for _, part := range []string{"spec", "status"} {
		if diff := cmp.Diff(before.Object[part], after.Object[part]); diff != "" {
			t.Errorf("%s: %s", part, diff)
		}
	}
}

func TestCompressedNodesAreRepairedInPlace(t *testing.T) {
	r := newRig(t, v1alpha1.ModeRepair)
	for _, algorithm := range []string{"gzip", "zstd", "brotli"} {
		r.Put(named(recordings.Load("v4.1.2/daemon-nested-"+algorithm).Workflow(), algorithm))
	}
	r.start("--max-age=0")
	harness.Eventually(t, "three ledgers", func() bool {
		return !slices.ContainsFunc(r.list(), func(w unstructured.Unstructured) bool { return len(harness.Ledger(t, &w).Repairs) != 1 })
	})
	_ = r.Stop()
	r.start("--max-age=0").AwaitMetric(3, "wfmend_workflows", r.Label())
	equal(t, "findings when read again", r.Metric("wfmend_findings", r.Label()), 0)
}

func TestUnreadableWorkflowsAreReportedOnceAndDelayNoOther(t *testing.T) {
	r := newRig(t, v1alpha1.ModeRepair).start()
	var broken []*unstructured.Unstructured
	for name, damage := range map[string]func(status, daemon map[string]any){
		"blob":      func(status, _ map[string]any) { status["nodes"], status["compressedNodes"] = nil, "H4sIAAAA" },
		"offloaded": func(status, _ map[string]any) { status["nodes"], status["offloadNodeStatusVersion"] = nil, "fnv:1" },
		"cycle":     func(_, daemon map[string]any) { daemon["children"] = []any{daemon["boundaryID"]} },
		"nodes":     func(status, _ map[string]any) { status["nodes"] = []any{} },
		"start":     func(status, _ map[string]any) { status["startedAt"] = []any{} },
		"time":      func(_, daemon map[string]any) { daemon["finishedAt"] = "yesterday" },
	} {
		workflow := fresh(stoppedDaemon, name)
		damage(workflow.Object["status"].(map[string]any), harness.Node(workflow, ".db"))
		broken = append(broken, r.Put(workflow))
	}
	r.AwaitMetric(6, "wfmend_unreadable_workflows", r.Label())
	r.assertUnwritten(broken...)
	r.Patch("cycle", `{"metadata":{"labels":{"touched":"yes"}}}`)
	r.settle()
	equal(t, "errors", r.Metric("wfmend_repair_errors_total", r.Label(), `reason="unreadable"`), 6)
	equal(t, "log lines", strings.Count(r.Log(), "Leaving an unreadable Workflow"), 6)
	equal(t, "taken for healthy", r.Metric("wfmend_workflows", r.Label()), 0)
}

func TestANodeThatKeepsComingBackIsHeld(t *testing.T) {
	r := newRig(t, v1alpha1.ModeRepair).start()
	original := r.Put(fresh(stoppedDaemon, "contested"))
	for range 3 {
		r.awaitPhase("contested", ".db", argo.Succeeded)
		reverted := r.Get("contested")
		reverted.Object["status"] = original.Object["status"]
		r.Put(reverted)
	}
	r.awaitFindings(1, `reason="reverted"`)
	equal(t, "repairs", r.repairs(), 3)
	equal(t, "Events", len(r.Events()), 3)
}

// The daemon died two seconds before Argo would have stopped it. Only its pod shows that.
func TestAPodsObjectionOutlivesThePodTheModeAndTheOperator(t *testing.T) {
	r := newRig(t, v1alpha1.ModeObserve).start()
	recording := recordings.LoadAged(lastMoment, time.Minute)
	name := recording.Workflow().GetName()
	running := r.Put(labelled(recording.Workflow().DeepCopy(), argo.CompletedLabel, "false"))
	for _, pod := range recording.Pods() {
		r.PutPod(pod, running)
	}
	r.DeletePods()
	r.settle()
	completed := r.Put(recording.Workflow())
	r.awaitFindings(1, `reason="died-first"`, `mode="observe"`)
	r.assertUnwritten(completed)

	r.SetMode(v1alpha1.ModeRepair)
	harness.Eventually(t, "the hold in the ledger", func() bool { return len(harness.Ledger(t, r.Get(name)).Holds) == 1 })
	r.settle()
	equal(t, "repairs", r.repairs(), 0)
	r.Kill()
	r.start().awaitFindings(1, `reason="died-first"`)
	r.settle()
	equal(t, "phase", r.phase(name, ".db"), any("Failed"))
	equal(t, "patches", r.patches(), 1)
	equal(t, "Events", len(r.Events()), 0)
}

func TestAnObjectionSurvivesAGapInTheLabelAndIsRecordedHoweverOld(t *testing.T) {
	r := newRig(t, v1alpha1.ModeObserve)
	recording := recordings.LoadAged(lastMoment, 25*time.Hour)
	workflow := r.Put(recording.Workflow())
	for _, pod := range recording.Pods() {
		r.PutPod(labelled(pod, argo.CompletedLabel, "true"), workflow)
	}
	r.start().awaitFindings(1, `reason="died-first"`)
	r.DeletePods()
	r.SetMode("")
	r.awaitFindings(0)
	r.SetMode(v1alpha1.ModeRepair)
	harness.Eventually(t, "the hold in the ledger", func() bool { return len(harness.Ledger(t, r.Get(workflow.GetName())).Holds) == 1 })
}

func TestACompressedWorkflowIsReadOnceInEachSweepThatCoversIt(t *testing.T) {
	r := newRig(t, v1alpha1.ModeObserve)
	workflow := recordings.Load("v4.1.2/daemon-nested-gzip").Workflow()
	for i := range 12 {
		r.Put(labelled(named(workflow, fmt.Sprint("compressed-", i)), "team", "a"))
	}
	r.start().AwaitMetric(12, "wfmend_workflows", r.Label())
	r.SetPolicy(`{rules: {daemonTeardown: "Off"}}`)
	harness.Eventually(t, "a second read of each", func() bool { return r.proxy.Count("GET", "/workflows/compressed") >= 24 })
	r.SetPolicy(`{selector: {matchLabels: {team: b}}}`)
	r.AwaitMetric(0, "wfmend_workflows", r.Label())
	equal(t, "reads in three sweeps", r.proxy.Count("GET", "/workflows/compressed"), 24)
}

func TestAPodThatTheWatchDoesNotCoverIsReadLive(t *testing.T) {
	r := newRig(t, v1alpha1.ModeRepair)
	recording := recordings.LoadAged(lastMoment, time.Minute)
	workflow := r.Put(recording.Workflow())
	for _, pod := range recording.Pods() {
		r.PutPod(labelled(pod, argo.CompletedLabel, "true"), workflow)
	}
	r.start().awaitFindings(1, `reason="died-first"`)
	r.settle()
	equal(t, "phase", r.phase(workflow.GetName(), ".db"), any("Failed"))
}

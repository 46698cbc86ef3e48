package operator_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/test/harness"
	"github.com/wfmend/wfmend/test/recordings"
)

func TestSIGKILLAtRandomMomentsOfABacklog(t *testing.T) {
	r := newRig(t, v1alpha1.ModeRepair)
	r.addBacklog("", 60)
	for range 4 {
		goal := r.patches() + 1 + rand.IntN(8)
		r.start("--max-repairs-per-second=30")
		harness.Eventually(t, "some patches", func() bool { return r.patches() >= goal || r.unrepaired() == 0 })
		r.Kill()
	}
	r.start().awaitDrained()
}

func TestAStandbyTakesOverWithThePodsThatItSawGo(t *testing.T) {
	r := newRig(t, v1alpha1.ModeRepair).start("--max-repairs-per-second=2")
	leader := r.Operator
	leader.AwaitMetric(1, "leader_election_master_status")
	r.startReplica()
	recording := recordings.LoadAged(lastMoment, time.Minute)
	running := r.Put(labelled(named(recording.Workflow(), recording.Workflow().GetName()), argo.CompletedLabel, "false"))
	for _, pod := range recording.Pods() {
		r.PutPod(pod, running)
	}
	r.DeletePods()
	r.addBacklog("", 20)
	harness.Eventually(t, "the leader to start", func() bool { return r.patches() > 0 })
	equal(t, "the standby's series", len(r.Series("wfmend_workflows")), 0)
	leader.Kill()
	r.Put(recording.Workflow())
	r.awaitFindings(1, `reason="died-first"`)
	r.remove(running.GetName())
	r.awaitDrained()
	harness.Must(t, r.Stop())
}

func TestARestartOfTheAPIServer(t *testing.T) {
	r := newRig(t, v1alpha1.ModeRepair)
	r.addBacklog("", 20)
	r.start("--max-repairs-per-second=5", "--leader-elect=false") // This one outlives any outage.
	harness.Eventually(t, "a patch", func() bool { return r.patches() > 0 })
	r.restartAPIServer(func() {})
	r.addBacklog("later-", 3)
	r.awaitDrained()
	r.AwaitMetric(23, "wfmend_repairs_total", r.Label())
}

func TestAnOutageThatEndsTheLeader(t *testing.T) {
	r := newRig(t, v1alpha1.ModeRepair)
	r.addBacklog("", 20)
	r.start("--max-repairs-per-second=5")
	harness.Eventually(t, "a patch", func() bool { return r.patches() > 0 })
	r.restartAPIServer(func() { harness.Eventually(t, "the leader to give up", r.Exited) })
	r.addBacklog("later-", 3)
	r.start().awaitDrained()
}

func (r *rig) restartAPIServer(meanwhile func()) {
	cluster.RestartAPIServer(r.t, meanwhile)
	harness.Eventually(r.t, "the API server to serve Workflows", func() bool {
		_, err := r.Workflows.List(context.Background(), metav1.ListOptions{})
		return err == nil
	})
}

func TestChangesWhileTheWatchesHadExpiredAreNotLost(t *testing.T) {
	for _, streaming := range []string{"true", "false"} {
		t.Run("streaming lists "+streaming, func(t *testing.T) {
			t.Setenv("KUBE_FEATURE_WatchListClient", streaming)
			r := newRig(t, v1alpha1.ModeRepair)
			r.Put(fresh("v4.1.2/daemon-client-fails", "held"))
			r.start().awaitFindings(1)
			var down, refused atomic.Bool
			down.Store(true)
			r.proxy.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
				if down.Load() && strings.HasSuffix(request.URL.Path, "v1alpha1/workflows") {
					refused.Store(true)
					refuse(w, http.StatusGone, metav1.StatusReasonExpired)
				} else {
					next.ServeHTTP(w, request)
				}
			})
			r.proxy.Server.CloseClientConnections()
			harness.Eventually(t, "a refused watch", refused.Load)
			r.addBacklog("", 5)
			r.remove("held")
			down.Store(false)
			r.awaitDrained()
			r.awaitFindings(0)
		})
	}
}

func refuse(w http.ResponseWriter, code int, reason metav1.StatusReason) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_, _ = fmt.Fprintf(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","code":%d,"reason":%q}`, code, reason)
}

func TestRefusalsAndLostRepliesStillCountEachRepairOnce(t *testing.T) {
	r := newRig(t, v1alpha1.ModeRepair)
	r.addBacklog("", 24)
	var requests, lost atomic.Int64
	r.proxy.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if !strings.Contains(request.URL.Path, r.Name+"/workflows") {
			next.ServeHTTP(w, request)
			return
		}
		switch turn := requests.Add(1); {
		case turn%7 == 1:
			refuse(w, http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests)
		case turn%7 == 2:
			refuse(w, http.StatusInternalServerError, metav1.StatusReasonInternalError)
		case isWorkflowPatch(request) && lost.Add(1)%3 == 1:
			next.ServeHTTP(httptest.NewRecorder(), request)
			panic(http.ErrAbortHandler)
		default:
			next.ServeHTTP(w, request)
		}
	})
	r.start().awaitDrained()
	r.AwaitMetric(24, "wfmend_repairs_total", r.Label())
	harness.Eventually(t, "one Event for each", func() bool { return len(r.Events()) == 24 })
	equal(t, "errors were counted", r.Metric("wfmend_repair_errors_total", r.Label(), `reason="write"`) > 0, true)
}

func TestOptingOutInMidSweepStopsTheWritesAndDropsTheGauges(t *testing.T) {
	r := newRig(t, "").start("--max-repairs-per-second=3")
	r.addBacklog("", 30)
	r.SetMode(v1alpha1.ModeRepair)
	harness.Eventually(t, "a patch", func() bool { return r.patches() > 0 })
	r.SetMode("")
	harness.Eventually(t, "the gauges to go", func() bool {
		return len(r.Series("wfmend_workflows", r.Label()))+len(r.Series("wfmend_findings", r.Label())) == 0
	})
	r.AwaitIdle()
	patches := r.patches()
	r.settle()
	equal(t, "patches", r.patches(), patches)
	equal(t, "some are left", r.unrepaired() > 0, true)
	r.Kill()
	r.SetMode(v1alpha1.ModeRepair)
	r.start().awaitDrained()
}

func TestRightsRevokedAndRestored(t *testing.T) {
	r := newRig(t, v1alpha1.ModeRepair).start()
	r.settle()
	roles := cluster.Clientset.RbacV1().ClusterRoles()
	_, err := roles.Patch(context.Background(), "wfmend", types.MergePatchType, []byte(`{"rules":[]}`), metav1.PatchOptions{})
	harness.Must(t, err)
	restore := func() {
		_, err := cluster.Kubectl("", "apply", "-f", harness.Root()+"/config/install.yaml")
		harness.Must(t, err)
	}
	t.Cleanup(restore)
	r.addBacklog("", 6)
	harness.Eventually(t, "errors", func() bool { return r.Metric("wfmend_repair_errors_total", r.Label()) > 0 })
	restore()
	r.awaitDrained()
	equal(t, "repairs", r.repairs(), 6)
}

func TestAWorkflowAtEtcdsLimitIsHeldAndNotTriedAgain(t *testing.T) {
	r := newRig(t, v1alpha1.ModeRepair)
	workflow := fresh(stoppedDaemon, "")
	workflow.SetNamespace(r.Name)
	workflow.SetResourceVersion("")
	// Halving finds the largest padding that etcd still takes; each Workflow that fits replaces the last.
	name := ""
	for fits, step := 3<<19-1<<14, 1<<13; step >= 16; step /= 2 {
		workflow.SetName(fmt.Sprintf("w%05d", step))
		workflow.Object["spec"].(map[string]any)["padding"] = strings.Repeat("x", fits+step)
		if _, err := r.Workflows.Create(context.Background(), workflow, metav1.CreateOptions{}); err == nil {
			if name != "" {
				r.remove(name)
			}
			name, fits = workflow.GetName(), fits+step
		}
	}
	r.start().awaitFindings(1, `reason="too-large"`)
	r.settle()
	equal(t, "patches", r.patches(), 1)
	equal(t, "errors", r.Metric("wfmend_repair_errors_total", r.Label(), `reason="too-large"`), 1)
}

func TestABlobThatInflatesToAGigabyteCostsNoMemory(t *testing.T) {
	var member bytes.Buffer
	writer := gzip.NewWriter(&member)
	_, _ = writer.Write(make([]byte, 8<<20))
	harness.Must(t, writer.Close())
	r := newRig(t, v1alpha1.ModeRepair).start()
	bomb := fresh(stoppedDaemon, "bomb")
	status := bomb.Object["status"].(map[string]any)
	status["nodes"], status["compressedNodes"] = nil, base64.StdEncoding.EncodeToString(bytes.Repeat(member.Bytes(), 128))
	r.Put(bomb)
	r.AwaitMetric(1, "wfmend_unreadable_workflows", r.Label())
	equal(t, "named the limit", strings.Contains(r.Log(), "inflates past the limit"), true)
	if heap := r.Metric("go_memstats_heap_sys_bytes"); heap == 0 || heap > 64<<20 {
		t.Errorf("the heap grew to %v bytes", heap)
	}
}

func TestAFreshCompletionGoesBeforeTheBacklog(t *testing.T) {
	r := newRig(t, v1alpha1.ModeRepair)
	r.addBacklog("", 60)
	r.start("--max-repairs-per-second=1").AwaitMetric(80, "wfmend_workflows", r.Label())
	r.Put(fresh(stoppedDaemon, "fresh"))
	r.awaitPhase("fresh", ".db", argo.Succeeded)
	equal(t, "most of the backlog still waits", r.unrepaired() > 30, true)
	equal(t, "what waits is not read", r.proxy.Count("GET", "/workflows/faulty") < 30, true)
}

func TestTheOperatorWaitsForArgosCRD(t *testing.T) {
	bare, err := harness.Start(harness.Options{NoWorkflowCRD: true})
	harness.Must(t, err)
	t.Cleanup(func() { harness.Must(t, bare.Stop()) })
	operator := bare.StartOperator(t, harness.OperatorOptions{Args: []string{"--accept-likely"}})
	equal(t, "said so", strings.Count(operator.Log(), "CRD is not installed"), 1)
	harness.Must(t, bare.InstallWorkflowCRD())
	bare.Namespace(t, v1alpha1.ModeRepair).Put(fresh(stoppedDaemon, "w"))
	operator.AwaitMetric(1, "wfmend_repairs_total")
}

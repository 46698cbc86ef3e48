package operator_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/test/harness"
)

// The tests of package controllers have these faults too, on a fake clock, and check the times.

const refuseUpdates = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: [argoproj.io], apiVersions: ["*"], operations: [UPDATE], resources: [workflows]}]
  validations: [{expression: "false", reason: Forbidden}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
`

func TestAnotherAdmissionRuleThatRefusesOneNamespace(t *testing.T) {
	r := newRig(t, v1alpha1.ModeRepair)
	r.addBacklog("", 20)
	rule := fmt.Sprintf(refuseUpdates, r.Name)
	cluster.Apply(t, rule)
	harness.Eventually(t, "the rule to apply", func() bool {
		dryRun := metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}
		_, err := r.Workflows.Patch(context.Background(), "faulty-0", types.MergePatchType, []byte(`{"spec":{"a":1}}`), dryRun)
		return err != nil
	})
	r.start()
	harness.Eventually(t, "refusals", func() bool { return r.Metric("wfmend_repair_errors_total", `reason="forbidden"`) >= 20 })
	other := newRig(t, v1alpha1.ModeRepair)
	other.addBacklog("", 25)
	r.AwaitMetric(25, "wfmend_repairs_total", other.Label())

	_, err := cluster.Kubectl(rule, "delete", "-f", "-")
	harness.Must(t, err)
	r.awaitDrained()
	equal(t, "repairs", r.repairs(), 20)
}

func TestPatchesThatHangInOneNamespaceTakeFourRequestsAndDelayNoOther(t *testing.T) {
	r := newRig(t, v1alpha1.ModeRepair)
	r.addBacklog("", 40)
	var hanging atomic.Int64
	resume := make(chan struct{})
	r.proxy.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if isWorkflowPatch(request) && strings.Contains(request.URL.Path, "/"+r.Name+"/") {
			hanging.Add(1)
			select {
			case <-resume:
			case <-request.Context().Done():
			}
			hanging.Add(-1)
		}
		next.ServeHTTP(w, request)
	})
	r.start()
	harness.Eventually(t, "patches that hang", func() bool { return hanging.Load() == 4 })
	other := newRig(t, v1alpha1.ModeRepair)
	other.addBacklog("", 5)
	r.AwaitMetric(5, "wfmend_repairs_total", other.Label())
	harness.Eventually(t, "no more than four to hang", func() bool { return hanging.Load() == 4 })
	equal(t, "repairs where patches hang", r.repairs(), 0)
	close(resume)
	r.awaitDrained()
}

func TestAFrozenLeaderThatWakesReportsNoRepairTwice(t *testing.T) {
	const backlog = 80
	r := newRig(t, v1alpha1.ModeRepair)
	r.addBacklog("", backlog)
	frozen := r.start("--max-repairs-per-second=5").Operator
	harness.Eventually(t, "a patch", func() bool { return r.patches() > 0 })
	harness.Must(t, frozen.Process.Signal(syscall.SIGSTOP))
	r.startReplica("--max-repairs-per-second=5").AwaitMetric(1, "leader_election_master_status")
	harness.Must(t, frozen.Process.Signal(syscall.SIGCONT))
	harness.Eventually(t, "the old leader to notice", frozen.Exited)
	r.awaitDrained()
	// A leader that loses its Lease ends at once, and may take the line of a patch in flight with it.
	for i := range backlog {
		line := fmt.Sprintf(`"msg":"Repaired a node","controller":"workflow","namespace":%q,"name":"faulty-%d"`, r.Name, i)
		if count := strings.Count(frozen.Log()+r.Log(), line); count > 1 {
			t.Errorf("faulty-%d was reported %d times", i, count)
		}
	}
	equal(t, "the new leader's lines", strings.Count(r.Log(), `"msg":"Repaired a node","controller":"workflow","namespace":"`+r.Name+`"`), int(r.repairs()))
	equal(t, "it repaired some", r.repairs() > 0, true)
}

func TestALeaderHandsOverAlthoughOneOfItsPatchesHangs(t *testing.T) {
	r := newRig(t, v1alpha1.ModeRepair)
	r.Put(fresh(stoppedDaemon, "hanging"))
	r.proxy.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if isWorkflowPatch(request) && strings.HasSuffix(request.URL.Path, "/hanging") {
			<-request.Context().Done()
			return
		}
		next.ServeHTTP(w, request)
	})
	leader := r.start("--zap-log-level=debug").Operator
	harness.Eventually(t, "the patch", func() bool { return r.patches() > 0 })
	r.startReplica()
	other := newRig(t, v1alpha1.ModeRepair)
	began := time.Now()
	harness.Must(t, leader.Process.Signal(syscall.SIGTERM))
	other.Put(fresh(stoppedDaemon, "next"))
	other.awaitPhase("next", ".db", argo.Succeeded)
	t.Logf("the next repair came %s after the signal", time.Since(began))
	harness.Eventually(t, "the old leader to exit", leader.Exited)
	equal(t, "it gave the patch up before its timeout", strings.Contains(leader.Log(), `/hanging?fieldManager=wfmend\": context canceled`), true)
}

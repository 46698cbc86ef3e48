// Package operator_test runs the real binary on a real API server, under the bundle's RBAC and admission policy.
package operator_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/test/harness"
	"github.com/wfmend/wfmend/test/recordings"
)

var cluster *harness.Cluster

func TestMain(m *testing.M) { os.Exit(harness.Main(m, &cluster, harness.Options{})) }

const (
	stoppedDaemon = "v4.1.2/daemon-sigterm"
	strandedGroup = "v4.1.2/retry-dag"
	healthy       = "v4.1.2/retry-plain"
	lastMoment    = "v4.1.2/daemon-crash-last-moment"
	hanging       = "v4.1.2/retry-hangs-exhausted"
	stalling      = "v4.1.2/nested-output-error-hang"
)

// rig is an operator behind a proxy, and a namespace for it.
type rig struct {
	*harness.Namespace
	*harness.Operator
	t     *testing.T
	proxy *harness.Proxy
}

func newRig(t *testing.T, mode v1alpha1.Mode) *rig {
	r := &rig{Namespace: cluster.Namespace(t, mode), t: t, proxy: cluster.Proxy(t)}
	// What is left Pending would count against the next operator's cap on re-archives.
	t.Cleanup(func() {
		harness.Must(t, r.Workflows.DeleteCollection(context.Background(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	})
	return r
}

// start runs a leader, as the bundle does. It spares it the wait for the Lease of one that was killed.
func (r *rig) start(args ...string) *rig {
	leases := cluster.Clientset.CoordinationV1().Leases("wfmend-system")
	harness.Must(r.t, leases.DeleteCollection(context.Background(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	return r.startReplica(args...)
}

// startReplica runs an operator that competes for the Lease.
func (r *rig) startReplica(args ...string) *rig {
	// Most tests need only something to repair, and put a stopped daemon without its pod.
	args = append([]string{"--leader-elect", "--accept-likely"}, args...)
	r.Operator = cluster.StartOperator(r.t, harness.OperatorOptions{Kubeconfig: r.proxy.Kubeconfig, Args: args})
	return r
}

// fresh is a recorded Workflow that has just completed, under a name of the test's choice.
func fresh(recording, name string) *unstructured.Unstructured {
	return named(recordings.LoadAged(recording, time.Second).Workflow(), name)
}

func named(workflow *unstructured.Unstructured, name string) *unstructured.Unstructured {
	workflow = workflow.DeepCopy()
	workflow.SetName(name)
	return workflow
}

func labelled(workflow *unstructured.Unstructured, key, value string) *unstructured.Unstructured {
	labels := workflow.GetLabels()
	labels[key] = value
	workflow.SetLabels(labels)
	return workflow
}

func (r *rig) phase(name, node string) any { return harness.Node(r.Get(name), node)["phase"] }

func (r *rig) awaitPhase(name, node string, want argo.Phase) {
	r.t.Helper()
	harness.Eventually(r.t, fmt.Sprintf("%s%s to be %s", name, node, want), func() bool { return r.phase(name, node) == string(want) })
}

func (r *rig) awaitFindings(want float64, labels ...string) {
	r.t.Helper()
	r.AwaitMetric(want, "wfmend_findings", append(labels, r.Label())...)
}

func (r *rig) repairs() float64 { return r.Metric("wfmend_repairs_total", r.Label()) }

func (r *rig) patches() int { return r.proxy.Count("PATCH", "/"+r.Name+"/workflows/") }

// settle returns once the operator has dealt with all that happened so far: it has repaired a Workflow
// that came later, in another namespace, and has no work under way, queued or delayed.
func (r *rig) settle() {
	r.t.Helper()
	other := cluster.Namespace(r.t, v1alpha1.ModeRepair)
	other.Put(fresh(strandedGroup, "barrier"))
	r.AwaitMetric(1, "wfmend_repairs_total", other.Label())
	r.AwaitIdle()
}

func (r *rig) assertUnwritten(workflows ...*unstructured.Unstructured) {
	r.t.Helper()
	for _, workflow := range workflows {
		if r.Get(workflow.GetName()).GetResourceVersion() != workflow.GetResourceVersion() {
			r.t.Errorf("%s was written", workflow.GetName())
		}
	}
}

func (r *rig) list() []unstructured.Unstructured {
	list, err := r.Workflows.List(context.Background(), metav1.ListOptions{})
	harness.Must(r.t, err)
	return list.Items
}

func (r *rig) remove(name string) {
	harness.Must(r.t, r.Workflows.Delete(context.Background(), name, metav1.DeleteOptions{}))
}

// errorsLogged returns the operator's log lines at the level error.
func (r *rig) errorsLogged() (lines []string) {
	for line := range strings.Lines(r.Log()) {
		if strings.Contains(line, `"level":"error"`) {
			lines = append(lines, line)
		}
	}
	return lines
}

// archivedCopy saves a Workflow as it is now, without its pods, and returns the file.
func (r *rig) archivedCopy(name string) string {
	raw, err := r.Get(name).MarshalJSON()
	harness.Must(r.t, err)
	file := filepath.Join(r.t.TempDir(), "workflow.json")
	harness.Must(r.t, os.WriteFile(file, raw, 0o600))
	return file
}

func isWorkflowPatch(r *http.Request) bool {
	return r.Method == http.MethodPatch && !harness.IsDryRun(r) && strings.Contains(r.URL.Path, "/workflows/")
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

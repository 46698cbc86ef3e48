//go:build database

package database_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/database"
	"github.com/wfmend/wfmend/internal/nodestore"
	"github.com/wfmend/wfmend/test/harness"
)

const pointerField = "offloadNodeStatusVersion"

func status(workflow *unstructured.Unstructured) map[string]any {
	fields, _ := workflow.Object["status"].(map[string]any)
	return fields
}

// offload creates a faulty Workflow whose nodes are in the database.
func (r *rig) offload(n *harness.Namespace, name string) *unstructured.Unstructured {
	workflow := faulty(name)
	nodes := encode(r.t, status(workflow)["nodes"])
	delete(status(workflow), "nodes")
	return r.putOffloaded(n, workflow, nodes)
}

func (r *rig) putOffloaded(n *harness.Namespace, workflow *unstructured.Unstructured, nodes string) *unstructured.Unstructured {
	status(workflow)[pointerField] = nodestore.Version([]byte(nodes))
	workflow = n.Put(workflow)
	r.exec("INSERT INTO argo_workflows (clustername, uid, version, namespace, nodes) VALUES ('default', ?, ?, ?, ?)",
		string(workflow.GetUID()), status(workflow)[pointerField], n.Name, nodes)
	return workflow
}

// hydrate reads a Workflow as Argo does. It fails if the pointer names no row.
func (r *rig) hydrate(n *harness.Namespace, name string) *unstructured.Unstructured {
	workflow := n.Get(name)
	equal(r.t, "the inline nodes", status(workflow)["nodes"] == nil, true)
	var nodes map[string]any
	harness.Must(r.t, json.Unmarshal([]byte(r.value(
		"SELECT nodes FROM argo_workflows WHERE clustername = 'default' AND namespace = ? AND uid = ? AND version = ?",
		n.Name, string(workflow.GetUID()), status(workflow)[pointerField])), &nodes))
	status(workflow)["nodes"] = nodes
	return workflow
}

func (r *rig) startOperator(n *harness.Namespace, url, kubeconfig string) *harness.Operator {
	operator := cluster.StartOperator(r.t, harness.OperatorOptions{
		Kubeconfig: kubeconfig, Args: []string{"--namespace", n.Name, "--mode=repair"}, Env: []string{database.URLVariable + "=" + url},
	})
	r.t.Cleanup(func() { equal(r.t, "the password is in the log", strings.Contains(operator.Log(), secret), false) })
	return operator
}

func TestOffloadedNodesAreRepairedRowFirstThenUndoneAndRedone(t *testing.T) {
	onEach(t, func(t *testing.T, r *rig) {
		n, url, proxy := cluster.Namespace(t, v1alpha1.ModeRepair), r.url(operatorUser), cluster.Proxy(t)
		before := r.offload(n, "big")
		r.expect(url, 0, "1 to repair", "scan", "-n", n.Name)
		r.expect(url, 0, "Findings:   1", "explain", "-n", n.Name, "big")
		r.expect("", 1, "see --database-url-file", "scan", "-n", n.Name)
		r.expect(url, 1, `in the cluster "other"`, "scan", "-n", n.Name, "--database-cluster-name=other")

		var refuse atomic.Bool
		refuse.Store(true)
		proxy.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
			if request.Method == http.MethodPatch && strings.Contains(request.URL.Path, "/workflows/") {
				body, _ := io.ReadAll(request.Body)
				request.Body = io.NopCloser(bytes.NewReader(body))
				var patch struct{ Status nodestore.Fields }
				equal(t, "decoding the patch", json.Unmarshal(body, &patch), nil)
				equal(t, "rows that the patch points at", r.value("SELECT count(*) FROM argo_workflows WHERE version = ?", patch.Status.OffloadVersion), "1")
				if refuse.Load() {
					w.WriteHeader(http.StatusForbidden)
					return
				}
			}
			next.ServeHTTP(w, request)
		})
		operator := r.startOperator(n, url, proxy.Kubeconfig)
		harness.Eventually(t, "refused patches", func() bool { return operator.Metric("wfmend_repair_errors_total", `reason="forbidden"`) > 3 })
		equal(t, "rows after four refusals", r.value("SELECT count(*) FROM argo_workflows WHERE uid = ?", string(before.GetUID())), "2")
		equal(t, "the version after a refusal", n.Get("big").GetResourceVersion(), before.GetResourceVersion())
		equal(t, "the daemon after a refusal", daemonPhase(r.hydrate(n, "big")), "Failed")
		refuse.Store(false)
		operator.AwaitMetric(1, "wfmend_repairs_total")
		equal(t, "the repaired daemon", daemonPhase(r.hydrate(n, "big")), "Succeeded")

		r.expect(url, 0, "Undid the repair of 1 node", "undo", "-n", n.Name, "big")
		operator.AwaitMetric(1, "wfmend_findings", `reason="undone"`)
		equal(t, "the undone nodes", encode(t, status(r.hydrate(n, "big"))["nodes"]), encode(t, status(recorded)["nodes"]))
		r.expect(url, 0, "Repaired 1 node", "repair", "--redo", "-n", n.Name, "big")
		equal(t, "the redone daemon", daemonPhase(r.hydrate(n, "big")), "Succeeded")
	}, oldSchema, newSchema)
}

func TestARowThatAppearsLateIsRead(t *testing.T) {
	onEach(t, func(t *testing.T, r *rig) {
		n := cluster.Namespace(t, v1alpha1.ModeRepair)
		r.offload(n, "big")
		r.exec("UPDATE argo_workflows SET clustername = 'elsewhere'")
		operator := r.startOperator(n, r.url(operatorUser), "")
		operator.AwaitMetric(1, "wfmend_unreadable_workflows")
		r.exec("UPDATE argo_workflows SET clustername = 'default'")
		operator.AwaitMetric(1, "wfmend_repairs_total")
		operator.AwaitMetric(0, "wfmend_unreadable_workflows")
	}, newSchema)
}

// relay passes connections on to the server while it is healthy, and hands them to fail otherwise.
func (r *rig) relay(healthy *atomic.Bool, fail func(net.Conn)) (address string) {
	listener, err := new(net.ListenConfig).Listen(r.t.Context(), "tcp", "127.0.0.1:0")
	harness.Must(r.t, err)
	r.t.Cleanup(func() { _ = listener.Close() })
	serve := func(client net.Conn) {
		defer client.Close() //nolint:errcheck // Either end may have gone.
		if !healthy.Load() {
			fail(client)
		} else if server, err := new(net.Dialer).DialContext(r.t.Context(), "tcp", r.port.Address); err == nil {
			go func() { _, _ = io.Copy(server, client); _ = server.Close() }()
			_, _ = io.Copy(client, server)
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go serve(client)
		}
	}()
	return listener.Addr().String()
}

func TestADatabaseThatIsDownDelaysOnlyOffloadedWorkflows(t *testing.T) {
	testOutage(t, func(net.Conn) {})
}

func TestADatabaseThatHangsDelaysOnlyOffloadedWorkflows(t *testing.T) {
	testOutage(t, func(client net.Conn) { _, _ = io.Copy(io.Discard, client) })
}

func testOutage(t *testing.T, fail func(net.Conn)) {
	onEach(t, func(t *testing.T, r *rig) {
		const offloaded = 20 // More than the operator has workers.
		n := cluster.Namespace(t, v1alpha1.ModeRepair)
		for i := range offloaded {
			r.offload(n, fmt.Sprint("big-", i))
		}
		var healthy atomic.Bool
		operator := r.startOperator(n, strings.Replace(r.url(operatorUser), r.port.Address, r.relay(&healthy, fail), 1), "")
		n.Put(faulty("small"))
		operator.AwaitMetric(1, "wfmend_repairs_total")
		equal(t, "the inline daemon", daemonPhase(n.Get("small")), "Succeeded")
		harness.Eventually(t, "the outage to show", func() bool {
			return strings.Join(operator.Series("wfmend_database_up"), "") == "wfmend_database_up 0" &&
				operator.Metric("wfmend_repair_errors_total", `reason="database"`) > 0
		})
		healthy.Store(true)
		operator.AwaitMetric(1, "wfmend_database_up")
		operator.AwaitMetric(1+offloaded, "wfmend_repairs_total")
		equal(t, "an offloaded daemon", daemonPhase(r.hydrate(n, "big-0")), "Succeeded")
	}, newSchema)
}

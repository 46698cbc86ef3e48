package monitoring

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/test/harness"
	"github.com/wfmend/wfmend/test/recordings"
)

const accounts = `---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: prometheus, namespace: default}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: unbound, namespace: default}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: prometheus}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: wfmend-metrics-reader}
subjects: [{kind: ServiceAccount, name: prometheus, namespace: default}]
`

const stalledRecording = "v4.1.2/nested-output-error-hang"

func TestPrometheusScrapesTheOperator(t *testing.T) {
	cluster, err := harness.Start(harness.Options{})
	harness.Must(t, err)
	t.Cleanup(func() { harness.Must(t, cluster.Stop()) })
	cluster.Apply(t, accounts)
	service, err := cluster.Clientset.CoreV1().Services("wfmend-system").Get(t.Context(), "wfmend-metrics", metav1.GetOptions{})
	harness.Must(t, err)
	operator := cluster.StartOperator(t, harness.OperatorOptions{
		Args: []string{"--metrics-secure=true", "--leader-elect"},
		Env:  []string{"WFMEND_DATABASE_URL=postgres://wfmend@" + deadDatabase(t) + "/argo"},
	})
	token := scraperToken(t, cluster)
	p := startPrometheus(t, scrapeConfig(t, service, operator.MetricsAddress, token))
	repaired, observed := playScene(t, cluster, p)
	board := readDashboard(t)

	t.Run("only the scraper and the reader role are served", func(t *testing.T) {
		checkStatus(t, operator, "", http.StatusUnauthorized)
		checkStatus(t, operator, cluster.Token(t, "default", "unbound"), http.StatusForbidden)
		checkStatus(t, operator, cluster.Token(t, "default", "prometheus"), http.StatusOK)
		checkStatus(t, operator, token, http.StatusOK)
	})
	t.Run("every panel has data", func(t *testing.T) {
		for _, panel := range board.Panels {
			checkPanel(t, p, panel, board.variable(t, "namespace").AllValue)
		}
	})
	t.Run("the variable offers the Workflows' namespaces", func(t *testing.T) {
		want := slices.Sorted(slices.Values([]string{repaired, observed}))
		if got := choices(t, p, board.variable(t, "namespace")); !slices.Equal(got, want) {
			t.Errorf("it offers %v, want %v", got, want)
		}
	})
	t.Run("the numbers follow the variable", func(t *testing.T) {
		checkStats(t, p, board, repaired, map[string]model.SampleValue{
			"Replicas up": 1, "Leader": 1, "Workflows judged": 4, "Nodes repaired": 2, "Nodes held": 1,
			"Workflows stalled": 1, "False successes": 1, "Would repair": 0, "Would hold": 0,
		})
		checkStats(t, p, board, observed, map[string]model.SampleValue{
			"Replicas up": 1, "Leader": 1, "Workflows judged": 2, "Nodes repaired": 0, "Nodes held": 0,
			"Workflows stalled": 0, "False successes": 0, "Would repair": 1, "Would hold": 1,
		})
	})
	t.Run("the alerts see the scene's faults and no others", func(t *testing.T) {
		for _, alert := range alerts(t) {
			checkMetricsExist(t, p, alert.Expr)
			want := slices.Contains([]string{"WfmendWorkflowsStalled", "WfmendFalseSuccess", "WfmendDatabaseDown"}, alert.Alert)
			if got := p.mustQuery(t, alert.Expr); (len(got) > 0) != want {
				t.Errorf("%s gives %v; should it be pending: %v", alert.Alert, got, want)
			}
		}
	})
	t.Run("the stall's alert names the Workflow", func(t *testing.T) {
		all := alerts(t)
		stalled := all[slices.IndexFunc(all, func(each alert) bool { return each.Alert == "WfmendWorkflowsStalled" })]
		name := model.LabelValue(recordings.Load(stalledRecording).Workflow().GetName())
		if got := p.mustQuery(t, stalled.Expr); len(got) != 1 || got[0].Metric["name"] != name || got[0].Metric["namespace"] != model.LabelValue(repaired) {
			t.Errorf("it gives %v, want only %s/%s", got, repaired, name)
		}
	})
	t.Run("the manual covers the scrape", func(t *testing.T) { checkManual(t, p) })
}

// playScene gives one namespace two repairs, a hold, a stall and a false success, and an observed one a repair and a hold.
func playScene(t *testing.T, cluster *harness.Cluster, p prometheus) (repaired, observed string) {
	t.Helper()
	repair, observe := cluster.Namespace(t, v1alpha1.ModeRepair), cluster.Namespace(t, v1alpha1.ModeObserve)
	// A rate needs a sample from before the repair.
	p.await(t, fmt.Sprintf("wfmend_repairs_total{%s} == 0", repair.Label()))
	put := func(namespace *harness.Namespace, names ...string) {
		for _, name := range names {
			namespace.Put(recordings.WithProof(recordings.LoadAged("v4.1.2/"+name, time.Hour).Workflow()))
		}
	}
	put(repair, "daemon-sigterm", "daemon-exit1-on-term", "nested-output-error-hang", "daemon-pod-deleted")
	put(observe, "daemon-sigterm", "daemon-exit1-on-term")
	for _, query := range []string{
		"sum(wfmend_workflows) == 6", "sum(wfmend_repairs_total) == 2", "wfmend_repair_delay_seconds_count > 0",
		`wfmend_findings{rule="stalled"} > 0`, `sum(wfmend_findings{mode="repair", verdict="repair"} or vector(0)) == 0`,
		`wfmend_findings{rule="false-success"} > 0`, "wfmend_database_up",
		// increase() extrapolates, which over a handful of samples could round 2 up to 3.
		"count_over_time(wfmend_repairs_total[1h]) >= 8",
	} {
		p.await(t, query)
	}
	return repair.Name, observe.Name
}

// deadDatabase hangs up on every client. That is enough for the operator to report on a database.
func deadDatabase(t *testing.T) (address string) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	harness.Must(t, err)
	t.Cleanup(func() { harness.Must(t, listener.Close()) })
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			_ = connection.Close() // The client sees a failure either way.
		}
	}()
	return listener.Addr().String()
}

func checkStatus(t *testing.T, operator *harness.Operator, token string, want int) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+operator.MetricsAddress+"/metrics", nil)
	harness.Must(t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	selfSigned := &tls.Config{InsecureSkipVerify: true} // As the ServiceMonitor does.
	response, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: selfSigned}}).Do(request)
	harness.Must(t, err)
	harness.Must(t, response.Body.Close())
	if response.StatusCode != want {
		t.Errorf("the status is %d, want %d", response.StatusCode, want)
	}
}

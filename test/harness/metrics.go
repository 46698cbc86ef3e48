package harness

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/utils/clock"

	"github.com/wfmend/wfmend/internal/metrics"
)

// lateMetrics are those of the libraries that have no series at the start, with their labels.
var lateMetrics = map[string]string{
	"workqueue_depth":                    "name controller priority",
	"controller_runtime_active_workers":  "controller",
	"controller_runtime_reconcile_total": "controller result",
	"leader_election_master_status":      "name",
	"rest_client_requests_total":         "code host method",
}

// declaration describes a metric that may have no series yet, with the names of its labels, or is "".
func declaration(name string) string {
	descriptions := make(chan *prometheus.Desc, 100)
	metrics.Gauges{}.Describe(descriptions)
	metrics.NewCounters(clock.RealClock{}).Describe(descriptions)
	close(descriptions)
	for description := range descriptions {
		if strings.Contains(description.String(), strconv.Quote(name)) {
			_, labels, _ := strings.Cut(description.String(), "constLabels")
			return labels
		}
	}
	return lateMetrics[name]
}

// scrape is the operator's plain metrics at one moment.
type scrape struct {
	t    T
	text string
}

// scrape ends the test rather than give nothing, which any check for zero would take for success.
func (o *Operator) scrape() scrape {
	o.t.Helper()
	var text string
	Eventually(o.t, "the operator's metrics", func() bool {
		if o.Exited() {
			o.t.Fatalf("there are no metrics, since the operator has exited: %v", o.exitErr)
		}
		var status int
		status, text = get("http://" + o.MetricsAddress + "/metrics")
		return status == http.StatusOK
	})
	return scrape{o.t, text}
}

// series ends the test if the metric, or the name of a label, does not exist.
func (s scrape) series(name string, labels []string) []string {
	s.t.Helper()
	var lines []string
	for line := range strings.Lines(s.text) {
		if strings.HasPrefix(line, name+"{") || strings.HasPrefix(line, name+" ") {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	var known string
	if len(lines) > 0 {
		known = lines[0]
	} else if known = declaration(name); known == "" {
		s.t.Fatalf("the operator has no metric %s", name)
	}
	for _, label := range labels {
		if labelName, _, _ := strings.Cut(label, "="); !strings.Contains(known, labelName) {
			s.t.Fatalf("the metric %s has no label %s", name, labelName)
		}
		lines = slices.DeleteFunc(lines, func(line string) bool { return !strings.Contains(line, label) })
	}
	return lines
}

func (s scrape) sum(name string, labels ...string) (sum float64) {
	s.t.Helper()
	for _, line := range s.series(name, labels) {
		value, err := strconv.ParseFloat(line[strings.LastIndexByte(line, ' ')+1:], 64)
		Must(s.t, err)
		sum += value
	}
	return sum
}

// Series returns the lines of the plain metrics with this name and all these labels, each as `name="value"`.
func (o *Operator) Series(name string, labels ...string) []string {
	o.t.Helper()
	return o.scrape().series(name, labels)
}

// Metric sums the matching Series.
func (o *Operator) Metric(name string, labels ...string) float64 {
	o.t.Helper()
	return o.scrape().sum(name, labels...)
}

// AwaitMetric waits until Metric has this value.
func (o *Operator) AwaitMetric(want float64, name string, labels ...string) {
	o.t.Helper()
	Eventually(o.t, fmt.Sprintf("%s%v to be %v", name, labels, want), func() bool { return o.Metric(name, labels...) == want })
}

// AwaitIdle waits until no work is under way, queued, or delayed by less than a minute.
func (o *Operator) AwaitIdle() {
	o.t.Helper()
	Eventually(o.t, "the operator to be idle", func() bool {
		s := o.scrape()
		return s.sum("wfmend_pending_workflows")+s.sum("workqueue_depth")+s.sum("controller_runtime_active_workers") == 0
	})
}

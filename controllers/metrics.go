package controllers

import (
	"errors"
	"runtime"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/version"
)

// errorReason is a value of the label `reason` on wfmend_repair_errors_total.
type errorReason string

const (
	errorUnreadable errorReason = "unreadable"
	errorRead       errorReason = "read"
	errorWrite      errorReason = "write"
	errorConflict   errorReason = "conflict"
	errorForbidden  errorReason = "forbidden"
	errorTooLarge   errorReason = "too-large"
	errorDatabase   errorReason = "database"
	errorEvent      errorReason = "event"
)

var errorReasons = []errorReason{
	errorUnreadable, errorRead, errorWrite, errorConflict, errorForbidden, errorTooLarge, errorDatabase, errorEvent,
}

func writeErrorReason(err error) errorReason {
	switch {
	case errors.Is(err, mend.ErrConflict):
		return errorConflict
	case errors.Is(err, mend.ErrTooLarge):
		return errorTooLarge
	case apierrors.IsForbidden(err):
		return errorForbidden
	}
	return errorWrite
}

var (
	findingsDesc = prometheus.NewDesc("wfmend_findings", "Findings that are open now.",
		[]string{"namespace", "rule", "mode", "verdict", "reason"}, nil)
	workflowsDesc = prometheus.NewDesc("wfmend_workflows", "Workflows that were judged and are still there.",
		[]string{"namespace", "mode"}, nil)
	unreadableDesc = prometheus.NewDesc("wfmend_unreadable_workflows", "Workflows that could not be judged and are still there.",
		[]string{"namespace"}, nil)
)

// metrics reads its gauges from the tracker at each scrape, so they cannot drift from it.
type metrics struct {
	tracker                 *tracker
	repairs, errors, missed *prometheus.CounterVec
	delay                   prometheus.Histogram
	databaseUp              *prometheus.GaugeVec
	others                  []prometheus.Collector
}

func newMetrics(tracker *tracker, rearchives *rearchives) *metrics {
	counter := func(name, help, label string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{"namespace", label})
	}
	m := &metrics{
		tracker: tracker,
		repairs: counter("wfmend_repairs_total", "Nodes repaired.", "rule"),
		errors:  counter("wfmend_repair_errors_total", "Failed writes, and Workflows that could not be read.", "reason"),
		missed:  counter("wfmend_missed_total", "Workflows deleted before their repair could land.", "rule"),
		delay: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "wfmend_repair_delay_seconds", Help: "Time from seeing a Workflow become repairable to its patch.",
			Buckets: []float64{.01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 300, 1800},
		}),
		// A vector without labels has no series until it is set, so none appears without a database.
		databaseUp: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "wfmend_database_up", Help: "Whether the table of offloaded nodes answers and has a known schema.",
		}, nil),
	}
	m.others = []prometheus.Collector{
		m.repairs, m.errors, m.missed, m.delay, m.databaseUp,
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "wfmend_build_info", Help: "The version of wfmend.",
			ConstLabels: prometheus.Labels{"version": version.String(), "goversion": runtime.Version()},
		}, func() float64 { return 1 }),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "wfmend_rearchives_outstanding", Help: "Repaired Workflows that Argo has yet to archive again.",
		}, func() float64 { return float64(rearchives.count()) }),
	}
	return m
}

// startCounters makes a namespace's counters exist at 0; otherwise increase() misses their first step.
func (m *metrics) startCounters(namespace string) {
	for _, rule := range v1alpha1.Rules() {
		if rule != v1alpha1.RuleStalled {
			m.repairs.WithLabelValues(namespace, string(rule))
			m.missed.WithLabelValues(namespace, string(rule))
		}
	}
	for _, reason := range errorReasons {
		m.errors.WithLabelValues(namespace, string(reason))
	}
}

func (m *metrics) dropCounters(namespace string) {
	for _, counter := range []*prometheus.CounterVec{m.repairs, m.errors, m.missed} {
		counter.DeletePartialMatch(prometheus.Labels{"namespace": namespace})
	}
}

func (m *metrics) countError(namespace string, reason errorReason) {
	m.errors.WithLabelValues(namespace, string(reason)).Inc()
}

func (m *metrics) setDatabaseUp(up bool) {
	value := 0.0
	if up {
		value = 1
	}
	m.databaseUp.WithLabelValues().Set(value)
}

// Describe implements prometheus.Collector.
func (m *metrics) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{findingsDesc, workflowsDesc, unreadableDesc} {
		out <- desc
	}
	for _, collector := range m.others {
		collector.Describe(out)
	}
}

// Collect implements prometheus.Collector.
func (m *metrics) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	for namespace, totals := range m.tracker.allTotals() {
		policy := totals.scope.policy
		gauge(workflowsDesc, totals.workflows, namespace, string(policy.Mode()))
		gauge(unreadableDesc, totals.unreadable, namespace)
		for kind, count := range totals.findings {
			if mode, on := policy.Modes[kind.rule]; on {
				gauge(findingsDesc, count, namespace, string(kind.rule), string(mode), string(kind.verdict), string(kind.reason))
			}
		}
	}
	for _, collector := range m.others {
		collector.Collect(out)
	}
}

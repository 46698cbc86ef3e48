// Package metrics has the open findings by Workflow, and the operator's Prometheus collectors.
package metrics

import (
	"runtime"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/version"
)

var (
	findingsDesc = prometheus.NewDesc("wfmend_findings", "Findings that are open now.",
		[]string{"namespace", "rule", "mode", "verdict", "reason"}, nil)
	stalledDesc = prometheus.NewDesc("wfmend_stalled_workflow_info", "A stalled Workflow. Only the first few of a namespace are named.",
		[]string{"namespace", "name", "reason"}, nil)
	workflowsDesc = prometheus.NewDesc("wfmend_workflows", "Workflows that were judged and are still there.",
		[]string{"namespace", "mode"}, nil)
	unreadableDesc = prometheus.NewDesc("wfmend_unreadable_workflows", "Workflows that could not be judged and are still there.",
		[]string{"namespace"}, nil)
	pendingDesc = prometheus.NewDesc("wfmend_pending_workflows", "Workflows that are being read or written, or will be within a minute.",
		nil, nil)
	rearchivesDesc = prometheus.NewDesc("wfmend_rearchives_outstanding", "Repaired Workflows that Argo has yet to archive again.",
		nil, nil)
	databaseDesc = prometheus.NewDesc("wfmend_database_up", "Whether the table of offloaded nodes answers and has a known schema.",
		nil, nil)
	buildDesc = prometheus.NewDesc("wfmend_build_info", "The version of wfmend.",
		nil, prometheus.Labels{"version": version.String(), "goversion": runtime.Version()})
)

// Gauges is a prometheus.Collector. It reads its sources at each scrape, so it cannot drift from them.
type Gauges struct {
	Index *Index
	// Policy returns what applies in a namespace, or false if it has not opted in.
	Policy func(namespace string) (mend.Policy, bool)
	// Pending and Rearchives count Workflows.
	Pending, Rearchives func() int
	// Database reports whether it is up, and whether it has been checked at all.
	Database func() (up, checked bool)
}

// Describe implements prometheus.Collector.
func (g Gauges) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{findingsDesc, stalledDesc, workflowsDesc, unreadableDesc, pendingDesc, rearchivesDesc, databaseDesc, buildDesc} {
		out <- desc
	}
}

// Collect implements prometheus.Collector.
func (g Gauges) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	gauge(buildDesc, 1)
	gauge(pendingDesc, g.Pending())
	gauge(rearchivesDesc, g.Rearchives())
	switch up, checked := g.Database(); {
	case up:
		gauge(databaseDesc, 1)
	case checked:
		gauge(databaseDesc, 0)
	}
	for _, namespace := range g.Index.Namespaces() {
		policy, optedIn := g.Policy(namespace)
		if !optedIn {
			continue
		}
		totals := g.Index.Totals(namespace)
		gauge(workflowsDesc, totals.Workflows, namespace, string(policy.Mode()))
		gauge(unreadableDesc, totals.Unreadable, namespace)
		for _, stall := range g.Index.NamedStalls(namespace) {
			gauge(stalledDesc, 1, namespace, stall.Workflow, string(stall.Reason))
		}
		for kind, count := range totals.Findings {
			if mode, on := policy.Modes[kind.Rule]; on {
				gauge(findingsDesc, count, namespace, string(kind.Rule), string(mode), string(kind.Verdict), string(kind.Reason))
			}
		}
	}
}

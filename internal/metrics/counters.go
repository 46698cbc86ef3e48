package metrics

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/utils/clock"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/rules"
)

// counterLifetime lets the last steps of a namespace's counters be scraped after it has opted out.
const counterLifetime = 15 * time.Minute

// ErrorReason is a value of the label `reason` on wfmend_repair_errors_total.
type ErrorReason string

// The reasons; docs/metrics.md explains each.
const (
	ErrorUnreadable    ErrorReason = "unreadable"
	ErrorRead          ErrorReason = "read"
	ErrorWrite         ErrorReason = "write"
	ErrorConflict      ErrorReason = "conflict"
	ErrorForbidden     ErrorReason = "forbidden"
	ErrorTooLarge      ErrorReason = "too-large"
	ErrorDatabase      ErrorReason = "database"
	ErrorEvent         ErrorReason = "event"
	ErrorLedgerDropped ErrorReason = "ledger-dropped"
)

var errorReasons = []ErrorReason{
	ErrorUnreadable, ErrorRead, ErrorWrite, ErrorConflict, ErrorForbidden, ErrorTooLarge, ErrorDatabase, ErrorEvent,
	ErrorLedgerDropped,
}

// Counters is a prometheus.Collector of what the operator has done.
type Counters struct {
	clock                                clock.PassiveClock
	repairs, errors, missed, droppedRuns *prometheus.CounterVec
	delay                                prometheus.Histogram

	mu sync.Mutex
	// expiry is zero for a namespace that has opted in, and otherwise when its series go.
	expiry map[string]time.Time
}

// NewCounters returns counters without any series.
func NewCounters(clock clock.PassiveClock) *Counters {
	counter := func(name, help, label string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{"namespace", label})
	}
	return &Counters{
		clock: clock, expiry: map[string]time.Time{},
		repairs: counter("wfmend_repairs_total", "Nodes repaired.", "rule"),
		errors:  counter("wfmend_repair_errors_total", "Failed writes, and Workflows that could not be read.", "reason"),
		missed:  counter("wfmend_missed_total", "Workflows deleted before their repair could land.", "rule"),
		droppedRuns: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "wfmend_dropped_runs_total", Help: "Workflows whose ended runs were dropped from memory for lack of room.",
		}, []string{"namespace"}),
		delay: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "wfmend_repair_delay_seconds", Help: "Time from seeing a Workflow become repairable to its patch.",
			Buckets: []float64{.01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 300, 1800},
		}),
	}
}

// OptIn makes a namespace's counters exist at zero, without which increase() misses their first step.
func (c *Counters) OptIn(namespace string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expiry[namespace] = time.Time{}
	for _, rule := range rules.All() {
		if !rule.ReportsOnly {
			c.repairs.WithLabelValues(namespace, string(rule.Name))
			c.missed.WithLabelValues(namespace, string(rule.Name))
		}
	}
	c.droppedRuns.WithLabelValues(namespace)
	for _, reason := range errorReasons {
		c.errors.WithLabelValues(namespace, string(reason))
	}
}

// OptOut lets a namespace's counters expire, so that short-lived namespaces do not pile up series. It
// reports whether the namespace had opted in.
func (c *Counters) OptOut(namespace string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if expiry, known := c.expiry[namespace]; !known || !expiry.IsZero() {
		return false
	}
	c.expiry[namespace] = c.clock.Now().Add(counterLifetime)
	return true
}

// Patched counts the repairs of one patch, which landed this long after they were found.
func (c *Counters) Patched(namespace string, repairs []v1alpha1.Repair, delay time.Duration) {
	c.delay.Observe(delay.Seconds())
	for _, repair := range repairs {
		c.repairs.WithLabelValues(namespace, string(repair.Rule)).Inc()
	}
}

// Missed counts a Workflow that was deleted before this rule's repair could land.
func (c *Counters) Missed(namespace string, rule v1alpha1.Rule) {
	c.missed.WithLabelValues(namespace, string(rule)).Inc()
}

// RunsDropped counts a Workflow whose ended runs the witness has no room for.
func (c *Counters) RunsDropped(namespace string) { c.droppedRuns.WithLabelValues(namespace).Inc() }

// Error counts a failure.
func (c *Counters) Error(namespace string, reason ErrorReason) {
	c.errors.WithLabelValues(namespace, string(reason)).Inc()
}

func (c *Counters) collectors() []prometheus.Collector {
	return []prometheus.Collector{c.repairs, c.errors, c.missed, c.droppedRuns, c.delay}
}

// Describe implements prometheus.Collector.
func (c *Counters) Describe(out chan<- *prometheus.Desc) {
	for _, collector := range c.collectors() {
		collector.Describe(out)
	}
}

// Collect implements prometheus.Collector.
func (c *Counters) Collect(out chan<- prometheus.Metric) {
	c.dropExpired()
	for _, collector := range c.collectors() {
		collector.Collect(out)
	}
}

func (c *Counters) dropExpired() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for namespace, expiry := range c.expiry {
		if expiry.IsZero() || c.clock.Now().Before(expiry) {
			continue
		}
		delete(c.expiry, namespace)
		for _, counter := range []*prometheus.CounterVec{c.repairs, c.errors, c.missed, c.droppedRuns} {
			counter.DeletePartialMatch(prometheus.Labels{"namespace": namespace})
		}
	}
}

package monitoring

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/model"
)

var (
	// Every selector in the dashboard and the alerts has a matcher, and so braces.
	selectorPattern    = regexp.MustCompile(`(\w+)\{[^}]*\}`)
	labelValuesPattern = regexp.MustCompile(`^label_values\((.+), (\w+)\)$`)
)

// zeroInScene are the panels whose cause the scene does not bring about.
var zeroInScene = []string{"Database", "Unreadable Workflows", "Errors per minute", "Backlog", "Missed"}

// kubeStateMetrics are not the operator's, and so are not in its scrape.
var kubeStateMetrics = []string{
	"kube_cronjob_spec_suspend", "kube_cronjob_status_last_schedule_time", "kube_cronjob_status_last_successful_time",
}

// interpolate does Grafana's part.
func interpolate(query, namespace string) string {
	return strings.NewReplacer("$namespace", namespace, "$__rate_interval", "10m", "$__range", "1h").Replace(query)
}

func (p prometheus) mustQuery(t *testing.T, query string) model.Vector {
	t.Helper()
	vector, err := p.query(t, query)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return vector
}

// checkMetricsExist finds a misspelt name that `or` or `unless` would hide.
func checkMetricsExist(t *testing.T, p prometheus, query string) {
	t.Helper()
	selectors := selectorPattern.FindAllStringSubmatch(query, -1)
	if len(selectors) == 0 {
		t.Errorf("%s has no selector", query)
	}
	for _, selector := range selectors {
		if slices.Contains(kubeStateMetrics, selector[1]) {
			continue
		}
		if len(p.mustQuery(t, selector[1]+`{job="wfmend"}`)) == 0 {
			t.Errorf("%s is not in the scrape", selector[1])
		}
	}
}

func checkPanel(t *testing.T, p prometheus, panel panel, allNamespaces string) {
	for _, target := range panel.Targets {
		query := interpolate(target.Expr, allNamespaces)
		checkMetricsExist(t, p, query)
		vector := p.mustQuery(t, query)
		if len(vector) == 0 || slices.ContainsFunc(vector, func(s *model.Sample) bool { return math.IsNaN(float64(s.Value)) }) {
			t.Errorf("%s has no data: %v", query, vector)
		}
		// A zero may be the fallback of a selector that matches nothing.
		if !slices.Contains(zeroInScene, panel.Title) && !slices.ContainsFunc(vector, func(s *model.Sample) bool { return s.Value > 0 }) {
			t.Errorf("%s shows only zeros: %v", query, vector)
		}
	}
}

// choices returns what Grafana would offer for a variable.
func choices(t *testing.T, p prometheus, v variable) (values []string) {
	t.Helper()
	parts := labelValuesPattern.FindStringSubmatch(v.Query)
	if parts == nil {
		t.Fatalf("%s is no call of label_values", v.Query)
	}
	for _, sample := range p.mustQuery(t, fmt.Sprintf("group by (%s) (%s)", parts[2], parts[1])) {
		values = append(values, string(sample.Metric[model.LabelName(parts[2])]))
	}
	slices.Sort(values)
	return values
}

// checkStats compares the dashboard's single numbers, by title, with one namespace chosen.
func checkStats(t *testing.T, p prometheus, board dashboard, namespace string, want map[string]model.SampleValue) {
	t.Helper()
	for title, value := range want {
		at := slices.IndexFunc(board.Panels, func(panel panel) bool { return panel.Title == title })
		if at < 0 {
			t.Fatalf("the dashboard has no panel %q", title)
		}
		if got := p.mustQuery(t, interpolate(board.Panels[at].Targets[0].Expr, namespace)); len(got) != 1 || got[0].Value != value {
			t.Errorf("in %s, %q shows %v, want %v", namespace, title, got, value)
		}
	}
}

// checkManual finds the metrics, labels and label values of the scrape that the manual leaves out.
func checkManual(t *testing.T, p prometheus) {
	text, missing := string(read(t, manual)), map[string]bool{}
	for _, sample := range p.mustQuery(t, `{__name__=~"wfmend_.+", __name__!~".+_(bucket|sum)"}`) {
		words := []string{strings.TrimSuffix(string(sample.Metric[model.MetricNameLabel]), "_count")}
		for _, label := range []model.LabelName{"rule", "mode", "verdict", "reason"} {
			if value, has := sample.Metric[label]; has {
				words = append(words, string(label), string(value))
			}
		}
		for _, word := range words {
			if !strings.Contains(text, "`"+word+"`") {
				missing[word] = true
			}
		}
	}
	for word := range missing {
		t.Errorf("%s does not mention %s", manual, word)
	}
}

package monitoring

import (
	"encoding/json"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/wfmend/wfmend/test/harness"
)

const (
	rulesFile = "config/monitoring/prometheusrule.yaml"
	casesFile = "test/monitoring/testdata/alerts.yaml"
)

var runbookLines = regexp.MustCompile(`(?m)^ +runbook(_url)?: .*\n`)

type alert struct {
	Alert, Expr string
	Annotations struct {
		Runbook    string
		RunbookURL string `json:"runbook_url"`
	}
}

func alerts(t *testing.T) (all []alert) {
	t.Helper()
	type prometheusRule struct {
		Spec struct{ Groups []struct{ Rules []alert } }
	}
	for _, group := range decode[prometheusRule](t, rulesFile).Spec.Groups {
		all = append(all, group.Rules...)
	}
	if len(all) == 0 {
		t.Fatalf("%s has no alerts", rulesFile)
	}
	return all
}

func TestAlerts(t *testing.T) {
	folder := t.TempDir()
	// The spec of a PrometheusRule is a rule file. The runbooks have a test of their own, so the cases omit them.
	var object struct{ Spec json.RawMessage }
	harness.Must(t, yaml.Unmarshal(runbookLines.ReplaceAll(read(t, rulesFile), nil), &object))
	write(t, folder, "rules.yaml", object.Spec)
	cases := write(t, folder, "cases.yaml", read(t, casesFile))
	if out, err := exec.CommandContext(t.Context(), tool(t, "promtool"), "test", "rules", cases).CombinedOutput(); err != nil {
		t.Fatalf("promtool: %v\n%s", err, out)
	}
}

func TestEachAlertHasCasesForAndAgainst(t *testing.T) {
	type testCase struct{ Name string }
	cases := decode[struct{ Tests []testCase }](t, casesFile).Tests
	for _, alert := range alerts(t) {
		for _, prefix := range []string{alert.Alert + " fires", alert.Alert + " spares"} {
			if !slices.ContainsFunc(cases, func(c testCase) bool { return strings.HasPrefix(c.Name, prefix) }) {
				t.Errorf("%s has no case named %q…", casesFile, prefix)
			}
		}
	}
}

func TestEachAlertNamesItsRunbookSection(t *testing.T) {
	text := string(read(t, manual))
	for _, alert := range alerts(t) {
		if want := manual + "#" + strings.ToLower(alert.Alert); alert.Annotations.Runbook != want {
			t.Errorf("%s names the runbook %q, want %q", alert.Alert, alert.Annotations.Runbook, want)
		}
		if want := "https://github.com/wfmend/wfmend/blob/main/" + alert.Annotations.Runbook; alert.Annotations.RunbookURL != want {
			t.Errorf("%s links to %q, want %q", alert.Alert, alert.Annotations.RunbookURL, want)
		}
		if !strings.Contains(text, "\n### "+alert.Alert+"\n") {
			t.Errorf("%s has no section on %s", manual, alert.Alert)
		}
	}
}

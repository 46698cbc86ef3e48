package compatibility

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wfmend/wfmend/test/harness"
	"github.com/wfmend/wfmend/test/recordings"
)

// releasedMetrics has each metric's labels. One more label would split the series that users' queries expect.
var releasedMetrics = map[string][]string{
	"wfmend_build_info":                  {"goversion", "version"},
	"wfmend_database_up":                 nil,
	"wfmend_findings":                    {"mode", "namespace", "reason", "rule", "verdict"},
	"wfmend_missed_total":                {"namespace", "rule"},
	"wfmend_rearchives_outstanding":      nil,
	"wfmend_repair_delay_seconds_bucket": {"le"},
	"wfmend_repair_errors_total":         {"namespace", "reason"},
	"wfmend_repairs_total":               {"namespace", "rule"},
	"wfmend_unreadable_workflows":        {"namespace"},
	"wfmend_workflows":                   {"mode", "namespace"},
}

var labelName = regexp.MustCompile(`[{,](\w+)="`)

func TestOperator(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a control plane")
	}
	cluster, err := harness.Start(harness.Options{})
	harness.Must(t, err)
	t.Cleanup(func() { harness.Must(t, cluster.Stop()) })
	namespace := cluster.Namespace(t, "repair")
	_, err = cluster.Kubectl(string(read(t, "repairpolicy.yaml")), "apply", "-n", namespace.Name, "-f-")
	harness.Must(t, err)
	for _, name := range []string{"daemon-sigterm", "daemon-client-fails"} {
		namespace.Put(recordings.WithProof(recordings.LoadAged("v4.1.2/"+name, time.Hour).Workflow()))
	}
	// A database that does not answer is enough for its metric to appear.
	operator := cluster.StartOperator(t, harness.OperatorOptions{
		Env: []string{"WFMEND_DATABASE_URL=postgres://wfmend@" + harness.FreeAddress(t) + "/argo"},
	})
	operator.AwaitMetric(1, "wfmend_repairs_total", `rule="daemon-teardown"`)
	operator.AwaitMetric(1, "wfmend_findings", `mode="repair"`, `verdict="hold"`, `reason="changes-retry"`)

	t.Run("metrics keep their names and labels", func(t *testing.T) {
		for name, want := range releasedMetrics {
			harness.Eventually(t, name, func() bool { return len(operator.Series(name)) > 0 })
			var got []string
			for _, match := range labelName.FindAllStringSubmatch(operator.Series(name)[0], -1) {
				got = append(got, match[1])
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s has the labels %v, want %v", name, got, want)
			}
		}
	})
	t.Run("errors keep their reasons", func(t *testing.T) {
		for reason := range strings.FieldsSeq("unreadable read write conflict forbidden too-large database event") {
			if len(operator.Series("wfmend_repair_errors_total", fmt.Sprintf("reason=%q", reason))) == 0 {
				t.Errorf("there is no series for %s", reason)
			}
		}
	})
	t.Run("a repair keeps its Event", func(t *testing.T) {
		harness.Eventually(t, "an Event", func() bool { return len(namespace.Events()) > 0 })
		if event := namespace.Events()[0]; event.Type != "Normal" || event.Reason != "Repaired" {
			t.Errorf("the Event is %s %s", event.Type, event.Reason)
		}
	})
	t.Run("a released RepairPolicy is in force", func(t *testing.T) {
		const fields = `jsonpath={.status.observedGeneration} {.status.mode} {.status.conditions[?(@.type=="Ready")].reason} ` +
			`{.status.findings.repairable} {.status.findings.held} {.status.findings.stalled}`
		const want = "1 repair InForce 0 1 0"
		harness.Eventually(t, "the status "+want, func() bool {
			got, err := cluster.Kubectl("", "get", "repairpolicy", "default", "-n", namespace.Name, "-o", fields)
			harness.Must(t, err)
			return got == want
		})
	})
}

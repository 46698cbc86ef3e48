//go:build e2e

package e2e

import (
	"net/http"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/wfmend/wfmend/api/v1alpha1"
)

// TestRollout follows the manual: observe, then repair. The Workflows of each stage run side by side.
func TestRollout(t *testing.T) {
	release := argoRelease(t)
	t.Logf("Argo %s, in the namespace %s", release, namespace)
	optIn(t)
	metrics := openMetrics(t)
	repairsBefore := metrics.sum(t, "wfmend_repairs_total")

	t.Run("metrics need the reader role", func(t *testing.T) {
		unbound := kubectl(t, "create", "token", "default")
		for token, want := range map[string]int{"": http.StatusUnauthorized, unbound: http.StatusForbidden} {
			if got, _ := metrics.fetch(t, token); got != want {
				t.Errorf("the metrics answered %d, want %d", got, want)
			}
		}
	})

	observed := submit(t, "retry-strands")
	observed.failThenRetry(t)
	observed.awaitCompletion(t, "Succeeded")
	t.Run("observe counts a stranded group and leaves it", func(t *testing.T) {
		eventually(t, "the finding is counted", func() bool {
			return metrics.sum(t, "wfmend_findings", `rule="stranded-group"`, `mode="observe"`, `verdict="repair"`) > 0
		})
		observed.expectUntouched(t, "group(0)", "Running")
	})

	setMode(t, v1alpha1.ModeRepair)
	stopped, crashed := submit(t, "daemon-stopped"), submit(t, "daemon-crashed")
	stranded, hung := submit(t, "retry-strands"), submit(t, "retry-hangs")
	hung.failThenRetry(t)
	stranded.failThenRetry(t)

	t.Run("repair mends what was observed", func(t *testing.T) {
		observed.expectRepair(t, "group(0)", "Failed", v1alpha1.RuleStrandedGroup)
	})
	t.Run("a stranded group gets its phase back", func(t *testing.T) {
		stranded.awaitCompletion(t, "Succeeded")
		stranded.expectRepair(t, "group(0)", "Failed", v1alpha1.RuleStrandedGroup)
	})
	t.Run("a stopped daemon ends Succeeded", func(t *testing.T) { checkStoppedDaemon(t, stopped, release) })
	t.Run("a hung retry", func(t *testing.T) { checkHungRetry(t, hung, release) })

	// Once all are judged and no repair is left, what is untouched was left on purpose.
	all := []workflow{observed, stopped, crashed, stranded, hung}
	crashed.awaitCompletion(t, "Succeeded")
	eventually(t, "all are judged", func() bool {
		return metrics.sum(t, "wfmend_workflows") >= len(all) && metrics.sum(t, "wfmend_findings", `verdict="repair"`) == 0
	})
	t.Run("a crashed daemon stays as Argo left it", func(t *testing.T) {
		phase := "Failed"
		if release.LessThan(version.MajorMinor(3, 7)) {
			phase = "Succeeded" // These releases do not notice the crash.
		}
		crashed.expectUntouched(t, "db", phase)
	})
	t.Run("the counters match the ledgers", func(t *testing.T) {
		want := 0
		for _, w := range all {
			want += len(w.ledger(t).Repairs)
		}
		if got := metrics.sum(t, "wfmend_repairs_total") - repairsBefore; got != want {
			t.Errorf("wfmend_repairs_total rose by %d, want %d", got, want)
		}
		if got := metrics.sum(t, "wfmend_repair_errors_total", `reason="forbidden"`); got != 0 {
			t.Errorf("%d writes were forbidden", got)
		}
	})
}

func checkStoppedDaemon(t *testing.T, w workflow, release *version.Version) {
	w.awaitCompletion(t, "Succeeded")
	if release.LessThan(version.MajorMinor(3, 7)) || release.GreaterThan(version.MustParseGeneric("4.1.2")) {
		w.expectUntouched(t, "db", "Succeeded") // These releases do not have the fault.
		return
	}
	w.expectRepair(t, "db", "Succeeded", v1alpha1.RuleDaemonTeardown)
}

func checkHungRetry(t *testing.T, w workflow, release *version.Version) {
	if release.LessThan(version.MajorMinor(3, 6)) {
		// This retry also cuts the edge to the later tasks, and no repair frees the Workflow.
		eventually(t, string(w)+" has a Stalled Event", func() bool { return len(w.notes(t, "Stalled")) > 0 })
		return
	}
	w.expectRepair(t, "group", "Failed", v1alpha1.RuleBlockingGroup)
	w.awaitCompletion(t, "Succeeded")
}

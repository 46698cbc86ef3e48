package operator_test

import (
	"fmt"
	"testing"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/test/harness"
)

const markArchived = `{"metadata":{"labels":{"` + argo.ArchivingLabel + `":"Archived"}}}`

func TestTheRepairWaitsForTheArchiveAndThenRearchives(t *testing.T) {
	for flag, label := range map[string]string{"--rearchive=true": "Pending", "--rearchive=false": "Archived"} {
		t.Run(flag, func(t *testing.T) {
			r := newRig(t, v1alpha1.ModeRepair).start(flag)
			pending := r.Put(labelled(fresh(stoppedDaemon, "w"), argo.ArchivingLabel, "Pending"))
			r.awaitFindings(1, `reason="archiving"`)
			r.settle()
			r.assertUnwritten(pending)
			r.Patch("w", markArchived)
			r.awaitPhase("w", ".db", argo.Succeeded)
			equal(t, "label", r.Get("w").GetLabels()[argo.ArchivingLabel], label)
			equal(t, "patches", r.patches(), 1)
		})
	}
}

func TestAWorkflowDeletedBeforeItsRepairIsCountedAsMissed(t *testing.T) {
	r := newRig(t, v1alpha1.ModeRepair).start()
	r.Put(labelled(fresh("v4.1.2/daemon-items", "two-daemons"), argo.ArchivingLabel, "Pending"))
	r.Put(fresh("v4.1.2/daemon-client-fails", "held"))
	r.awaitFindings(3)
	r.remove("two-daemons")
	r.remove("held")
	r.AwaitMetric(0, "wfmend_workflows", r.Label())
	equal(t, "missed", r.Metric("wfmend_missed_total", r.Label()), 1)
	equal(t, "findings", r.Metric("wfmend_findings", r.Label()), 0)
}

// One namespace may take half of the cap.
func TestAStoppedArchiverCapsTheRearchivesAlsoAcrossARestart(t *testing.T) {
	r := newRig(t, v1alpha1.ModeRepair)
	for i := range 7 {
		r.Put(labelled(fresh(stoppedDaemon, fmt.Sprint("faulty-", i)), argo.ArchivingLabel, "Archived"))
	}
	for range 2 {
		r.start("--max-rearchives=6").awaitFindings(4, `reason="archiving"`)
		r.settle()
		equal(t, "patches", r.patches(), 3)
		equal(t, "outstanding", r.Metric("wfmend_rearchives_outstanding"), 3)
		r.Kill()
	}
	r.start("--max-rearchives=6")
	harness.Eventually(t, "the archiver to catch up", func() bool {
		done := 0
		for _, workflow := range r.list() {
			if workflow.GetLabels()[argo.ArchivingLabel] == "Pending" {
				r.Patch(workflow.GetName(), markArchived)
			} else {
				done += len(harness.Ledger(t, &workflow).Repairs)
			}
		}
		return done == 7
	})
	r.AwaitMetric(0, "wfmend_rearchives_outstanding")
	equal(t, "patches", r.patches(), 7)
}

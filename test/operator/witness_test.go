package operator_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/repair"
	"github.com/wfmend/wfmend/test/harness"
	"github.com/wfmend/wfmend/test/recordings"
)

func hasEndedContainer(event recordings.Event) bool {
	statuses, _, _ := unstructured.NestedSlice(event.Object.Object, "status", "containerStatuses")
	return strings.Contains(fmt.Sprint(statuses), "terminated:")
}

func TestACrashIsRecordedWhileTheWorkflowRunsAndOutlivesPodOperatorAndWorkflow(t *testing.T) {
	r := newRig(t, v1alpha1.ModeRepair).start()
	recording := recordings.LoadAged("v4.1.2/daemon-sidecar-crash", time.Minute)
	name := recording.Workflow().GetName()
	running := r.Replay(recording.History[:slices.IndexFunc(recording.History, hasEndedContainer)+1])
	harness.Eventually(t, "the objection in the ledger", func() bool { return len(harness.Ledger(t, r.Get(name)).Holds) == 1 })
	recorded := r.Get(name)
	equal(t, "changes beside the ledger", cmp.Diff(
		[]any{running.Object["spec"], running.Object["status"], running.GetLabels()},
		[]any{recorded.Object["spec"], recorded.Object["status"], recorded.GetLabels()}), "")

	r.DeletePods()
	r.Kill()
	r.Advance(recording.Workflow())
	file := r.archivedCopy(name)
	r.start().awaitFindings(1, `reason="died-first"`)
	r.settle()
	equal(t, "the daemon", r.phase(name, ".db"), "Failed")
	equal(t, "patches", r.patches(), 1)
	equal(t, "Events", len(r.Events()), 0)

	output, err := exec.CommandContext(t.Context(), harness.Binary(t), "repair", "-f", file).Output()
	harness.Must(t, err)
	repaired := &unstructured.UnstructuredList{}
	harness.Must(t, yaml.Unmarshal(output, repaired))
	equal(t, "the daemon for a command that has only the copy", harness.Node(&repaired.Items[0], ".db")["phase"], "Failed")
}

func TestAStrandedGroupGetsItsTimesBackAfterARestartInMidRetry(t *testing.T) {
	for name, stranded := range map[string][]string{
		strandedGroup:            {".group(0)"},
		"v3.7.1/retry-taskgroup": {".group(0)", ".group(0).flaky"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, v1alpha1.ModeRepair).start()
			history := recordings.LoadAged(name, time.Minute).History
			retry := slices.IndexFunc(history, func(e recordings.Event) bool { return strings.HasPrefix(e.Action, "argo retry") })
			reset := retry + slices.IndexFunc(history[retry:], func(e recordings.Event) bool { return e.Object != nil && e.Object.GetKind() == argo.Kind })
			before := r.Replay(history[:retry])
			r.settle()
			r.Replay(history[retry : reset+1])
			harness.Eventually(t, "the earlier run in the ledger", func() bool { return len(harness.Ledger(t, r.Get(before.GetName())).Earlier) == 1 })
			r.Kill()
			r.Replay(history[reset+1:])
			r.start().awaitPhase(before.GetName(), stranded[0], argo.Failed)
			after := r.Get(before.GetName())
			repairs := repair.ByNode(harness.Ledger(t, after))
			for _, group := range stranded {
				for _, field := range []string{"phase", "startedAt", "finishedAt"} {
					equal(t, group+" "+field, harness.Node(after, group)[field], harness.Node(before, group)[field])
				}
				equal(t, group+" basis", repairs[harness.Node(after, group)["id"].(string)].Basis, v1alpha1.BasisWitnessed)
			}
		})
	}
}

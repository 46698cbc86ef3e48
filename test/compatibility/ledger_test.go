package compatibility

import (
	"bytes"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/test/harness"
)

type workflow struct {
	Kind     string
	Metadata metav1.ObjectMeta
	Status   map[string]any
}

func (w workflow) ledger() string { return w.Metadata.Annotations["wfmend.io/repairs"] }

func workflowsIn(t *testing.T, file string) (workflows []workflow) {
	t.Helper()
	for line := range bytes.Lines(read(t, file)) {
		if object := decode[workflow](t, line); object.Kind == "Workflow" {
			workflows = append(workflows, object)
		}
	}
	return workflows
}

func TestVersion1LedgersOpenWhole(t *testing.T) {
	stored := slices.Concat(workflowsIn(t, "repaired.jsonl"), workflowsIn(t, "undone.jsonl"))
	stored = slices.DeleteFunc(stored, func(w workflow) bool { return w.ledger() == "" })
	if len(stored) != 5 {
		t.Fatalf("the test data has %d ledgers, want 5", len(stored))
	}
	for _, w := range stored {
		ledger, err := v1alpha1.ParseLedger(w.ledger())
		harness.Must(t, err)
		written, err := ledger.Encode()
		harness.Must(t, err)
		if diff := cmp.Diff(decode[any](t, []byte(w.ledger())), decode[any](t, []byte(written))); diff != "" {
			t.Errorf("%s (-stored +written again):\n%s", w.Metadata.Name, diff)
		}
	}
}

func TestUndoTakesBackReleasedRepairs(t *testing.T) {
	statuses := func(workflows []workflow) map[string]any {
		byName := map[string]any{}
		for _, w := range workflows {
			// Argo writes an unset time as null, and an undo leaves it out.
			for _, node := range w.Status["nodes"].(map[string]any) {
				if fields := node.(map[string]any); fields["finishedAt"] == nil {
					delete(fields, "finishedAt")
				}
			}
			byName[w.Metadata.Name] = w.Status
		}
		return byName
	}
	original := statuses(workflowsIn(t, "original.jsonl"))
	if cmp.Equal(original, statuses(workflowsIn(t, "repaired.jsonl"))) {
		t.Fatal("the test data has no repair")
	}
	undone := decode[struct{ Items []workflow }](t, mustRun(t, "undo -f testdata/repaired.jsonl -o json")).Items
	if diff := cmp.Diff(original, statuses(undone)); diff != "" {
		t.Errorf("(-original +undone):\n%s", diff)
	}
}

// Neither file has pods, so only the ledger speaks against these repairs.
func TestReleasedLedgersStillHold(t *testing.T) {
	type finding struct{ Verdict, Reason string }
	for line, reason := range map[string]string{
		"-f testdata/repaired.jsonl daemon-crash-last-moment": "died-first",
		"-f testdata/undone.jsonl daemon-sigterm":             "undone",
	} {
		got := decode[struct{ Findings []finding }](t, mustRun(t, "scan -o json "+line)).Findings
		if want := []finding{{"hold", reason}}; !slices.Equal(got, want) {
			t.Errorf("scan %s finds %v, want %v", line, got, want)
		}
	}
}

package cli_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wfmend/wfmend/api/v1alpha1"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/internal/repair"
	"github.com/wfmend/wfmend/test/harness"
	"github.com/wfmend/wfmend/test/large"
)

func TestThousandsOfRepairsAreMadeAndUndoneWithinArgosLimit(t *testing.T) {
	for count, workflow := range map[int]*unstructured.Unstructured{
		2000: large.Compress(large.StoppedDaemons(2000)),
		1500: large.PadTo(large.StoppedDaemons(1500), repair.MaxWorkflowBytes-10_000),
	} {
		s := newShell(t)
		s.SetPolicy(`{"acceptLikely": true}`) // These daemons have no pods.
		name := s.Put(workflow).GetName()
		for _, step := range [][2]string{{"repair", "Repaired %d nodes"}, {"history", "%d repairs"}, {"undo", "Undid the repair of %d nodes"}} {
			s.run(step[0]+" "+name, 0, fmt.Sprintf(step[1], count))
			stored := s.Get(name)
			size := len(mt.JSON(stored.Object))
			t.Logf("after %s: %d bytes, of which the ledger has %d", step[0], size, len(stored.GetAnnotations()[v1alpha1.LedgerAnnotation]))
			if size > repair.MaxWorkflowBytes {
				t.Errorf("after %s, the Workflow has %d bytes", step[0], size)
			}
		}
		if want, got := mt.Split(mt.New(workflow.Object)), mt.Split(mt.New(s.Get(name).Object)); !cmp.Equal(mt.JSON(want.Nodes), mt.JSON(got.Nodes)) {
			t.Error("the undo did not restore the nodes")
		}
	}
}

func TestARepairThatWouldPassArgosLimitIsHeldAndFails(t *testing.T) {
	s := newShell(t)
	s.SetPolicy(`{"acceptLikely": true}`) // These daemons have no pods.
	stored := s.Put(large.PadTo(large.StoppedDaemons(100), repair.MaxWorkflowBytes-10_000))
	s.run("scan", 0, "hold (too-large)", "100 held")
	s.run("repair "+stored.GetName(), 1, "Argo's limit of 1 MiB", "1 Workflow could not be changed")
	s.wantUnwritten(stored)
}

func TestTheAdmissionPolicyLetsTheOperatorCompress(t *testing.T) {
	s := newShell(t)
	s.SetPolicy(`{"acceptLikely": true}`) // These daemons have no pods.
	name := s.Put(large.PadTo(large.StoppedDaemons(600), repair.MaxWorkflowBytes-50_000)).GetName()
	s.SetMode(v1alpha1.ModeRepair)
	cluster.StartOperator(t, harness.OperatorOptions{Args: []string{"--max-age=0"}}).AwaitMetric(600, "wfmend_repairs_total", s.Label())
	if status := mt.At(s.Get(name).Object, "status"); status["nodes"] != nil || status["compressedNodes"] == nil {
		t.Error("the nodes were not compressed")
	}
}

func TestARepairIsUndoneAlthoughOtherAnnotationsLeaveNoRoom(t *testing.T) {
	for name, workflow := range map[string]*unstructured.Unstructured{
		"a plain ledger": large.StoppedDaemons(1), "a packed ledger": large.StoppedDaemons(400),
	} {
		s := newShell(t)
		s.SetPolicy(`{"acceptLikely": true}`) // These daemons have no pods.
		original := s.Put(workflow)
		s.run("repair --accept-likely "+original.GetName(), 0)
		room := validation.TotalAnnotationSizeLimitB - len("padding")
		for key, value := range s.Get(original.GetName()).GetAnnotations() {
			room -= len(key) + len(value)
		}
		s.Patch(original.GetName(), fmt.Sprintf(`{"metadata":{"annotations":{"padding":%q}}}`, strings.Repeat("x", room)))
		s.run("undo "+original.GetName(), 0, "Undid the repair")
		if diff := cmp.Diff(original.Object["status"], s.Get(original.GetName()).Object["status"]); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		s.run("scan", 0, "hold (undone)")
		s.run("history", 0, "undone")
	}
}

func TestInputPastALimitIsRefusedUnderACapOnMemory(t *testing.T) {
	const scan = ` | (ulimit -v 4000000; "$0" scan -f -)`
	for source, want := range map[string]string{
		`yes '{"kind": "Workflow"}'`:                         "the input exceeds the limit of 1024 MiB",
		`{ echo status:; yes '  a: b' | head -c 73400320; }`: "the YAML object exceeds the limit of 48 MiB",
		`{ echo status:; yes -- '- a' | head -c 40000000; }`: "the YAML object exceeds the limit of 1200000 lines",
	} {
		command := exec.CommandContext(t.Context(), "sh", "-c", source+scan, harness.BinaryWithoutRace(t))
		output, _ := command.CombinedOutput() // The exit code is checked.
		if code := command.ProcessState.ExitCode(); code != 1 || !strings.Contains(string(output), want) {
			t.Errorf("%s: got exit code %d and %.300s", source, code, output)
		}
	}
}

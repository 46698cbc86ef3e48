package cli_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/test/harness"
)

func TestRepairAsksBeforeABulkWrite(t *testing.T) {
	s := newShell(t)
	named, asked, told := s.put(stoppedDaemon, "named"), s.put(stoppedDaemon, "asked", "case=asked"), s.put(strandedGroup, "told")
	skipped, fine := s.put(stoppedDaemon, "skipped", v1alpha1.SkipLabel+"=true"), s.put(healthy, "fine")

	s.run("repair", 1, "--all")
	s.as("reader", readWorkflows).run("repair --all --dry-run", 0, "would repair", "Would repair 3 nodes in 3 of 5 Workflows.", "![y/N]")
	s.typing("n\n").run("repair --all", 1, "would repair", "[y/N] \nerror: nothing was written")
	s.run("repair -l case=asked", 1, "pass --yes")
	s.run("repair skipped", 0, "is left alone: it is labelled")
	s.wantUnwritten(named, asked, told)

	s.run("repair named", 0, "Repaired 1 node in 1 of 1 Workflow.", "![y/N]", "!warning")
	s.typing("y\n").run("repair -l case=asked", 0, "[y/N]", "Repaired 1 node in 1 of 1 Workflow.")
	if output := s.run("repair --all --yes -o json", 0, `"outcome": "repaired"`); !json.Valid([]byte(output)) {
		t.Error("the output is not JSON")
	}
	s.run("repair --all", 0, "Repaired 0 nodes", "![y/N]")
	s.run("explain named", 0, "Findings:   0", "Ledger:")
	s.wantPhase("named", ".db", "Succeeded")
	s.wantPhase("asked", ".db", "Succeeded")
	s.wantPhase("told", ".group(0)", "Failed")
	s.wantUnwritten(skipped, fine)
	if got := len(s.Events()); got != 3 {
		t.Errorf("got %d Events, want one for each repair", got)
	}
}

func TestAWorkflowRecreatedDuringThePromptIsLeftAlone(t *testing.T) {
	s := newShell(t)
	s.put(stoppedDaemon, "nightly")
	command := s.command("repair --all")
	answer, inErr := command.StdinPipe()
	stderr, outErr := command.StderrPipe()
	harness.Must(t, errors.Join(inErr, outErr, command.Start()))
	messages := bufio.NewReader(stderr)
	_, err := messages.ReadString('?')
	harness.Must(t, err)

	harness.Must(t, s.Workflows.Delete(t.Context(), "nightly", metav1.DeleteOptions{}))
	recreated := s.put(stoppedDaemon, "nightly")
	_, err = io.WriteString(answer, "y\n")
	harness.Must(t, err)
	rest, _ := io.ReadAll(messages)
	if err := command.Wait(); err == nil || !strings.Contains(string(rest), "the new one of that name is left alone") {
		t.Errorf("got %v and %s", err, rest)
	}
	s.wantUnwritten(recreated)
}

func TestOneFailureDoesNotStopTheRest(t *testing.T) {
	s := newShell(t)
	s.put(stoppedDaemon, "a-unreadable")
	s.Patch("a-unreadable", `{"status": {"nodes": null, "compressedNodes": "junk"}}`)
	forbidden := s.put(stoppedDaemon, "b-forbidden")
	s.put(stoppedDaemon, "c-allowed")
	s.as("partial", readWorkflows, readPods, readPolicies, strings.Replace(patchWorkflows, "}", ", resourceNames: [c-allowed]}", 1)).
		run("repair --all --yes", 1, "a-unreadable: cannot be read", "cannot patch", "its Event was not",
			"Repaired 1 node in 1 of 3 Workflows.", "error: 2 Workflows could not be changed")
	s.wantPhase("c-allowed", ".db", "Succeeded")
	s.wantUnwritten(forbidden)
}

func TestWritesRearchive(t *testing.T) {
	s := newShell(t)
	s.put(stoppedDaemon, "w", argo.ArchivingLabel+"="+argo.ArchivingDone)
	for _, step := range []struct {
		before, args          string
		code                  int
		text, phase, labelled string
	}{
		{"Pending", "repair w", 0, "hold (archiving)", "Failed", "Pending"},
		{"Archived", "repair w", 0, "repaired", "Succeeded", "Pending"},
		{"Pending", "undo w", 1, "it is being archived", "Succeeded", "Pending"},
		{"Archived", "undo w", 0, "undone", "Failed", "Pending"},
		{"Archived", "repair w --redo --rearchive=false", 0, "repaired", "Succeeded", "Archived"},
	} {
		s.Patch("w", fmt.Sprintf(`{"metadata": {"labels": {%q: %q}}}`, argo.ArchivingLabel, step.before))
		s.run(step.args, step.code, step.text)
		s.wantPhase("w", ".db", step.phase)
		if got := s.Get("w").GetLabels()[argo.ArchivingLabel]; got != step.labelled {
			t.Errorf("%s: the label is %s, want %s", step.args, got, step.labelled)
		}
	}
}

// No Argo runs here, so the first Workflow stays Pending and the command runs out of patience.
func TestRepairStopsFeedingAStuckArchiver(t *testing.T) {
	s, archived := newShell(t), argo.ArchivingLabel+"="+argo.ArchivingDone
	s.put(stoppedDaemon, "a", archived)
	waiting := s.put(stoppedDaemon, "b", archived)
	s.put(stoppedDaemon, "c")
	s.run("repair --all --yes --max-rearchives 1", 1, "/b: too many repaired Workflows wait", "in 2 of 3 Workflows.")
	s.wantUnwritten(waiting)
}

func TestUndoSelectsAndRestores(t *testing.T) {
	s := newShell(t)
	original := s.put(stoppedDaemon, "daemon")
	s.put(strandedGroup, "group")
	s.run("repair --all --yes", 0)
	daemon, group := s.Get("daemon"), s.Get("group")

	s.run("undo --all --dry-run", 0, "Would undo 2 nodes in 2 of 2 Workflows.")
	s.run("undo --all", 1, "[y/N]")
	s.run("undo --all --yes --since "+time.Now().Add(time.Hour).Format(time.RFC3339), 0, "of 0 nodes")
	s.wantUnwritten(daemon, group)

	s.run("undo --all --yes --since 1h --rule daemon-teardown", 0, "Succeeded -> Failed", "of 1 node in 1 of 2 Workflows.")
	s.wantUnwritten(group)
	if diff := cmp.Diff(original.Object["status"], s.Get("daemon").Object["status"]); diff != "" {
		t.Error(diff)
	}
	s.run("undo daemon group", 0, "of 1 node in 1 of 2 Workflows.")
	s.wantPhase("group", ".group(0)", "Running")
	var reasons []string
	for _, event := range s.Events() {
		reasons = append(reasons, event.Reason)
	}
	if slices.Sort(reasons); !slices.Equal(reasons, []string{"Repaired", "Repaired", "Undone", "Undone"}) {
		t.Errorf("got the Events %v", reasons)
	}
}

func TestUndoRefuses(t *testing.T) {
	s, now := newShell(t), time.Now().UTC().Format(time.RFC3339)
	for name, recording := range map[string]string{"retried": stoppedDaemon, "source": stoppedDaemon, "moved": hanging, "unmoved": hanging} {
		s.put(recording, name)
	}
	s.run("repair --all --yes", 0, "in 4 of 4 Workflows.")
	copied := s.Get("source")
	copied.SetName("copied")
	copied = s.Put(copied)
	retried := s.Patch("retried", fmt.Sprintf(`{"status": {"startedAt": %q}}`, now))
	moved := s.Patch("moved", fmt.Sprintf(`{"status": {"nodes": {"retry-hangs-dag": {"phase": "Succeeded", "finishedAt": %q}}}}`, now))

	s.run("undo --all --yes", 1,
		"/retried: it was retried since", "/copied: its ledger was copied from another", "/moved: Argo has moved on", "in 2 of 5 Workflows.")
	s.wantUnwritten(copied, retried, moved)
	s.wantPhase("source", ".db", "Failed")
	s.wantPhase("unmoved", ".group", "Running")
}

func TestTheOperatorLeavesAnUndoneRepairAlone(t *testing.T) {
	s := newShell(t)
	s.SetMode(v1alpha1.ModeRepair)
	operator := cluster.StartOperator(t, harness.OperatorOptions{})
	s.put(stoppedDaemon, "w")
	operator.AwaitMetric(1, "wfmend_repairs_total", s.Label())

	s.run("undo w", 0, "undone")
	undone := s.Get("w")
	operator.AwaitMetric(1, "wfmend_findings", s.Label(), `reason="undone"`)
	s.run("repair w", 0, "hold (undone)")
	s.wantPhase("w", ".db", "Failed")
	s.wantUnwritten(undone)

	s.run("repair w --redo", 0, "Repaired 1 node")
	s.wantPhase("w", ".db", "Succeeded")
	operator.AwaitMetric(0, "wfmend_findings", s.Label())
}

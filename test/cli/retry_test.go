package cli_test

import (
	"bufio"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/cli"
	"github.com/wfmend/wfmend/test/harness"
	"github.com/wfmend/wfmend/test/recordings"
)

const deletePods = `{apiGroups: [""], resources: [pods], verbs: [delete]}`

// failedRun stores a Workflow in which "gate" has failed, with its pods. It returns a user with the rights that
// the manual lists for retry, and the name of gate's pod.
func failedRun(t *testing.T) (s shell, workflow *unstructured.Unstructured, gatePod string) {
	s = newShell(t).as("retrier", readWorkflows, readPods, deletePods, patchWorkflows, createEvents)
	recording := recordings.LoadAged("v4.1.2/retry-extra-attempt-kept-open", time.Hour)
	workflow = s.Put(recording.Workflow())
	for _, pod := range recording.Pods() {
		s.PutPod(pod, workflow)
		if strings.Contains(pod.GetName(), "-gate-") {
			gatePod = pod.GetName()
		}
	}
	return s, workflow, gatePod
}

func (s shell) kubectl(args ...string) string {
	s.t.Helper()
	output, err := cluster.Kubectl("", append(args, "-n", s.Name)...)
	harness.Must(s.t, err)
	return output
}

func (s shell) wantRetried(name, gatePod string) {
	s.t.Helper()
	workflow := s.Get(name)
	_, suspended, _ := unstructured.NestedBool(workflow.Object, "spec", "suspend")
	_, hasPhase, _ := unstructured.NestedString(workflow.Object, "status", "phase")
	if suspended || hasPhase || workflow.GetAnnotations()[v1alpha1.RetryingAnnotation] != "" || len(harness.Ledger(s.t, workflow).Commands) != 1 {
		s.t.Errorf("it is not ready for Argo: %v", workflow.Object)
	}
	if pods := s.kubectl("get", "pods", "-o", "name"); strings.Contains(pods, gatePod) || !strings.Contains(pods, "pod/") {
		s.t.Errorf("only %s should be gone, but these are left:\n%s", gatePod, pods)
	}
}

func TestRetryShowsItsPlanAndAsks(t *testing.T) {
	t.Parallel()
	s, workflow, gatePod := failedRun(t)
	name := workflow.GetName()
	s.run("retry "+name+" --dry-run", 0, "gate", "it failed", "Kept as Succeeded", "!Retry 1")
	s.typing("n\n").run("retry "+name, 1, "it failed", "Retry 1 Workflow? [y/N]", "nothing was written")
	s.as("no-deleter", readWorkflows, readPods, patchWorkflows).run("retry -y "+name, 1, `cannot delete resource "pods"`)
	s.as("no-writer", readWorkflows, readPods, deletePods).run("retry -y "+name, 1, `cannot patch resource "workflows"`)
	s.run("retry -y gone", 1, "argo archive retry")
	s.run("retry -y "+name+" -p typo", 1, "NAME=VALUE")
	s.run("retry -f some.json", 1, "--dry-run")
	s.wantUnwritten(workflow)

	var document struct{ Retries []cli.RetryPlan }
	harness.Must(t, json.Unmarshal([]byte(s.run("retry -y -o json "+name, 0)), &document))
	if got := document.Retries; len(got) != 1 || got[0].Outcome != "retried" || len(got[0].Runs) != 1 || got[0].Runs[0].Step != "gate" {
		t.Errorf("got %+v", got)
	}
	s.wantRetried(name, gatePod)
	s.run("history -o wide "+name, 0, "retry", `runs "gate"`)
	if events := s.Events(); len(events) != 1 || events[0].Reason != "Retried" {
		t.Errorf("the Events are %+v", events)
	}
	s.run("retry -y "+name, 1, "it is running")
}

func TestRetryGoesOnOnlyIfItsPlanStillHolds(t *testing.T) {
	t.Parallel()
	for patch, goesOn := range map[string]bool{
		`{"metadata": {"labels": {"seen": "yes"}}}`:         true,
		`{"spec": {"entrypoint": "other"}}`:                 false,
		`{"status": {"startedAt": "2020-01-01T00:00:00Z"}}`: false,
	} {
		s, workflow, gatePod := failedRun(t)
		command := s.command("retry " + workflow.GetName())
		answer, _ := command.StdinPipe()
		questions, _ := command.StderrPipe()
		harness.Must(t, command.Start())
		_, err := bufio.NewReader(questions).ReadString('?')
		harness.Must(t, err)
		changed := s.Patch(workflow.GetName(), patch)
		_, err = io.WriteString(answer, "y\n")
		harness.Must(t, err)
		complaint, _ := io.ReadAll(questions)
		if err := command.Wait(); (err == nil) != goesOn {
			t.Fatalf("after %s: %v: %s", patch, err, complaint)
		}
		if goesOn {
			s.wantRetried(workflow.GetName(), gatePod)
			continue
		}
		s.wantUnwritten(changed)
		s.kubectl("get", "pod", gatePod)
	}
}

func TestAnInterruptedRetryIsFinishedByRunningItAgain(t *testing.T) {
	t.Parallel()
	s, workflow, gatePod := failedRun(t)
	name := workflow.GetName()
	s.kubectl("patch", "pod", gatePod, "-p", `{"metadata": {"finalizers": ["example.com/slow"]}}`)
	command := s.command("retry -y " + name)
	harness.Must(t, command.Start())
	harness.Eventually(t, "the pod's deletion to begin", func() bool {
		return strings.Contains(s.kubectl("get", "pod", gatePod, "-o", "json"), "deletionTimestamp")
	})
	harness.Must(t, command.Process.Kill())
	_ = command.Wait() // It was killed.
	if suspended, _, _ := unstructured.NestedBool(s.Get(name).Object, "spec", "suspend"); !suspended {
		t.Error("Argo may go on while the old pod exists")
	}
	s.run("explain "+name, 0, "If that was interrupted", "wfmend retry "+name)

	s.kubectl("patch", "pod", gatePod, "-p", `{"metadata": {"finalizers": null}}`)
	s.run("retry -y "+name, 0, "was interrupted", "Retried "+name)
	s.wantRetried(name, gatePod)
}

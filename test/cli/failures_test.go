package cli_test

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/test/harness"
	"github.com/wfmend/wfmend/test/recordings"
)

const clientFails = "v4.1.2/daemon-client-fails"

// asTheSamplesAccount has only the rights that the sample exit handler is given.
func (s shell) asTheSamplesAccount() shell {
	sample := filepath.Join(harness.Root(), "config", "samples", "exit-handler.yaml")
	// The test cluster lacks the kind WorkflowTemplate, so kubectl applies the rest and fails.
	if output, _ := cluster.Kubectl("", "apply", "-n", s.Name, "-f", sample); strings.Count(output, "wfmend-failures created") != 3 {
		s.t.Fatalf("applying the sample: %s", output)
	}
	harness.Eventually(s.t, "the Role to take effect", func() bool {
		_, err := cluster.Kubectl("", "auth", "can-i", "list", "pods", "-n", s.Name, "--as", "system:serviceaccount:"+s.Name+":wfmend-failures")
		return err == nil
	})
	return s.using(cluster.KubeconfigFor(s.t, s.Name, "wfmend-failures"))
}

// putInItsExitHandler replays a recording up to the last moment at which its Workflow was running.
func (s shell) putInItsExitHandler(name string) string {
	history := recordings.Load(name).History
	for i, event := range history {
		if event.Object != nil && event.Object.GetKind() == argo.Kind && event.Object.GetLabels()[argo.CompletedLabel] == "true" {
			history = history[:i]
			break
		}
	}
	workflow := s.Replay(history)
	if phase := harness.Node(workflow, ".db")["phase"]; phase != "Failed" {
		s.t.Fatalf("the daemon of %s is %v, so there is nothing to leave out", name, phase)
	}
	return workflow.GetName()
}

func TestFailuresLeavesOutOnlyWhatArgoProvablyStopped(t *testing.T) {
	s := newShell(t)
	stopped, failed, crashed := s.putInItsExitHandler(stoppedDaemon), s.putInItsExitHandler(clientFails), s.putInItsExitHandler(diedFirst)
	stored, handler := s.Get(stopped), s.asTheSamplesAccount()
	const daemon = `"displayName":"db"`

	if got := handler.run("failures "+stopped, 0); got != "null\n" {
		t.Errorf("got %q", got)
	}
	handler.run("failures "+failed, 0, `"displayName":"client"`, "!"+daemon, "!warning")
	handler.run("failures "+crashed, 0, daemon, "!warning")
	handler.run("failures absent", 1, "no Workflow named absent")
	s.as("no-pods", readWorkflows, readPolicies).run("failures "+failed, 0, daemon, `"displayName":"client"`, `cannot get resource "pods"`)
	s.as("no-policies", readWorkflows, readPods).run("failures "+stopped, 0, daemon, `cannot get resource "repairpolicies"`)
	s.SetPolicy("{daemons: {exitCodes: [0]}}")
	handler.run("failures "+stopped, 0, daemon)
	s.SetPolicy(`{rules: {daemonTeardown: "Off"}}`)
	handler.run("failures "+stopped, 0, daemon, "is off")
	s.wantUnwritten(stored)
}

func TestFailuresWaitsForTheStatusThatStartedItsPod(t *testing.T) {
	s := newShell(t)
	name := s.putInItsExitHandler(clientFails)
	current := s.Get(name)
	handlerNode := fmt.Sprint(harness.Node(current, ".onExit")["id"])
	s.Patch(name, fmt.Sprintf(`{"status": {"nodes": {%q: null, %q: {"phase": "Running"}}}}`, handlerNode, harness.Node(current, ".client")["id"]))

	s.env = []string{"ARGO_NODE_ID=" + name + "-other-123"}
	s.run("failures "+name, 0, `!"displayName":"client"`)
	s.env = []string{"ARGO_NODE_ID=" + handlerNode}
	s.run("failures "+name, 1, "out of date", "!displayName")

	command := s.command("failures " + name)
	output, err := command.StdoutPipe()
	harness.Must(t, err)
	harness.Must(t, command.Start())
	s.Put(current)
	printed, _ := io.ReadAll(output)
	if err := command.Wait(); err != nil || !strings.Contains(string(printed), `"displayName":"client"`) {
		t.Errorf("got %v and %s", err, printed)
	}
}

package cli_test

import (
	"strings"
	"testing"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/test/harness"
	"github.com/wfmend/wfmend/test/recordings"
)

const (
	stopPods       = `{apiGroups: [""], resources: [pods], verbs: [patch, delete]}`
	blockedDaemon  = "v4.1.2/daemon-failfast-hang"
	lacksAnOutput  = "v4.1.2/hang-missing-output-steps"
	completesAsRed = `{"metadata":{"labels":{"` + argo.CompletedLabel + `":"true"}},"status":{"phase":"Error"}}`
)

// putHung stores a recording under its own name, which its nodes have too, with its pods.
func (s shell) putHung(name string) string {
	recording := recordings.LoadAged(name, time.Hour)
	workflow := s.Put(recording.Workflow())
	for _, pod := range recording.Pods() {
		s.PutPod(pod, workflow)
	}
	return workflow.GetName()
}

func (s shell) pods() string {
	names, err := cluster.Kubectl("", "get", "pods", "-n", s.Name, "-o", "name")
	harness.Must(s.t, err)
	return names
}

func TestFreeAsksAndChecksItsRightsBeforeItWrites(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	name := s.putHung(blockedDaemon)
	before := s.Get(name)
	s.run("free "+name+" --dry-run", 0, "daemon-blocks", "mark its entrypoint as Error", "delete the pod")
	s.run("free "+name+" --yes", 1, "nothing was written", `cannot patch resource "pods"`)
	s = s.as("freer", readWorkflows, readPods, patchWorkflows, createEvents, stopPods)
	s.typing("n\n").run("free "+name, 1, "Free 1 Workflow?", "nothing was written")
	s.run("free "+name+" --cause pod-lost --yes", 1, "its cause is daemon-blocks")
	s.wantUnwritten(before)

	s.typing("y\n").run("free "+name+" --wait 0", 0, "Freed "+name)
	s.wantPhase(name, "", "Error")
	s.wantPhase(name, ".service", "Succeeded")
	if pods := s.pods(); strings.Contains(pods, "-service-") || !strings.Contains(pods, "-bad-") {
		t.Errorf("the pods are %q, want only the daemon's gone", pods)
	}
	if events := s.Events(); len(events) != 1 || events[0].Reason != "Freed" {
		t.Errorf("the Events are %v", events)
	}
	s.run("history", 0, "freed (daemon-blocks)")
}

func TestFreeSaysHowTheWorkflowEnded(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	name := s.putHung(lacksAnOutput)
	var output strings.Builder
	command := s.command("free " + name + " --yes")
	command.Stdout = &output
	harness.Must(t, command.Start())
	harness.Eventually(t, "the entrypoint to end", func() bool { return harness.Node(s.Get(name), "")["phase"] == "Error" })
	ended := s.Patch(name, completesAsRed)
	harness.Must(t, command.Wait())
	if want := name + " has ended as Error. To run what is left: wfmend retry " + name; !strings.Contains(output.String(), want) {
		t.Errorf("got %s, want %q", output.String(), want)
	}
	s.run("free "+name+" --yes", 0, "has ended as Error already")
	s.wantUnwritten(ended)
}

func TestFreeFailsIfArgoDoesNotReact(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.run("free "+s.putHung(lacksAnOutput)+" --yes --wait 1s", 1, "has not moved on")
}

func TestFreeAllTakesOnlyProvenStalls(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	proven, unproven, waiting := s.putHung(lacksAnOutput), s.putHung("v4.1.2/hang-controller-down"), s.putHung("v4.1.2/waiting-suspend")
	unprovenBefore, waitingBefore := s.Get(unproven), s.Get(waiting)
	s.run("free "+waiting+" --yes", 1, `it is waiting for the suspend step "approve"`)
	s.run("free --all --cause sidecar-running --yes", 0, "No Workflow to free")
	s.run("free --all --yes --wait 0 -o json", 0, `"workflow": "`+proven, `"outcome": "written"`, unproven+" is left alone")
	s.wantPhase(proven, "", "Error")
	s.wantUnwritten(unprovenBefore, waitingBefore)
	s.run("free --all --cause pod-unnoticed --dry-run", 0, unproven+" is stalled")
}

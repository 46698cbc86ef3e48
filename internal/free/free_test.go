package free_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/free"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/test/large"
	"github.com/wfmend/wfmend/test/recordings"
)

// writes records what is asked of pods and task results.
type writes []string

func (w *writes) add(write string) error {
	*w = append(*w, write)
	return nil
}

func (w *writes) StopPod(context.Context, string, *argo.Pod) error { return w.add("stop") }
func (w *writes) ForceDeletePod(context.Context, string, *argo.Pod) error {
	return w.add("force-delete")
}

func (w *writes) KillContainers(_ context.Context, _ string, _ *argo.Pod, containers []string) error {
	return w.add("kill " + strings.Join(containers, ","))
}

func (w *writes) LabelTaskResult(_ context.Context, _ types.NamespacedName, label, value string) error {
	return w.add(strings.TrimPrefix(label, "workflows.argoproj.io/") + "=" + value)
}

// run frees the case's Workflow, and returns the other writes.
func run(t *testing.T, c *mt.Case) (others writes) {
	t.Helper()
	c.InCluster = true
	plan, err := free.NewPlan(mt.Must(c.Diagnose()), c.Now)
	if err != nil {
		t.Fatal(err)
	}
	c.Merge(string(mt.Must(plan.Patch(t.Context()))))
	if err := plan.WriteOthers(t.Context(), &others); err != nil {
		t.Fatal(err)
	}
	return others
}

// phases has the nodes' phases by the end of their names, wherever the nodes are stored.
func phases(c *mt.Case) map[string]argo.Phase {
	byName := map[string]argo.Phase{}
	for _, node := range mt.Must(c.Diagnose()).Graph.Nodes {
		byName[strings.TrimPrefix(node.Name, c.Name())] = node.Phase
	}
	return byName
}

func changedPhases(before, after map[string]argo.Phase) map[string]argo.Phase {
	changed := map[string]argo.Phase{}
	for name, phase := range after {
		if before[name] != phase {
			changed[name] = phase
		}
	}
	return changed
}

func TestRemedies(t *testing.T) {
	type nodes = map[string]argo.Phase
	const complete = "report-outputs-completed=true"
	onDaemon := func(change func(*argo.Pod)) func(*mt.Case) { return func(c *mt.Case) { change(c.Pod(".service")) } }
	for name, tc := range map[string]struct {
		recording string
		edit      func(*mt.Case)
		changed   nodes
		others    writes
		// has is a part of the Workflow's JSON afterwards.
		has string
	}{
		"a missing output": {"hang-missing-output-steps", nil, nodes{"": argo.Error}, nil, "wfmend: ended by `wfmend free`, since"},
		"a compressed one": {
			"hang-missing-output-steps", func(c *mt.Case) { c.Workflow = large.Compress(&unstructured.Unstructured{Object: c.Workflow}).Object },
			nodes{"": argo.Error}, nil, "compressedNodes",
		},
		"a hook after a success": {"retry-hangs-workflow-hook", nil, nodes{"": argo.Error, ".hooks.start": argo.Error}, nil, ""},
		"a healthy daemon":       {"daemon-failfast-hang", nil, nodes{"": argo.Error, ".service": argo.Succeeded}, writes{"stop"}, "`wfmend retry"},
		"a daemon whose sidecar crashed": {
			"daemon-failfast-hang", onDaemon(func(pod *argo.Pod) { pod.Ended = []argo.Container{{Name: "proxy", ExitCode: 1}} }),
			nodes{"": argo.Error, ".service": argo.Failed}, writes{"stop"}, "",
		},
		"an evicted daemon": {
			"daemon-failfast-hang", onDaemon(func(pod *argo.Pod) { pod.Failure = "Evicted" }), nodes{"": argo.Error, ".service": argo.Failed}, writes{"stop"}, "",
		},
		"a daemon without a pod": {"daemon-failfast-hang", func(c *mt.Case) { c.Evidence = nil }, nodes{"": argo.Error, ".service": argo.Failed}, nil, ""},
		"a daemon with an objection": {
			"daemon-failfast-hang", func(c *mt.Case) {
				daemon := mt.Must(c.Diagnose()).Graph.ByID[c.Node(".service")["id"].(string)]
				c.Memory.Holds = []v1alpha1.Hold{{Node: daemon.ID, NodeStartedAt: daemon.StartedAt, Reason: v1alpha1.ReasonDiedFirst}}
			}, nodes{"": argo.Error, ".service": argo.Failed}, writes{"stop"}, "",
		},
		"a pod that cannot start": {"pod-image-missing", nil, nodes{"": argo.Error, "[0].job": argo.Error}, writes{"stop", complete}, `"taskResultSynced":true`},
		"a lost pod":              {"pod-node-lost", nil, nodes{}, writes{"force-delete", complete}, ""},
		"a lost pod after a stop": {"pod-node-lost-terminated", nil, nodes{"": argo.Failed}, writes{"force-delete", complete}, ""},
		"a sidecar":               {"hang-sidecar-survives", nil, nodes{}, writes{"kill helper"}, ""},
		"an incomplete result":    {"hang-result-resource-killed", nil, nodes{}, writes{complete}, `"taskResultSynced":true`},
		"a hidden result":         {"result-other-instance", nil, nodes{}, writes{"controller-instanceid="}, ""},
		"parallelism":             {"hang-daemon-parallelism", nil, nodes{}, nil, `"parallelism":2`},
		"a template's parallelism": {
			"hang-daemon-parallelism", func(c *mt.Case) {
				mt.At(c.Workflow, "status")["storedWorkflowTemplateSpec"], c.Workflow["spec"] = c.Workflow["spec"], mt.Object{}
			}, nodes{}, nil, `"parallelism":2`,
		},
		"a suspension":  {"hang-suspended-terminate", nil, nodes{"": argo.Failed}, nil, `"suspend":false`},
		"a label":       {"labelled-completed-while-running", nil, nodes{}, nil, `completed":"false"`},
		"a queued stop": {"lock-stop-ignored", nil, nodes{}, nil, `completed":"true"`},
		"a finalizer": {
			"gc-pod-fails", func(c *mt.Case) {
				c.Merge(`{"metadata":{"finalizers":["example.com/x","` + argo.ArtifactFinalizer + `"]}}`)
			},
			nodes{}, nil, `"finalizers":["example.com/x"]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := mt.Load(tc.recording)
			if tc.edit != nil {
				tc.edit(c)
			}
			before := phases(c)
			if diff := cmp.Diff(tc.others, run(t, c)); diff != "" {
				t.Errorf("other writes (-want +got):\n%s", diff)
			}
			if diff := cmp.Diff(tc.changed, changedPhases(before, phases(c))); diff != "" {
				t.Errorf("phases (-want +got):\n%s", diff)
			}
			if text := string(mt.JSON(c.Workflow)); !strings.Contains(text, tc.has) {
				t.Errorf("%s is not in %s", tc.has, text)
			}
			if commands := mt.Must(c.Diagnose()).Ledger.Commands; len(commands) != 1 || commands[0].Name != v1alpha1.CommandFree {
				t.Errorf("the ledger has %v", commands)
			}
		})
	}
}

// TestNoRecordingTurnsGreen holds for every hang: only a healthy daemon, or a group that is restored, becomes Succeeded.
func TestNoRecordingTurnsGreen(t *testing.T) {
	freed := 0
	for _, name := range recordings.Names() {
		c := mt.Load(name)
		before := mt.Must(c.Diagnose())
		plan, err := free.NewPlan(before, c.Now)
		if err != nil {
			continue
		}
		freed++
		c.Merge(string(mt.Must(plan.Patch(t.Context()))))
		after := mt.Must(c.Diagnose())
		for id, was := range before.Graph.ByID {
			now := after.Graph.ByID[id]
			restored := len(after.Ledger.Repairs) > 0 && was.Phase.Open() && was.Parent != nil
			if now.Phase == argo.Succeeded && was.Phase != argo.Succeeded && !was.Daemoned && !restored {
				t.Errorf("%s: %s was %s, and is now Succeeded", name, was.Name, was.Phase)
			}
		}
		if after.Workflow.Status.Phase == argo.Succeeded && before.Workflow.Status.Phase != argo.Succeeded {
			t.Errorf("%s is now Succeeded", name)
		}
	}
	if freed < 40 {
		t.Errorf("only %d recordings were freed", freed)
	}
}

func TestASucceededEntrypointStaysSoOnlyIfItsWorkSucceeded(t *testing.T) {
	for want, edit := range map[argo.Phase]func(*mt.Case){
		argo.Succeeded: func(c *mt.Case) { c.Node(".job")["phase"] = "Succeeded" },
		argo.Error:     func(*mt.Case) {},
	} {
		c := mt.Load("daemon-failfast-hang")
		c.Node("")["phase"] = "Succeeded"
		edit(c)
		if run(t, c); phases(c)[""] != want {
			t.Errorf("got %v, want the entrypoint %s", phases(c), want)
		}
	}
}

func TestAnExitHandlerIsEndedOnlyOnceItHasHadItsTurn(t *testing.T) {
	c := mt.Load("hang-missing-output-steps")
	c.Nodes()["exit"] = mt.Object{"id": "exit", "name": c.Name() + ".onExit", "type": "Steps", "phase": "Running"}
	if run(t, c); phases(c)[".onExit"] != argo.Running {
		t.Errorf("at first: %v", phases(c))
	}
	if run(t, c); phases(c)[".onExit"] != argo.Error {
		t.Errorf("then: %v", phases(c))
	}
}

func TestAPlanWarnsOfALockThatTheExitHandlerCannotGet(t *testing.T) {
	const (
		exitHandler = `{"spec":{"onExit":"bye"}}`
		lock        = `{"status":{"synchronization":{"mutex":{"holding":[{"mutex":"ns/Mutex/m","holder":"ns/w/step"}]}}}}`
	)
	for name, tc := range map[string]struct {
		changes []string
		warns   bool
	}{
		"both":            {[]string{exitHandler, lock}, true},
		"no lock":         {[]string{exitHandler}, false},
		"no exit handler": {[]string{lock}, false},
	} {
		c := mt.Load("hang-missing-output-steps")
		for _, change := range tc.changes {
			c.Merge(change)
		}
		cost := mt.Must(free.NewPlan(mt.Must(c.Diagnose()), c.Now)).Summary().Cost
		if strings.Contains(cost, "If the exit handler needs that lock") != tc.warns {
			t.Errorf("%s: the cost is %q", name, cost)
		}
	}
}

func TestAnInterruptedEndIsCompleted(t *testing.T) {
	c := mt.Load("daemon-failfast-hang")
	run(t, c) // The case's pod is still there.
	c.Merge(`{"metadata":{"labels":{"` + argo.CompletedLabel + `":"true"}},"status":{"phase":"Error"}}`)
	before := phases(c)
	if others := run(t, c); !slices.Equal(others, writes{"stop"}) || len(changedPhases(before, phases(c))) > 0 {
		t.Errorf("got %v and %v", others, phases(c))
	}
}

func TestWhatRunsOrWaitsIsRefused(t *testing.T) {
	for recording, says := range map[string]string{
		"waiting-suspend": `the suspend step "approve"`, "waiting-daemon-failfast": `the pod of "slow"`, "waiting-backoff": "the next attempt",
		"waiting-lock-wait": "Mutex/fair", "waiting-suspended": "`argo resume`", "waiting-unschedulable": `the pod of "ok"`, "retry-plain": "ended as Succeeded",
	} {
		c := mt.Load(recording)
		if _, err := free.NewPlan(mt.Must(c.Diagnose()), c.Now); !errors.Is(err, free.ErrNotStalled) || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v, want %q", recording, err, says)
		}
	}
}

func TestAFreedWorkflowIsNotReportedWhileArgoReacts(t *testing.T) {
	c := mt.Load("hang-sidecar-survives")
	run(t, c)
	for wait, want := range map[time.Duration]int{3*time.Minute - time.Second: 0, 3 * time.Minute: 1} {
		later := *c
		later.Now = c.Now.Add(wait)
		if got := mt.Must(later.Judge()).Findings; len(got) != want {
			t.Errorf("after %s: got %v", wait, got)
		}
	}
}

func TestAControllerMayBeDownUntilItTakesUpANewerWorkflow(t *testing.T) {
	c := mt.Load("v4.1.2/hang-controller-down")
	c.InCluster = true
	hang := mt.Must(c.Diagnose())
	since, instance := hang.QuietSince, hang.Workflow.Labels[argo.InstanceLabel]
	for name, test := range map[string]struct {
		peer argo.Peer
		want bool
	}{
		"an older one":           {argo.Peer{TakenUpAfter: since, Instance: instance}, true},
		"one without a phase":    {argo.Peer{Instance: instance}, true},
		"another controller's":   {argo.Peer{TakenUpAfter: since.Add(time.Second), Instance: "blue"}, true},
		"a newer one of its own": {argo.Peer{TakenUpAfter: since.Add(time.Second), Instance: instance}, false},
	} {
		c.Peers = []argo.Peer{test.peer}
		if got := mt.Must(c.Diagnose()).ControllerMayBeDown(); got != test.want {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
	if mt.Must(mt.Load("v4.1.2/retry-hangs-cut-link").Diagnose()).ControllerMayBeDown() {
		t.Error("a proven hang needs no sign of the controller")
	}
}

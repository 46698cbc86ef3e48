package stall_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/internal/stall"
	"github.com/wfmend/wfmend/test/recordings"
)

type edit = func(*mt.Case)

func merge(patch string) edit { return func(c *mt.Case) { c.Merge(patch) } }
func noPods(c *mt.Case)       { c.Evidence = nil }
func inCluster(c *mt.Case)    { c.InCluster = true }

func peers(all ...argo.Peer) edit { return func(c *mt.Case) { c.Peers = append(c.Peers, all...) } }

// withPod replaces a case's pods with an edit of a recording's first one.
func withPod(recording string, change func(*corev1.Pod)) edit {
	return func(c *mt.Case) {
		var pod corev1.Pod
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(recordings.Load("v4.1.2/" + recording).Pods()[0].Object, &pod); err != nil {
			panic(err)
		}
		change(&pod)
		c.Evidence = []*argo.Pod{argo.NewPod(&pod)}
	}
}

func mainWaits(reason string) edit {
	return withPod("pod-image-missing", func(pod *corev1.Pod) {
		pod.Status.ContainerStatuses[1].State.Waiting = &corev1.ContainerStateWaiting{Reason: reason, Message: `secret "db" not found`}
	})
}

// unpreparedFor gives the pod the state in which the kubelet cannot mount a volume.
func unpreparedFor(age time.Duration) edit {
	return func(c *mt.Case) {
		withPod("pod-image-missing", func(pod *corev1.Pod) {
			pod.Status.ContainerStatuses = nil
			pod.Status.Conditions = []corev1.PodCondition{{
				Type: corev1.PodReadyToStartContainers, Status: corev1.ConditionFalse, LastTransitionTime: metav1.NewTime(c.Now.Add(-age)),
			}}
		})(c)
	}
}

func load(recording string, edits []edit) *mt.Case {
	c := mt.Load(recording)
	for _, edit := range edits {
		edit(c)
	}
	return c
}

func TestCauses(t *testing.T) {
	const proven, unproven = true, false
	other := types.NamespacedName{Namespace: "default", Name: "other"}
	for name, tc := range map[string]struct {
		recording string
		edits     []edit
		reason    v1alpha1.Reason
		action    stall.Action
		proven    bool
		says      string
	}{
		"a missing image":       {"pod-image-missing", nil, "pod-cannot-start", stall.End, proven, `ImagePullBackOff, "Back-off pulling`},
		"the same, unseen":      {"pod-image-missing", []edit{noPods}, "pod-cannot-start", stall.End, proven, "ImagePullBackOff"},
		"an invalid image":      {"pod-image-invalid", nil, "pod-cannot-start", stall.End, proven, "Correct the image's name"},
		"a missing Secret":      {"pod-image-missing", []edit{mainWaits("CreateContainerConfigError")}, "pod-cannot-start", stall.End, proven, `secret \"db\" not found`},
		"a volume, unexplained": {"pod-image-missing", []edit{unpreparedFor(time.Hour)}, "pod-cannot-start", stall.End, unproven, "Events say why"},
		"a volume, explained": {
			"pod-image-missing", []edit{unpreparedFor(3 * time.Minute), func(c *mt.Case) { c.Evidence[0].MountFailure = "no such secret" }},
			"pod-cannot-start", stall.End, proven, "no such secret",
		},
		"a lost machine": {"pod-node-lost", nil, "pod-lost", stall.ForceDeletePods, proven, "would run beside it"},
		"a silent machine": {
			"pod-node-lost", []edit{withPod("pod-node-lost", func(pod *corev1.Pod) { pod.DeletionTimestamp = nil })},
			"pod-lost", stall.ForceDeletePods, unproven, "has not been heard from",
		},
		"a lost machine and a stop": {"pod-node-lost-terminated", nil, "pod-lost", stall.ForceDeletePods, proven, "also marked as Failed"},
		"an abandoned pod":          {"v3.5.15/pod-node-gone-kept", nil, "pod-lost", stall.ForceDeletePods, proven, "still show as running"},
		"an executor":               {"pod-wait-stuck", nil, "executor-stuck", stall.End, unproven, "allowed an hour"},
		"a sidecar":                 {"hang-sidecar-survives", nil, "sidecar-running", stall.KillSidecars, proven, `"helper"`},
		"a crashing agent":          {"http-agent-crashloop", nil, "agent-down", stall.End, proven, "workflowtasksets"},
		"an agent after a stop":     {"http-hook-stopped", nil, "agent-down", stall.End, proven, "creates none"},
		"no agent":                  {"http-agent-crashloop", []edit{noPods, inCluster}, "agent-down", stall.End, unproven, "there is none"},
		"a failed collection":       {"gc-pod-fails", nil, "stuck-deleting", stall.DropArtifactFinalizer, proven, "exited with non-zero exit code"},
		"a refused collection":      {"gc-pod-refused", nil, "stuck-deleting", stall.DropArtifactFinalizer, proven, `"data" of "gc-pod-refused"`},
		"a collection not yet begun": {
			"gc-pod-refused", []edit{merge(`{"status":{"artifactGCStatus":null}}`)}, "stuck-deleting", stall.DropArtifactFinalizer, unproven, "no pod",
		},
		"another's finalizer": {
			"gc-pod-fails", []edit{merge(`{"metadata":{"finalizers":["example.com/x"]}}`)}, "stuck-deleting", stall.NoAction, unproven, "example.com/x",
		},
		"another instance":      {"unclaimed-instance-id", nil, "not-started", stall.NoAction, unproven, `"nobody"`},
		"a place":               {"queued-behind-finished", nil, "not-started", stall.NoAction, unproven, "queued-behind-finished-holder"},
		"a stop in a queue":     {"lock-stop-ignored", nil, "stop-ignored", stall.End, proven, "lock-stop-ignored-holder"},
		"a terminate at a lock": {"v3.7.18/lock-terminate-ignored", nil, "stop-ignored", stall.End, proven, "it was terminated"},
		"an ancestor's lock":    {"lock-own-ancestor", nil, "lock-not-released", stall.End, proven, "waits for this step"},
		"a kept lock":           {"hang-lock-kept-by-finished-task", nil, "lock-not-released", stall.End, proven, `"one" still holds`},
		"a free lock":           {"hang-lock-queue-ghost", nil, "lock-not-released", stall.Nudge, unproven, "shows as free"},
		"a leaked row":          {"lock-database-row-leaked", nil, "lock-not-released", stall.Nudge, unproven, "sync_state"},
		"a leak beside a bystander": {
			"lock-database-row-leaked", []edit{peers(argo.Peer{Key: other, Running: true, Locks: []string{}})},
			"lock-not-released", stall.Nudge, unproven, "sync_state",
		},
		"a suspension":             {"hang-suspended-terminate", nil, "suspended-past-stop", stall.End, proven, "stop or terminate"},
		"a label":                  {"labelled-completed-while-running", nil, "", stall.RemoveCompletedLabel, proven, "labelled as completed"},
		"an incomplete result":     {"hang-result-resource-killed", nil, "task-result", stall.CompleteTaskResults, proven, "stays failed"},
		"a lost result":            {"hang-result-deleted", []edit{inCluster}, "task-result", stall.CompleteTaskResults, proven, "no step uses"},
		"a result not in the file": {"hang-result-deleted", nil, "task-result", stall.CompleteTaskResults, unproven, "not among the objects given"},
		"lost outputs":             {"hang-result-deleted-outputs", []edit{inCluster}, "task-result", stall.End, proven, "outputs may be lost"},
		"a hidden result":          {"result-other-instance", nil, "task-result", stall.RelabelTaskResults, proven, `"other"`},
		"no right to list": {
			"hang-result-deleted", []edit{func(c *mt.Case) { c.TaskResultsErr = errors.New("forbidden") }}, "task-result", stall.NoAction, unproven, "forbidden",
		},
		"a controller":        {"hang-controller-down", nil, "pod-unnoticed", stall.End, unproven, "If it is down"},
		"too large":           {"too-large-last-pass", nil, "pod-unnoticed", stall.End, unproven, "never goes on"},
		"parallelism":         {"hang-daemon-parallelism", nil, "daemon-blocks", stall.RaiseParallelism, proven, "one more pod"},
		"failFast":            {"daemon-failfast-hang", nil, "daemon-blocks", stall.End, proven, "`wfmend retry`"},
		"after the end":       {"hang-daemon-after-end", nil, "daemon-blocks", stall.End, proven, "entrypoint has ended"},
		"never ready":         {"hang-daemon-sidecar-ended", nil, "daemon-blocks", stall.End, proven, `its container "proxy" has ended`},
		"a copied suspension": {"memoized-suspend-hangs", nil, "", stall.End, proven, "--memoized"},
		"an output":           {"hang-missing-output-steps", nil, "missing-output", stall.End, proven, "outputs.parameters.label"},
		"an address":          {"var-skipped-daemon-ip", nil, "missing-output", stall.End, proven, `needs ip of "db"`},
		"a link":              {"hang-unlinked-omitted", nil, "unlinked-task", stall.End, proven, "could hide a failure"},
		"a missing child":     {"hang-missing-child", nil, "", stall.End, proven, "never created"},
		"a memoized resubmit": {"memoized-loop-hangs", nil, "", stall.End, proven, "--memoized"},
		"a reopened group":    {"retry-hangs-withparam", nil, "reopened-group", stall.Restore, proven, "since `argo retry`"},
	} {
		t.Run(name, func(t *testing.T) {
			found := mt.Must(load(tc.recording, tc.edits).Diagnose()).Stall
			if found == nil {
				t.Fatal("not stalled")
			}
			if found.Reason != tc.reason || found.Remedy.Action != tc.action || found.Proven != tc.proven ||
				!strings.Contains(found.Evidence+" "+found.Advice, tc.says) {
				t.Errorf("got %+v", *found)
			}
		})
	}
}

func TestWhatMayStillMoveIsDescribedAndIsNoStall(t *testing.T) {
	other := types.NamespacedName{Namespace: "default", Name: "other"}
	after := func(event func(*argo.Pod) time.Time, wait time.Duration) edit {
		return func(c *mt.Case) { c.Now = event(c.Evidence[0]).Add(wait) }
	}
	unschedulable := withPod("waiting-unschedulable", func(pod *corev1.Pod) {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: "0/1 nodes are available"}}
	})
	executorDies := withPod("pod-wait-stuck", func(pod *corev1.Pod) {
		wait, main := &pod.Status.ContainerStatuses[0], &pod.Status.ContainerStatuses[1]
		wait.State, main.State = main.State, wait.State
	})
	for name, tc := range map[string]struct {
		recording string
		edits     []edit
		says      string
	}{
		"no room":              {"waiting-unschedulable", []edit{unschedulable}, "has no machine yet"},
		"a pull":               {"pod-image-missing", []edit{mainWaits("ContainerCreating")}, "is Pending"},
		"a slow volume":        {"pod-image-missing", []edit{unpreparedFor(9 * time.Minute)}, "is Pending"},
		"a grace period":       {"pod-node-lost", []edit{after(func(pod *argo.Pod) time.Time { return pod.Trouble().KillAt }, 0)}, "is Terminating"},
		"an upload":            {"pod-wait-stuck", []edit{after((*argo.Pod).LastEnd, 59*time.Minute)}, "allows an hour"},
		"a dead executor":      {"pod-wait-stuck", []edit{executorDies}, "still at work although"},
		"a stopping sidecar":   {"hang-sidecar-survives", []edit{after((*argo.Pod).LastEnd, time.Second)}, "being stopped"},
		"an unready daemon":    {"daemon-unready-for-ever", nil, "Running and not ready"},
		"an unseen pod":        {"daemon-unready-for-ever", []edit{noPods}, "has not seen its pod"},
		"an unseen agent":      {"http-agent-crashloop", []edit{noPods}, "the HTTP step"},
		"an interrupted retry": {"waiting-suspended", []edit{merge(`{"metadata":{"annotations":{"wfmend.io/retrying":"x"}}}`)}, "`wfmend retry` to finish"},
		"a lock":               {"waiting-lock-wait", nil, "fair-holder"},
		"a place":              {"queued-behind-finished", []edit{peers(argo.Peer{Key: other, Running: true})}, "default/other"},
		"a lock that another has taken since": {
			"lock-database-row-leaked", []edit{peers(argo.Peer{Key: other, Running: true, Locks: []string{"default/Database/leaked"}})}, "default/other",
		},
		"a lock that another may have taken": {"lock-database-row-leaked", []edit{peers(argo.Peer{Key: other, Running: true})}, "the lock"},
		"a deadline ahead":                   {"hang-suspended-deadline", []edit{after((*argo.Pod).LastEnd, -10*time.Second)}, "`argo resume`"},
	} {
		t.Run(name, func(t *testing.T) {
			hang := mt.Must(load(tc.recording, tc.edits).Diagnose())
			if hang.Stall != nil {
				t.Fatalf("stalled: %+v", *hang.Stall)
			}
			if got := stall.Describe(hang.Input, hang.Waits[0]); !strings.Contains(got, tc.says) {
				t.Errorf("got %q, want %q in it", got, tc.says)
			}
		})
	}
}

func TestAStuckPodIsNoStallWhileAnotherWorks(t *testing.T) {
	c := mt.Load("pod-image-missing")
	c.Evidence = append(c.Evidence, &argo.Pod{Workflow: c.Name(), NodeID: "new", Phase: corev1.PodRunning})
	if hang := mt.Must(c.Diagnose()); hang.Stall != nil || len(hang.Waits) != 1 || len(hang.Stuck) != 1 {
		t.Errorf("got %+v", hang.Diagnosis)
	}
}

func TestADeletionIsNotStuckWhileAPodDeletesTheArtifacts(t *testing.T) {
	c := mt.Load("gc-pod-refused")
	c.Evidence = append(c.Evidence, &argo.Pod{Workflow: c.Name(), Phase: corev1.PodRunning})
	if found := mt.Must(c.Diagnose()).Stall; found != nil {
		t.Errorf("got %+v", *found)
	}
}

func TestTheArchivesCopyOfADeletedWorkflowIsNotStuck(t *testing.T) {
	c := mt.Load("gc-pod-fails")
	c.Merge(`{"metadata":{"labels":{"` + argo.ArchivingLabel + `":"Persisted"}}}`)
	if findings := mt.Must(c.Judge()).Findings; len(findings) > 0 {
		t.Errorf("got %v", findings)
	}
}

func TestAPodThatLongWaitedForRoomGetsTheWholeQuietTimeToStart(t *testing.T) {
	c := mt.Load("pod-image-missing")
	scheduled := c.Now.Add(-time.Minute)
	withPod("pod-image-missing", func(pod *corev1.Pod) {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(scheduled)}}
	})(c)
	if findings := mt.Must(c.Judge()).Findings; len(findings) > 0 {
		t.Errorf("after a minute: got %v", findings)
	}
	if c.Now = scheduled.Add(3 * time.Minute); len(mt.Must(c.Judge()).Findings) != 1 {
		t.Error("after three minutes: not stalled")
	}
}

func TestAWorkflowDoesNotWaitForALockThatItHolds(t *testing.T) {
	c := mt.Load("hang-missing-output-steps")
	c.Merge(`{"spec":{"synchronization":{"mutexes":[{"name":"m"}]}},"status":{"synchronization":{"mutex":{
		"waiting":[{"mutex":"ns/Mutex/m","holder":"ns/other"}],"holding":[{"mutex":"ns/Mutex/m","holder":"ns/` + c.Name() + `"}]}}}}`)
	if hang := mt.Must(c.Diagnose()); hang.Stall == nil || hang.Stall.Reason != v1alpha1.ReasonMissingOutput {
		t.Errorf("got %+v", hang.Diagnosis)
	}
}

package witness

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/repair"
)

func pod(workflow types.UID, node string) *argo.Pod {
	return &argo.Pod{WorkflowUID: workflow, NodeID: node}
}

func runs(groups int) []v1alpha1.EarlierRun {
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	run := v1alpha1.EarlierRun{UID: "a", StartedAt: start, FinishedAt: start.Add(time.Hour)}
	for i := range groups {
		run.Groups = append(run.Groups, v1alpha1.EarlierGroup{
			Node: fmt.Sprint("pipeline-x7k2p-", uint32(i+1)*2654435761), Phase: "Failed", Message: "child failed",
			StartedAt: start.Add(time.Duration(i) * 7 * time.Second), FinishedAt: start.Add(time.Duration(i) * 61 * time.Second),
		})
	}
	return []v1alpha1.EarlierRun{run}
}

func TestWhatIsKeptIsRecalledWholeAndTakesLittleMemory(t *testing.T) {
	w, holds := New(nil), []v1alpha1.Hold{{Node: "db", Reason: v1alpha1.ReasonDiedFirst}}
	w.Keep("team", "a", repair.Evidence{Holds: holds, Earlier: runs(10)}, true)
	got := w.Recall("a")
	gotHolds, gotRuns := got.Holds, got.Earlier
	if diff := cmp.Diff(holds, gotHolds) + cmp.Diff(runs(10), gotRuns); diff != "" {
		t.Error(diff)
	}
	if w.runs.used == 0 || w.runs.used > 400 {
		t.Errorf("ten groups take %d bytes", w.runs.used)
	}
}

// endedAfter gives the evidence of a run of ten groups that ended this many hours after the others began.
func endedAfter(hours int) repair.Evidence {
	evidence := repair.Evidence{Holds: []v1alpha1.Hold{{Node: "db"}}, Earlier: runs(10)}
	evidence.Earlier[0].FinishedAt = evidence.Earlier[0].StartedAt.Add(time.Duration(hours) * time.Hour)
	return evidence
}

func TestTheNamespaceWithTheMostRunsGivesUpItsOldestAndFirstThoseThatSucceeded(t *testing.T) {
	var dropped []string
	w := New(func(namespace string) { dropped = append(dropped, namespace) })
	w.runs.limit = 9 * len(w.packer.pack(runs(10))) / 2
	w.Keep("large", "failed at 5", endedAfter(5), true)
	w.Keep("large", "failed at 2", endedAfter(2), true)
	w.Keep("large", "succeeded at 9", endedAfter(9), false)
	w.Keep("large", "failed at 7", endedAfter(7), true)
	w.Keep("small", "other at 1", endedAfter(1), false)
	w.Keep("large", "failed at 8", endedAfter(8), true)
	w.Keep("large", "failed at 3", endedAfter(3), true)
	var kept []types.UID
	for _, uid := range slices.Sorted(maps.Keys(w.workflows)) {
		evidence := w.Recall(uid)
		if evidence.Earlier != nil {
			kept = append(kept, uid)
		}
		if len(evidence.Holds) != 1 {
			t.Errorf("%s lost its objection", uid)
		}
	}
	want := []types.UID{"failed at 5", "failed at 7", "failed at 8", "other at 1"}
	if diff := cmp.Diff(want, kept) + cmp.Diff([]string{"large", "large", "large"}, dropped); diff != "" {
		t.Error(diff)
	}
}

func TestADeletedDaemonOutlastsAnyNumberOfAnotherNamespacesDaemons(t *testing.T) {
	w := New(nil)
	w.PodDeleted("small", pod("a", "daemon"), true)
	for i := range 2 * maxDeletedPods {
		w.PodDeleted("large", pod("b", fmt.Sprint(i)), true)
	}
	if len(w.Pods("a")) != 1 || len(w.Pods("b")) != maxDeletedPods-1 {
		t.Errorf("the namespaces have %d and %d pods", len(w.Pods("a")), len(w.Pods("b")))
	}
}

func TestADeletedDaemonOutlastsAnyNumberOfOtherPods(t *testing.T) {
	w := New(nil)
	w.PodDeleted("team", pod("a", "daemon"), true)
	for i := range maxDeletedPods + 1 {
		w.PodDeleted("team", pod(types.UID(fmt.Sprint(i)), "step"), false)
	}
	if !w.Pods("a")["daemon"].Deleted || w.Pods("0") != nil || len(w.workflows) != 1+maxDeletedPods {
		t.Errorf("the daemon is %v, the oldest other pod %v, and there are %d Workflows", w.Pods("a"), w.Pods("0"), len(w.workflows))
	}
}

func TestAPodThatReplacesADeletedOneIsNotEvictedInItsPlace(t *testing.T) {
	w := New(nil)
	w.PodDeleted("team", pod("a", "step"), false)
	w.SawPod(pod("a", "step"))
	for i := range maxDeletedPods + 1 {
		w.PodDeleted("team", pod("b", fmt.Sprint(i)), false)
	}
	if got, ok := w.Pods("a")["step"]; !ok || got.Deleted {
		t.Errorf("got %v", w.Pods("a"))
	}
}

func TestNothingIsLeftOfADeletedWorkflowWhicheverGoesFirst(t *testing.T) {
	w := New(nil)
	w.Keep("team", "a", repair.Evidence{Holds: []v1alpha1.Hold{{Node: "db"}}, Stops: []v1alpha1.Stop{{Node: "cache"}}, Earlier: runs(2)}, true)
	w.SawPod(pod("a", "early"))
	w.SawPod(pod("a", "late"))
	w.PodDeleted("team", pod("a", "early"), true)
	w.WorkflowDeleted("a")
	w.SawPod(pod("a", "late"))
	w.PodDeleted("team", pod("a", "late"), true)
	w.WorkflowDeleted("never seen")
	if len(w.workflows)+w.deletedDaemons.used+w.runs.used != 0 {
		t.Errorf("%d Workflows, %d pods and %d bytes are left", len(w.workflows), w.deletedDaemons.used, w.runs.used)
	}
}

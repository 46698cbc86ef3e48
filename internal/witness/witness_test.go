package witness

import (
	"fmt"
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
	w, holds := New(), []v1alpha1.Hold{{Node: "db", Reason: v1alpha1.ReasonDiedFirst}}
	w.Keep("a", repair.Evidence{Holds: holds, Earlier: runs(10)}, true)
	got := w.Recall("a")
	gotHolds, gotRuns := got.Holds, got.Earlier
	if diff := cmp.Diff(holds, gotHolds) + cmp.Diff(runs(10), gotRuns); diff != "" {
		t.Error(diff)
	}
	if w.runBytes == 0 || w.runBytes > 400 {
		t.Errorf("ten groups take %d bytes", w.runBytes)
	}
}

func TestHalfOfTheRoomForRunsIsKeptForWorkflowsThatFailed(t *testing.T) {
	w, holds := New(), []v1alpha1.Hold{{Node: "db"}}
	w.maxRunBytes = 4 * len(w.packer.pack(runs(10)))
	var kept []bool
	for i, failed := range []bool{false, false, false, true, true, true} {
		uid := types.UID(fmt.Sprint(i))
		w.Keep(uid, repair.Evidence{Holds: holds, Earlier: runs(10)}, failed)
		got := w.Recall(uid)
		gotHolds, gotRuns := got.Holds, got.Earlier
		kept = append(kept, gotRuns != nil)
		if len(gotHolds) != 1 {
			t.Errorf("Workflow %d lost its objection", i)
		}
	}
	if diff := cmp.Diff([]bool{true, true, false, true, true, false}, kept); diff != "" {
		t.Error(diff)
	}
}

func TestADeletedDaemonOutlastsAnyNumberOfOtherPods(t *testing.T) {
	w := New()
	w.PodDeleted(pod("a", "daemon"), true)
	for i := range maxDeletedPods + 1 {
		w.PodDeleted(pod(types.UID(fmt.Sprint(i)), "step"), false)
	}
	if !w.Pods("a")["daemon"].Deleted || w.Pods("0") != nil || len(w.workflows) != 1+maxDeletedPods {
		t.Errorf("the daemon is %v, the oldest other pod %v, and there are %d Workflows", w.Pods("a"), w.Pods("0"), len(w.workflows))
	}
}

func TestAPodThatReplacesADeletedOneIsNotEvictedInItsPlace(t *testing.T) {
	w := New()
	w.PodDeleted(pod("a", "step"), false)
	w.SawPod(pod("a", "step"))
	for i := range maxDeletedPods + 1 {
		w.PodDeleted(pod("b", fmt.Sprint(i)), false)
	}
	if got, ok := w.Pods("a")["step"]; !ok || got.Deleted {
		t.Errorf("got %v", w.Pods("a"))
	}
}

func TestNothingIsLeftOfADeletedWorkflowWhicheverGoesFirst(t *testing.T) {
	w := New()
	w.Keep("a", repair.Evidence{Holds: []v1alpha1.Hold{{Node: "db"}}, Stops: []v1alpha1.Stop{{Node: "cache"}}, Earlier: runs(2)}, true)
	w.SawPod(pod("a", "early"))
	w.SawPod(pod("a", "late"))
	w.PodDeleted(pod("a", "early"), true)
	w.WorkflowDeleted("a")
	w.SawPod(pod("a", "late"))
	w.PodDeleted(pod("a", "late"), true)
	w.WorkflowDeleted("never seen")
	if len(w.workflows)+w.deletedDaemons.Len()+w.runBytes != 0 {
		t.Errorf("%d Workflows, %d pods and %d bytes are left", len(w.workflows), w.deletedDaemons.Len(), w.runBytes)
	}
}

package rules_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
)

// skewed moves every time that the daemon's machine wrote.
func skewed(by time.Duration) edit {
	return onPod(".db", func(pod *argo.Pod) {
		pod.Clock.FirstStart, pod.Clock.LastStart = pod.Clock.FirstStart.Add(by), pod.Clock.LastStart.Add(by)
		for i := range pod.Ended {
			pod.Ended[i].FinishedAt = pod.Ended[i].FinishedAt.Add(by)
		}
	})
}

// startedAtOnce gives the daemon's pod the times of one that was scheduled and started in the second of its node.
func startedAtOnce(c *mt.Case) {
	start := timeOf(c, ".db", "startedAt")
	c.Pod(".db").Clock = argo.PodClock{ScheduledAt: start, FirstStart: start, LastStart: start}
}

func clientEndsAfterDAG(offset time.Duration) edit {
	return func(c *mt.Case) {
		c.Node(".client")["finishedAt"] = argo.FormatTime(timeOf(c, "", "finishedAt").Add(offset))
	}
}

func sidecarEnds(reason string, code int, afterDAG time.Duration) edit {
	return func(c *mt.Case) {
		end := argo.Container{Name: "proxy", Reason: reason, ExitCode: code, FinishedAt: timeOf(c, "", "finishedAt").Add(afterDAG)}
		c.Pod(".db").EndedSidecars = []argo.Container{end}
	}
}

func recordedStop(startedAt string) edit {
	return func(c *mt.Case) {
		c.Annotate(fmt.Sprintf(`{"version":1,"run":{"uid":%q},"stops":[{"node":%q,"nodeStartedAt":%q}]}`,
			mt.At(c.Workflow, "metadata")["uid"], c.Node(".db")["id"], startedAt))
	}
}

func TestADaemonNeedsItsPod(t *testing.T) {
	lastSecond := diesAt("", 0)
	ownStop := func(c *mt.Case) { recordedStop(c.Node(".db")["startedAt"].(string))(c) }
	cases := table{}
	cases.add("no pod", "likely", noPods)
	cases.add("no pod, accepted", "Succeeded", noPods, acceptLikely)
	cases.add("its pod was last seen running", "likely", onPod(".db", func(pod *argo.Pod) { pod.Ended = nil }))
	cases.add("no pod, but a record of it", "Succeeded", noPods, ownStop)
	cases.add("a record of another daemon of that name", "likely", noPods, recordedStop("2020-01-01T00:00:00Z"))
	cases.add("a record does not outweigh the pod", "died-first", ownStop, diesAt("", -time.Second))
	cases.add("accepting overrides no objection", "died-first", acceptLikely, diesAt("", -time.Second))
	cases.add("accepting overrides no other hold", "changes-retry", noPods, acceptLikely,
		merge(`{"status":{"phase":"Failed"}}`), set(".client", "phase", "Failed"))

	cases.add("in the last second, after the work", "Succeeded", lastSecond, clientEndsAfterDAG(-time.Second))
	cases.add("in the last second, with the work", "likely", lastSecond, clientEndsAfterDAG(0))
	cases.add("in the last second, before the work", "died-first", lastSecond, clientEndsAfterDAG(time.Second), acceptLikely)
	cases.add("in the last second, beside work without an end", "likely", lastSecond, set(".client", "finishedAt", nil),
		onPod(".client", func(pod *argo.Pod) { pod.Ended = nil }))

	cases.add("a native sidecar was stopped too", "Succeeded", sidecarEnds("Error", 143, time.Second))
	cases.add("a native sidecar ran out of memory", "died-first", sidecarEnds("OOMKilled", 137, time.Second))
	cases.add("a sidecar left early with 0", "died-first", sidecarEnds("Completed", 0, -10*time.Second))

	cases.add("a fast clock hides a crash", "likely", startedAtOnce, diesAt("", -10*time.Second), skewed(20*time.Second))
	cases.add("a fast clock, and a stop", "Succeeded", startedAtOnce, skewed(20*time.Second))
	cases.add("a slow clock, and a stop", "Succeeded", startedAtOnce, skewed(-5*time.Second))
	cases.add("a slow clock, and a crash", "died-first", startedAtOnce, diesAt("", -10*time.Second), skewed(-5*time.Second))

	neverMarked := set(".db", "progress", "0/1")
	cases.add("never marked, although it outlived the work", "unproven", neverMarked, acceptLikely)
	cases.add("never marked, and died during the work", "", neverMarked, diesAt(".client", -time.Second))
	cases.run(t, "daemon-sigterm", ".db")
}

func TestALikelyFindingShowsItsChangeAndAnAcceptedOneItsBasis(t *testing.T) {
	c := mt.Load("daemon-sigterm")
	noPods(c)
	if f := mt.Must(c.Judge()).Findings[0]; f.Verdict != v1alpha1.VerdictHold || f.To != argo.Succeeded {
		t.Errorf("got %+v, want a hold that shows Succeeded", f)
	}
	c.Policy = mt.Must(c.Policy.Tuned(v1alpha1.RepairPolicySpec{AcceptLikely: true}))
	if written := mt.Must(c.Repair()).Written; len(written) != 1 || written[0].Basis != v1alpha1.BasisAssumed {
		t.Errorf("got %+v, want one assumed repair", written)
	}
}

package rules_test

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
)

// waits are the ways in which a quiet Workflow can still move, as edits of one finished Pod node.
func waits(node string) map[string][]edit {
	as := func(kind string) edit {
		return func(c *mt.Case) { c.Node(node)["phase"], c.Node(node)["type"] = "Running", kind }
	}
	alive := onPod(node, func(p *argo.Pod) { p.Phase, p.Ended = corev1.PodRunning, nil })
	return map[string][]edit{
		"pending pod": {set(node, "phase", "Pending"), alive}, "running pod": {as("Pod"), alive},
		"a pod that the file lacks": {as("Pod"), noPods},
		"suspend":                   {as("Suspend")}, "HTTP": {as("HTTP")}, "plugin": {as("Plugin")},
		"backoff":            {as("Retry"), set(node, "message", "Backoff for 20 minutes")},
		"a node's lock":      {as("Steps"), set(node, "synchronizationStatus", mt.Object{"waiting": "ns/Mutex/m"})},
		"suspended Workflow": {merge(`{"spec":{"suspend":true}}`)},
		"queued Workflow":    {merge(`{"status":{"phase":"Pending"}}`)},
		"the Workflow's lock": {merge(`{"spec":{"synchronization":{}},
			"status":{"synchronization":{"semaphore":{"waiting":[{}]}}}}`)},
		"a pod without a node": {func(c *mt.Case) {
			c.Evidence = append(c.Evidence, &argo.Pod{Workflow: c.Name(), NodeID: "new", Phase: corev1.PodPending})
		}},
	}
}

func quietFor(d time.Duration, lastNode string) edit {
	return func(c *mt.Case) { c.Now = timeOf(c, lastNode, "finishedAt").Add(d) }
}

func TestStalled(t *testing.T) {
	cases := table{}
	for name, edits := range waits(".job") {
		cases.add(name, "", append(edits, remove(".service"), onTemplate("top", "dag", nil))...)
	}
	pending := set(".job", "phase", "Pending")
	withoutItsPod := onPod(".job", func(p *argo.Pod) { p.WorkflowUID = "other" })
	cases.add("not yet", "", quietFor(3*time.Minute-time.Second, ".job"))
	cases.add("due", "report", quietFor(3*time.Minute, ".job"))
	cases.add("a Pending node with no pod", "report", pending, set(".job", "message", nil), withoutItsPod)
	cases.add("a pod that the quota refuses", "", pending, set(".job", "message", "exceeded quota"), withoutItsPod,
		onTemplate("top", "dag", nil))
	cases.add("an agent pod", "report", func(c *mt.Case) {
		c.Evidence = append(c.Evidence, &argo.Pod{Workflow: c.Name(), Phase: corev1.PodRunning, Agent: true})
	})
	cases.add("a timestamp years ahead", "report", set(".job", "finishedAt", "2200-01-01T00:00:00Z"))
	cases.run(t, "daemon-failfast-hang", "stalled")
}

func TestASuspendStepThatArgoWillNeverComeToIsNoWait(t *testing.T) {
	cases := table{}
	cases.add("reachable", "")
	cases.add("in a step group of a closed template", "report", set("[0].hold", "phase", "Failed"), remove("[0].want"))
	cases.run(t, "waiting-mutex", "stalled")
}

func TestOnlyALockThatNothingWillReleaseIsAStall(t *testing.T) {
	says := func(message string) edit { return set(".two", "message", message) }
	cases := table{}
	cases.add("kept by a finished task", "report")
	cases.add("held by another Workflow", "", merge(`{"status":{"synchronization":{"mutex":{"holding":null}}}}`))
	cases.add("a semaphore that others hold too", "", says("Waiting for ns/ConfigMap/a/b lock. Lock status: 0/2"))
	cases.add("a database's count of holders", "", says("Waiting for ns/Database/a lock (sem/a). Lock status: 1/2"))
	cases.run(t, "hang-lock-kept-by-finished-task", "stalled")
}

func TestAPodsEndAndADeadlineStartTheQuietTime(t *testing.T) {
	for name, event := range map[string]func(*mt.Case) time.Time{
		"hang-controller-down":    func(c *mt.Case) time.Time { return c.Pod("[0].job").LastEnd() },
		"hang-sidecar-survives":   func(c *mt.Case) time.Time { return c.Pod("[0].job").Leftover.KilledAt },
		"hang-suspended-deadline": func(c *mt.Case) time.Time { return timeOf(c, "", "startedAt").Add(40 * time.Second) },
	} {
		c := mt.Load(name)
		due := event(c).Add(3 * time.Minute)
		if name == "hang-controller-down" {
			due = event(c).Add(10 * time.Minute) // Its cause is not proven.
		}
		c.Now = due.Add(-time.Second)
		if r := mt.Must(c.Judge()); len(r.Findings) > 0 || !r.NextCheck.Equal(due) {
			t.Errorf("%s: got %v until %s, want nothing until %s", name, mt.Says(r), r.NextCheck, due)
		}
		c.Now = due
		if stallOf(c) == nil {
			t.Errorf("%s is not stalled at %s", name, due)
		}
	}
}

func TestALostTaskResultIsToldFromAControllerThatIsDown(t *testing.T) {
	another := []*argo.TaskResult{{Workflow: "healthy-group-unseen", NodeID: "another"}}
	for want, results := range map[v1alpha1.Reason][]*argo.TaskResult{v1alpha1.ReasonTaskResult: another, v1alpha1.ReasonPodUnnoticed: nil} {
		c := mt.Load("hang-controller-down")
		c.TaskResults = results
		if got := stallOf(c).Reason; got != want {
			t.Errorf("with %d results: got %s, want %s", len(results), got, want)
		}
	}
}

func TestNamesInACommandStayWords(t *testing.T) {
	const hostile = `a b'; echo "$(id)" #`
	c := mt.Load("hang-lock-kept-by-finished-task")
	mt.At(c.Workflow, "metadata")["name"], mt.At(c.Workflow, "metadata")["namespace"] = hostile, hostile
	script := `wfmend() { printf '%s\n' "$@"; }; ` + stallOf(c).Advice.Command
	got := string(mt.Must(exec.CommandContext(t.Context(), "sh", "-c", script).Output()))
	if want := "free\n" + hostile + "\n-n\n" + hostile + "\n"; got != want {
		t.Errorf("the shell read %q, want %q", got, want)
	}
}

func TestTheQuietTimeIsExplained(t *testing.T) {
	for recording, wants := range map[string][]string{
		"waiting-suspend":         {`waiting for the suspend step "approve"`},
		"waiting-lock-wait":       {"Mutex/fair"},
		"waiting-daemon-failfast": {`waiting for the pod of "slow"`},
		"hang-unlinked-omitted":   {`looks stalled: the task "use"`, "counts as stalled from"},
		"retry-hangs-dag":         {"looks stalled", "blocking-group judges it from"},
	} {
		c := mt.Load(recording)
		c.Now = mt.Must(c.Judge()).LastMoved.Add(20 * time.Second)
		if quiet := mt.Must(c.Judge()); len(quiet.Waiting)+len(quiet.Findings) > 0 {
			t.Errorf("%s: unasked, got %q and %v", recording, quiet.Waiting, mt.Says(quiet))
		}
		c.Policy.Rules.Explain = true
		got := strings.Join(mt.Must(c.Judge()).Waiting, " ")
		for _, want := range wants {
			if !strings.Contains(got, want) {
				t.Errorf("%s: got %q, want %q in it", recording, got, want)
			}
		}
	}
}

func TestNextCheckIsWhenAQuietTimeIsUp(t *testing.T) {
	c := mt.Load("retry-hangs-withparam")
	moved := timeOf(c, ".gate", "finishedAt")
	for quiet, want := range map[time.Duration]time.Time{time.Minute + time.Second: moved.Add(3 * time.Minute), time.Hour: {}} {
		c.Now = moved.Add(quiet)
		if got := mt.Must(c.Judge()).NextCheck; !got.Equal(want) {
			t.Errorf("after %s: %s, want %s", quiet, got, want)
		}
	}
}

func TestRepairCountsAsAMove(t *testing.T) {
	c := mt.Load("retry-hangs-withparam")
	quietFor(time.Hour, ".gate")(c)
	mt.Must(c.Repair())
	stallsAt := c.Now.Add(3 * time.Minute)
	c.Now = c.Now.Add(time.Minute)
	if r := mt.Must(c.Judge()); len(r.Findings) > 0 || !r.NextCheck.Equal(stallsAt) {
		t.Errorf("got %v until %s, want no finding for 3 minutes", mt.Says(r), r.NextCheck)
	}
}

func TestAnUnlinkedTaskStopsArgoOnlyWhileNoTargetDecidesTheDAG(t *testing.T) {
	failFastOff := func(c *mt.Case) { mt.At(template(c, "d1"), "dag")["failFast"] = false }
	failFastOn := func(c *mt.Case) { mt.At(template(c, "d1"), "dag")["failFast"] = true }
	succeededTarget := set(".gate11", "phase", "Succeeded")
	for name, tc := range map[string]struct {
		edits []edit
		want  v1alpha1.Reason
	}{
		"no target has failed":           {[]edit{failFastOn, succeededTarget}, v1alpha1.ReasonUnlinkedTask},
		"one has, and the DAG waits":     {[]edit{failFastOff}, v1alpha1.ReasonUnlinkedTask},
		"one has, and the DAG fails now": {[]edit{failFastOn}, ""},
	} {
		c := mt.Load("hang-unlinked-by-hook")
		for _, edit := range tc.edits {
			edit(c)
		}
		if got := stallOf(c).Reason; got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

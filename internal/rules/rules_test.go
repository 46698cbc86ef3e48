package rules_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/wfmend/wfmend/internal/argo"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
)

type edit = func(*mt.Case)

// table maps a case's name to its edits of a recording, and to what mt.Says must then give for one node.
type table map[string]struct {
	want  string
	edits []edit
}

func (cases table) add(name, want string, edits ...edit) {
	row := cases[name]
	row.want, row.edits = want, edits
	cases[name] = row
}

func (cases table) run(t *testing.T, recording, node string) {
	for name, row := range cases {
		t.Run(name, func(t *testing.T) {
			c := mt.Load(recording)
			for _, edit := range row.edits {
				edit(c)
			}
			if says := mt.Says(mt.Must(c.Judge())); says[node] != row.want {
				t.Errorf("%s: got %q, want %q, in %v", node, says[node], row.want, says)
			}
		})
	}
}

func set(node, field string, value any) edit { return func(c *mt.Case) { c.Node(node)[field] = value } }
func merge(patch string) edit                { return func(c *mt.Case) { c.Merge(patch) } }
func noPods(c *mt.Case)                      { c.Evidence = nil }

func onPod(node string, change func(*argo.Pod)) edit { return func(c *mt.Case) { change(c.Pod(node)) } }

// remove deletes a node and the edges to it, as a retry does.
func remove(node string) edit {
	return func(c *mt.Case) {
		id := c.Node(node)["id"].(string)
		delete(c.Nodes(), id)
		text := strings.NewReplacer(`,"`+id+`"`, "", `"`+id+`",`, "", `"`+id+`"`, "").Replace(string(mt.JSON(c.Workflow)))
		c.Workflow = mt.Decode([]byte(text))
	}
}

// replace edits the Workflow as text.
func replace(old, text string) edit {
	return func(c *mt.Case) {
		raw := string(mt.JSON(c.Workflow))
		if !strings.Contains(raw, old) {
			panic("no " + old)
		}
		c.Workflow = mt.Decode([]byte(strings.Replace(raw, old, text, 1)))
	}
}

func timeOf(c *mt.Case, node, field string) time.Time {
	return mt.Must(time.Parse(time.RFC3339, c.Node(node)[field].(string)))
}

// diesAt moves the end of the daemon's containers to an offset from the end of another node.
func diesAt(node string, offset time.Duration) edit {
	return func(c *mt.Case) {
		for i := range c.Pod(".db").Ended {
			c.Pod(".db").Ended[i].FinishedAt = timeOf(c, node, "finishedAt").Add(offset)
		}
	}
}

// retried gives the run and a boundary the times that a later retry leaves.
func retried(boundary string) edit {
	return func(c *mt.Case) {
		c.Node(boundary)["startedAt"], c.Node(boundary)["finishedAt"] = "2030-01-01T00:00:00Z", "2030-01-01T00:01:00Z"
		c.Merge(`{"status":{"startedAt":"2030-01-01T00:00:00Z"}}`)
	}
}

func TestDaemonTeardown(t *testing.T) {
	const annotation = `{"annotations":{"workflows.argoproj.io/progress":"1/1"}}`
	cases := table{}
	for route, void := range map[string]edit{
		"podMetadata":      merge(`{"spec":{"podMetadata":` + annotation + `}}`),
		"templateDefaults": merge(`{"spec":{"templateDefaults":{"metadata":` + annotation + `}}}`),
		"podSpecPatch":     merge(`{"spec":{"podSpecPatch":"ARGO_PROGRESS_FILE"}}`),
		"stored spec":      merge(`{"status":{"storedWorkflowTemplateSpec":{"podMetadata":` + annotation + `}}}`),
		"annotation":       replace(`"daemon":true,"inputs":{},"metadata":{}`, `"daemon":true,"metadata":`+annotation),
		"progress file":    replace("exec sleep 600", "echo 1/1 >$ARGO_PROGRESS_FILE"),
		"an input":         set(".db", "inputs", mt.Object{"script": "/var/run/argo/progress"}),
		"no template":      set(".db", "templateName", "other"),
		"another value":    set(".db", "progress", "2/2"),
	} {
		cases.add("void by "+route, "unproven", void, noPods)
		cases.add("void by "+route+", proven by the pod", "Succeeded", void)
	}
	setsProgress := onPod(".db", func(p *argo.Pod) { p.SetsProgress = true })
	cases.add("void by the pod, in a failed boundary", "unproven", setsProgress, set("", "phase", "Failed"))
	cases.add("crashed", "", set(".db", "progress", "0/1"))
	cases.add("never ready", "", set(".db", "podIP", nil))
	cases.add("not completed", "", merge(`{"metadata":{"labels":null}}`))
	cases.add("ended with its boundary", "Succeeded", diesAt("", 0))
	cases.add("ended a second before", "died-first", diesAt("", -time.Second))
	cases.add("another Workflow's pod", "Succeeded", diesAt("", -time.Second), onPod(".db", func(p *argo.Pod) { p.WorkflowUID = "other" }))
	cases.add("no exit code", "unproven", noPods, set(".db", "message", nil), set(".db", "outputs", nil))
	cases.add("no boundary time", "unproven", set("", "finishedAt", nil))

	exits1 := set(".db", "message", "main: Error (exit code 1)")
	cases.add("exit 1", "exit-code", exits1)
	cases.add("exit 1, allowed", "Succeeded", exits1, func(c *mt.Case) { c.Policy.Rules.DaemonExitCodes = []int{1, 143} })

	lost, clientFails := merge(`{"status":{"phase":"Failed"}}`), set(".client", "phase", "Failed")
	cases.add("its client failed", "changes-retry", lost, clientFails)
	cases.add("its client failed, allowed", "Succeeded", lost, clientFails, func(c *mt.Case) { c.Policy.Rules.AllowRetryChange = true })
	cases.add("only the exit handler failed", "Succeeded", lost, set(".onExit", "phase", "Failed"))

	for how, replaced := range map[string]edit{
		"retried": retried(""),
		"rebuilt": func(c *mt.Case) {
			c.Node("")["message"], c.Node("")["finishedAt"] = "wfmend: x", "2030-01-01T00:00:00Z"
		},
	} {
		cases.add(how+" boundary is no objection", "Succeeded", replaced)
		cases.add(how+" boundary is no proof", "unproven", replaced, setsProgress)
		cases.add(how+" boundary, died before its client ended", "died-first", replaced, diesAt(".client", -time.Second))
		cases.add(how+" boundary, died before its client began", "died-first", replaced, diesAt(".client", -11*time.Second))
	}
	cases.add("a client that the retry ran again", "Succeeded", retried(""),
		set(".client", "startedAt", "2030-01-01T00:00:00Z"), set(".client", "finishedAt", "2030-01-01T00:00:30Z"))
	cases.run(t, "daemon-sigterm", ".db")
}

func TestContainerSetDaemon(t *testing.T) {
	const db = "[0].inner[0].db"
	early := func(c *mt.Case) { c.Node(db + ".side")["finishedAt"] = c.Node(db)["finishedAt"] }
	cases := table{}
	cases.add("a container ended early", "died-first", noPods, early)
	cases.add("a container ended early, before a retry", "died-first", noPods, early, retried("[0].inner"))
	cases.add("all were stopped, before a retry", "Succeeded", noPods, retried("[0].inner"))
	cases.add("a container ran out of memory", "died-first", noPods, set(db+".side", "message", "side: OOMKilled (exit code 137): "))
	cases.run(t, "daemon-containerset", db)
}

// A daemon is repaired without its pod only if its template is found.
func TestTemplatesAreFoundInEachPlace(t *testing.T) {
	stored := func(key string) edit {
		return merge(fmt.Sprintf(`{"status":{"storedTemplates":{%q:{"name":"x"}}}}`, key))
	}
	named := func(c *mt.Case) { c.Evidence, c.Node(".db")["templateName"] = nil, "x" }
	ref := func(cluster bool) edit {
		return set(".db", "templateRef", mt.Object{"name": "lib", "template": "x", "clusterScope": cluster})
	}
	cases := table{}
	cases.add("stored spec", "Succeeded", named, merge(`{"status":{"storedWorkflowTemplateSpec":{"templates":[{"name":"x"}]}}}`))
	cases.add("templateRef", "Succeeded", named, ref(false), stored("namespaced/lib/x"))
	cases.add("cluster templateRef", "Succeeded", named, ref(true), stored("cluster/lib/x"))
	cases.add("the wrong scope", "unproven", named, ref(true), stored("namespaced/lib/x"))
	cases.add("caller's scope", "Succeeded", named, set(".db", "templateScope", "cluster/lib"), stored("cluster/lib/x"))
	cases.add("bare scope", "Succeeded", named, set(".db", "templateScope", "lib"), stored("namespaced/lib/x"))
	cases.add("a local namesake", "unproven", noPods, set(".db", "templateScope", "lib"))
	cases.add("inline", "Succeeded", noPods, set(".db", "templateName", nil), replace(`"template":"db"`, `"inline":{"daemon":true}`))
	cases.run(t, "daemon-sigterm", ".db")
}

func TestUnfinishedPod(t *testing.T) {
	running := set(".client", "phase", "Running")
	ends := func(containers ...argo.Container) edit {
		return onPod(".client", func(p *argo.Pod) { p.Phase, p.Ended = corev1.PodFailed, containers })
	}
	ok := argo.Container{Name: "main"}
	cases := table{}
	cases.add("its pod succeeded", "Succeeded", running)
	cases.add("main failed", "Failed", running, ends(argo.Container{Name: "main", ExitCode: 1}))
	cases.add("wait failed", "Error", running, ends(ok, argo.Container{Name: "wait", ExitCode: 64}))
	cases.add("sidecar stopped", "Succeeded", running, ends(ok, argo.Container{Name: "proxy", ExitCode: 143, Reason: "Error"}))
	cases.add("sidecar out of memory", "Failed", running, ends(ok, argo.Container{Name: "proxy", ExitCode: 137, Reason: "OOMKilled"}))
	cases.add("evicted", "Failed", running, ends(ok), onPod(".client", func(p *argo.Pod) { p.Failure = "Evicted" }))
	cases.add("synced exit code", "Succeeded", running, noPods)
	cases.add("unsynced exit code", "pod-unknown", running, noPods, set(".client", "taskResultSynced", false))
	cases.add("exit code copied by a resubmit", "pod-unknown", noPods, set(".client", "phase", "Pending"), set(".client", "startedAt", nil))
	cases.add("a declared output is lacking", "pod-unknown", running, noPods,
		replace(`"name":"client","outputs":{}`, `"name":"client","outputs":{"parameters":[{"name":"p"}]}`))
	cases.run(t, "daemon-sigterm", ".client")
}

func TestGroupMembers(t *testing.T) {
	running := set("", "phase", "Running")
	cases := table{}
	cases.add("all there", "Succeeded", running)
	cases.add("a task is missing", "Failed", running, remove(".client"))
	cases.add("a task that may have been omitted is missing", "unproven", running, remove(".client"), replace(`"depends":"db"`, `"depends":"db.Failed"`))
	cases.add("a task's namesake lies elsewhere", "Failed", running, set(".db", "progress", "0/1"), set(".db", "boundaryID", nil), remove(".client"))
	cases.add("a failed namesake lies elsewhere", "unproven", running, set(".db", "boundaryID", nil))
	cases.add("a task errored", "Error", running, set(".client", "phase", "Error"))
	cases.add("its daemon crashed", "unproven", running, set(".db", "progress", "0/1"))
	cases.add("no template", "unproven", running, set("", "templateName", "other"))
	cases.add("a child does not exist", "unproven", running, set("", "children", []string{"gone"}))
	cases.add("a declared output is lacking", "unproven", running, replace(`"name":"main","outputs":{}`, `"name":"main","outputs":{"artifacts":[{"name":"a"}]}`))
	cases.add("it waits for a pod", "pod-unknown", running, noPods, set(".client", "phase", "Running"), set(".client", "outputs", nil))
	cases.run(t, "daemon-sigterm", "")
}

// waits are the ways in which a quiet Workflow can still move, as edits of one finished Pod node.
func waits(node string) map[string][]edit {
	as := func(kind string) edit {
		return func(c *mt.Case) { c.Node(node)["phase"], c.Node(node)["type"] = "Running", kind }
	}
	return map[string][]edit{
		"pending pod": {set(node, "phase", "Pending")}, "running pod": {as("Pod")},
		"suspend": {as("Suspend")}, "HTTP": {as("HTTP")}, "plugin": {as("Plugin")},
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
		cases.add(name, "", edits...)
	}
	cases.add("not yet", "", quietFor(10*time.Minute-time.Second, ".job"))
	cases.add("due", "report", quietFor(10*time.Minute, ".job"))
	cases.run(t, "daemon-failfast-hang", "stalled")
}

func TestBlockingGroup(t *testing.T) {
	cases := table{}
	for name, edits := range waits(".inner.gen") {
		cases.add(name, "", edits...)
	}
	cases.add("not yet", "", quietFor(5*time.Minute-time.Second, ".gate"))
	cases.add("due", "Succeeded", quietFor(5*time.Minute, ".gate"))
	cases.add("Argo has not run since the retry", "", remove(".gate"))
	cases.add("nor set a phase", "", remove(".gate"), merge(`{"status":{"phase":null}}`))
	cases.add("the new work is not downstream", "", set(".middle", "children", nil))
	cases.add("a dependent has yet to start", "", replace(`{"arguments":{},"depends":"inner"`, `{"name":"late","depends":"inner"},{"depends":"inner"`))
	cases.add("the caller's template is unknown", "", set("", "templateName", "other"))
	cases.add("a lock is listed as awaited", "unproven", merge(`{"status":{"synchronization":{"mutex":{"waiting":[{}]}}}}`))
	cases.add("a group in it is unproven", "unproven", set(".inner.fan(0:1)", "phase", "Failed"))
	cases.run(t, "retry-hangs-withparam", ".inner")
}

func TestNextCheckIsWhenAQuietTimeIsUp(t *testing.T) {
	c := mt.Load("retry-hangs-withparam")
	moved := timeOf(c, ".gate", "finishedAt")
	for quiet, want := range map[time.Duration]time.Time{0: moved.Add(5 * time.Minute), 5 * time.Minute: moved.Add(10 * time.Minute), time.Hour: {}} {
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
	if r := mt.Must(c.Judge()); len(r.Findings) > 0 || !r.NextCheck.Equal(c.Now.Add(10*time.Minute)) {
		t.Errorf("got %v until %s, want no finding for 10 minutes", mt.Says(r), r.NextCheck)
	}
}

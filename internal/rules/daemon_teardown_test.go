package rules_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
)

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
		"another value":    set(".db", "progress", "2/2"),
	} {
		cases.add("void by "+route, "unproven", void, noPods)
		cases.add("void by "+route+", proven by the pod", "Succeeded", void)
	}
	setsProgress := onPod(".db", func(p *argo.Pod) { p.SetsProgress = true })
	cases.add("void by the pod, in a failed boundary", "unproven", setsProgress, set("", "phase", "Failed"))
	cases.add("no template", "unproven", set(".db", "templateName", "other"))
	cases.add("no start", "unproven", set(".db", "startedAt", nil))
	cases.add("labelled as completed while running", "", merge(`{"status":{"phase":"Running"}}`))
	cases.add("crashed", "", set(".db", "progress", "0/1"), noPods)
	cases.add("never ready", "", set(".db", "podIP", nil))
	cases.add("not completed", "", merge(`{"metadata":{"labels":null}}`))
	cases.add("ended with its boundary", "Succeeded", diesAt("", 0))
	cases.add("ended a second before", "died-first", diesAt("", -time.Second))
	cases.add("another Workflow's pod", "likely", diesAt("", -time.Second), onPod(".db", func(p *argo.Pod) { p.WorkflowUID = "other" }))
	cases.add("no exit code", "unproven", noPods, set(".db", "message", nil), set(".db", "outputs", nil))
	cases.add("no boundary time", "unproven", set("", "finishedAt", nil))

	exits1 := set(".db", "message", "main: Error (exit code 1)")
	cases.add("exit 1", "exit-code", exits1)
	cases.add("exit 1, allowed", "Succeeded", exits1, func(c *mt.Case) { c.Policy.Rules.DaemonExitCodes = []int{1, 143} })

	lost, clientFails := merge(`{"status":{"phase":"Failed"}}`), set(".client", "phase", "Failed")
	cases.add("its client failed", "changes-retry", lost, clientFails)
	cases.add("its client failed, allowed", "Succeeded", lost, clientFails, func(c *mt.Case) { c.Policy.Rules.AllowRetryChange = true })
	cases.add("its client failed, and a retry would not restart it", "Succeeded", lost, clientFails,
		func(c *mt.Case) { c.Node(".client")["children"] = []any{c.Node(".onExit")["id"]} })

	resubmitted := merge(`{"metadata":{"labels":{"workflows.argoproj.io/resubmitted-from-workflow":"other"}}}`)
	copied := func(c *mt.Case) { c.Node("")["finishedAt"] = c.Node("")["startedAt"] }
	cases.add("resubmitted plainly", "Succeeded", resubmitted)
	cases.add("copied by a memoized resubmit", "unproven", resubmitted, copied)
	cases.add("copied, and the label is gone", "unproven", copied)
	cases.add("resubmitted, and a retry hides how", "unproven", resubmitted, retried(""))
	cases.add("only the exit handler failed", "Succeeded", lost, set(".onExit", "phase", "Failed"))

	for how, replaced := range map[string]edit{
		"retried": retried(""),
		"rebuilt": func(c *mt.Case) {
			c.Node("")["message"], c.Node("")["finishedAt"] = "wfmend: x", "2030-01-01T00:00:00Z"
		},
	} {
		cases.add(how+" boundary is no objection", "likely", replaced)
		cases.add(how+" boundary, seen to end before", "Succeeded", func(c *mt.Case) { c.Witness(c.Workflow) }, replaced, retried(".client"))
		cases.add(how+" boundary is no proof", "unproven", replaced, setsProgress)
		cases.add(how+" boundary, died before its client ended", "died-first", replaced, diesAt(".client", -time.Second))
		cases.add(how+" boundary, died before its client began", "died-first", replaced, diesAt(".client", -11*time.Second))
	}
	cases.add("a client that the retry ran again", "likely", retried(""),
		set(".client", "startedAt", "2030-01-01T00:00:00Z"), set(".client", "finishedAt", "2030-01-01T00:00:30Z"))
	cases.run(t, "daemon-sigterm", ".db")
}

func TestContainerSetDaemon(t *testing.T) {
	const db = "[0].inner[0].db"
	early := func(c *mt.Case) { c.Node(db + ".side")["finishedAt"] = c.Node(db)["finishedAt"] }
	cases := table{}
	cases.add("a container ended early", "died-first", noPods, early)
	cases.add("a container ended early, before a retry", "died-first", noPods, early, retried("[0].inner"))
	cases.add("all were stopped, before a retry", "likely", noPods, retried("[0].inner"))
	cases.add("a container ran out of memory", "died-first", noPods, set(db+".side", "message", "side: OOMKilled (exit code 137): "))
	cases.run(t, "daemon-containerset", db)
}

// Without its pod, a daemon is accepted as likely only if its template is found.
func TestTemplatesAreFoundInEachPlace(t *testing.T) {
	stored := func(key string) edit {
		return merge(fmt.Sprintf(`{"status":{"storedTemplates":{%q:{"name":"x"}}}}`, key))
	}
	named := func(c *mt.Case) {
		c.Evidence, c.Node(".db")["templateName"] = nil, "x"
		acceptLikely(c)
	}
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
	cases.add("inline", "Succeeded", noPods, acceptLikely, set(".db", "templateName", nil), replace(`"template":"db"`, `"inline":{"daemon":true}`))
	cases.run(t, "daemon-sigterm", ".db")
}

func TestADaemonBesideACrashedCopyNeedsItsPod(t *testing.T) {
	const first, second = ".db(0:a)", ".db(1:b)"
	crashed := set(first, "progress", "0/1")
	endsAfter := func(offset time.Duration) edit {
		return func(c *mt.Case) {
			for i := range c.Pod(second).Ended {
				c.Pod(second).Ended[i].FinishedAt = timeOf(c, "", "finishedAt").Add(offset)
			}
		}
	}
	cases := table{}
	cases.add("neither crashed", "Succeeded", endsAfter(0))
	cases.add("in the same second", "unproven", crashed, endsAfter(0))
	cases.add("without its pod", "unproven", crashed, noPods)
	cases.add("a second later", "Succeeded", crashed, endsAfter(time.Second))
	cases.run(t, "daemon-items", second)
}

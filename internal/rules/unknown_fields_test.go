package rules_test

import (
	"testing"

	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
)

func TestAnUnknownFieldHoldsEveryGreen(t *testing.T) {
	task := func(c *mt.Case) mt.Object { return mt.At(template(c, "main"), "dag")["tasks"].([]any)[0].(mt.Object) }
	for node, open := range map[string]edit{
		".db": func(*mt.Case) {}, ".client": set(".client", "phase", "Running"), "": func(c *mt.Case) { c.Node("")["phase"], c.Node(".db")["phase"] = "Running", "Succeeded" },
	} {
		own := map[string]string{".db": "db", ".client": "client", "": "main"}[node]
		cases := table{}
		cases.add("none", "Succeeded", open)
		cases.add("a harmless one", "Succeeded", open, onTemplate(own, "nodeSelector", mt.Object{"any": "thing"}))
		cases.add("one that is null", "Succeeded", open, onTemplate(own, "successWhen", nil))
		cases.add("in an unrelated template", "Succeeded", open, onTemplate("bye", "successWhen", "x"))
		cases.add("in its template", "unproven", open, onTemplate(own, "successWhen", "x"))
		cases.add("in its retryStrategy", "unproven", open, onTemplate(own, "retryStrategy", mt.Object{"until": "x"}))
		cases.add("in its backoff", "unproven", open, onTemplate(own, "retryStrategy", mt.Object{"backoff": mt.Object{"giveUp": "x"}}))
		cases.add("in the spec's retryStrategy", "unproven", open, merge(`{"spec":{"retryStrategy":{"until":"x"}}}`))
		cases.add("in a hook", "unproven", open, func(c *mt.Case) { mt.At(task(c), "hooks", "note")["blocking"] = true })
		cases.add("a hook of any name", "Succeeded", open, func(c *mt.Case) { mt.At(task(c), "hooks", "note")["expression"] = "tasks.db.status == 'Error'" })
		cases.add("the calling template is missing", "unproven", open, onTemplate("main", "name", "other"))
		cases.add("in templateDefaults", "unproven", open, merge(`{"spec":{"templateDefaults":{"successWhen":"x"}}}`))
		cases.add("in the DAG", "unproven", open, func(c *mt.Case) { mt.At(template(c, "main"), "dag")["quorum"] = 2 })
		cases.add("in a task", "unproven", open, func(c *mt.Case) { task(c)["mustFail"] = true })
		cases.add("in continueOn", "unproven", open, func(c *mt.Case) { mt.At(task(c), "continueOn")["timeout"] = true })
		t.Run(own, func(t *testing.T) { cases.run(t, "daemon-sigterm", node) })
	}
}

func TestAnUnknownFieldDoesNotHoldAFailure(t *testing.T) {
	cases := table{}
	cases.add("a task failed", "Failed", set("", "phase", "Running"), set(".client", "phase", "Failed"), onTemplate("main", "successWhen", "x"))
	cases.run(t, "daemon-sigterm", "")
}

func TestATimeoutHoldsAGroupThatRanAsPending(t *testing.T) {
	timeout := merge(`{"spec":{"templateDefaults":{"timeout":"1s"}}}`)
	cases := table{}
	cases.add("running", "Succeeded", set("", "phase", "Running"), set(".db", "phase", "Succeeded"), timeout)
	cases.add("pending", "unproven", set("", "phase", "Pending"), timeout)
	cases.run(t, "daemon-sigterm", "")
}

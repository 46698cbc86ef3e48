package input_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/wfmend/wfmend/internal/input"
)

func wantError(t *testing.T, path, want string) {
	t.Helper()
	if _, err := input.Read([]string{path}, nil); err == nil || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestBadInputIsNamedAndPlaced(t *testing.T) {
	t.Chdir(t.TempDir())
	const workflow = "kind: Workflow\nmetadata: {name: a}\n"
	for _, c := range []struct{ name, text, want string }{
		{"truncated JSON", "{\n  \"kind\": \"Workflow\",\n  \"spec\": {", "in:3:12: the JSON ends early; is the file truncated?"},
		{"truncated JSON Lines", "{\"kind\":\"Workflow\"}\n{\"kind\":\"Wor", "in:2:13: the JSON ends early"},
		{"trailing comma", "{\r\n\"a\": 1,\r\n}", "in:3:1: not valid JSON"},
		{"JSON in a later document", workflow + "---\n{\"a\": NaN}", "in:4:7: not valid JSON"},
		{"tab in YAML", workflow + "---\na:\n\tb: c\n", "in:5: not valid YAML"},
		{"fault inside a fence", "```\na:\n\tb: c\n```\n", "in:3: not valid YAML"},
		{"YAML cut in a string", workflow + "status:\n  startedAt: \"2026-", "in:4: not valid YAML"},
		{"YAML List cut between lines", "apiVersion: v1\nitems:\n- kind: Workflow\n", "in:1: the List has no kind; is the file truncated?"},
		{"documents joined without ---", workflow + workflow, `in:3: not valid YAML: key "kind" already set`},
		{"items of the wrong type", `{"kind": "List", "items": 3}`, "in:1: its items are not a list"},
		{"nested lists", "[[[[[[{}]]]]]]", "in:1, item 1, item 1, item 1, item 1: its items are not a list"},
		{"unreadable pod", `[{"kind": "Workflow"}, {"kind": "Pod", "status": []}]`, "in:1, item 2: the pod cannot be read"},
		{"a table", "NAME   STATUS\nhello  Succeeded\n", "in:1: this is text, not a Kubernetes object"},
		{"UTF-16 without a mark", "{\x00}\x00", "in:1: this is not UTF-8 text"},
		{"YAML in Windows-1252", workflow + "a: caf\xe9\n", "in:1: this is not UTF-8 text"},
		{"JSON in Windows-1252", "{\"a\": \"caf\xe9\"}", "in:1:11: not valid JSON: invalid UTF-8"},
		{
			"a Workflow's kind mistyped", "kind: workflow\nmetadata: {labels: {workflows.argoproj.io/phase: Failed}}\nstatus: {startedAt: null}",
			`in:1: this looks like a Workflow, but its kind is "workflow"`,
		},
		{
			"a pod's kind mistyped", "kind: pod\nmetadata: {annotations: {workflows.argoproj.io/node-id: a}}\nspec: {containers: []}",
			`in:1: this looks like a Pod, but its kind is "pod"`,
		},
		{
			"a pod of no Workflow", "kind: Pod\nmetadata: {name: p, annotations: {workflows.argoproj.io/node-id: a}}",
			"in:1: the pod p has neither the label",
		},
		{"a pod's time in no known form", "kind: Pod\nmetadata: {creationTimestamp: 31.01.2026}", "in:1: the pod cannot be read"},
		{"a fault in a later item", "apiVersion: v1\nitems:\n- a: b\n- a: b\n  a: c\nkind: List\n", `in:5: not valid YAML: key "a" already set`},
		{"Lists joined without ---", "items:\n- a: b\nitems:\n- a: c\n", `in:4: not valid YAML: key "items" already set`},
		{"gzip", "\x1f\x8b\x08\x00", "in: this is compressed"},
		{"empty", "", "there is no Workflow in in;"},
		{"empty List", `{"kind": "List", "items": []}`, "there is no Workflow in in;"},
		{"only a pod", "kind: Pod\n", "there is no Workflow in in;"},
		{
			"object too large", `{"kind": "Workflow", "a": "` + strings.Repeat("a", input.MaxObjectBytes) + `"}`,
			"in:1: the object exceeds the limit of 64 MiB",
		},
		{
			"aliases of a long text", "a: &a " + strings.Repeat("a", 1<<20) + "\nb: [" + strings.Repeat("*a, ", 200) + "]",
			"in:1: the YAML object exceeds the limit",
		},
		{"YAML too large", "a: " + strings.Repeat("a", input.MaxYAMLBytes), "in:1: the YAML object exceeds the limit of 48 MiB; save it as JSON"},
		{"a List too large", strings.Repeat("- a: b\n", input.MaxYAMLDocumentBytes/7+1), "in:1: the YAML document exceeds the limit of 128 MiB"},
		{"an item too large", "- a: b\n- a: " + strings.Repeat("a", input.MaxYAMLBytes), "in:1: item 2: the YAML object exceeds the limit of 48 MiB"},
		{"too many YAML values", "a: [" + strings.Repeat("a,", input.MaxYAMLValues+1) + "]", "in:1: the YAML object exceeds the limit of 1200000 lines"},
	} {
		t.Run(c.name, func(t *testing.T) {
			must(0, os.WriteFile("in", []byte(c.text), 0o600))
			wantError(t, "in", c.want)
		})
	}
	must(0, os.Truncate("in", input.MaxFileBytes+1))
	wantError(t, "in", "in: the file exceeds the limit of 1024 MiB")
	wantError(t, "absent.yaml", "absent.yaml: no such file")
}

// YAML that is cut between lines still parses, so the cut must show in some other way.
func TestTruncatedYAMLIsNeverSilent(t *testing.T) {
	workflows, pods, _ := sample("kind", "apiVersion")
	healthy := asYAML([]object{workflows[0]})
	for name, c := range map[string]struct{ text, before, want string }{
		"in the nodes":    {healthy + asYAML([]object{workflows[1]}), "        phase:", "is it cut short?"},
		"before the spec": {healthy + asYAML([]object{workflows[1]}), "  spec:", "has no status"},
		"in a pod":        {healthy + asYAML([]object{pods[0]}), "    containerStatuses:", "has no status.phase; is the file truncated?"},
		"while running": {
			healthy + "- kind: Workflow\n  status:\n    nodes:\n      a: {id: a, name: a, type: Steps, phase: Running}\n    phase: Running\n",
			"    phase:", "is it cut short?",
		},
	} {
		if got := findings(t, c.text[:strings.LastIndex(c.text, "\n"+c.before)], "-"); !strings.Contains(got, c.want) {
			t.Errorf("%s: want %q in:\n%s", name, c.want, got)
		}
	}
}

func TestAMemoizedResubmitIsWholeBeforeArgoStartsIt(t *testing.T) {
	workflows, _, _ := sample("kind", "apiVersion")
	healthy := string(must(json.Marshal(workflows[0])))
	for name, c := range map[string]struct {
		label, phase string
		whole        bool
	}{
		"no controller has seen it": {whole: true},
		"it is queued":              {label: "Pending", phase: "Pending", whole: true},
		"it runs, and is cut short": {label: "Running"},
	} {
		text := fmt.Sprintf(`{"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow", "metadata": {
			"name": "a", "creationTimestamp": "2026-01-01T00:00:00Z",
			"labels": {"workflows.argoproj.io/resubmitted-from-workflow": "b", "workflows.argoproj.io/phase": %q}},
			"status": {"phase": %q, "nodes": {"a": {"id": "a", "name": "a", "type": "Steps", "phase": "Pending"}}}}`, c.label, c.phase)
		if got := findings(t, healthy+text, "-"); strings.Contains(got, "is it cut short?") == c.whole {
			t.Errorf("%s: got:\n%s", name, got)
		}
	}
}

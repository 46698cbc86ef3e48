package rules_test

import (
	"strings"
	"testing"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/internal/rules"
	"github.com/wfmend/wfmend/test/recordings"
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

func acceptLikely(c *mt.Case) { c.Policy.Rules.AcceptLikely = true }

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

// witnessed gives the case the ends of a recording's earlier runs.
func witnessed(recording string) edit {
	return func(c *mt.Case) {
		for _, run := range recordings.Load(recording).EarlierRuns() {
			c.Witness(run.Object)
		}
		forgetTemplates(c)
	}
}

// forgetTemplates lets a case edit the templates to stand for another Workflow, rather than for a user's edit.
func forgetTemplates(c *mt.Case) {
	for i := range c.Memory.Earlier {
		c.Memory.Earlier[i].Templates = ""
	}
}

// template returns one of the spec's templates, to be edited.
func template(c *mt.Case, name string) mt.Object {
	for _, template := range mt.At(c.Workflow, "spec")["templates"].([]any) {
		if template.(mt.Object)["name"] == name {
			return template.(mt.Object)
		}
	}
	panic("no template " + name)
}

func onTemplate(name, field string, value any) edit {
	return func(c *mt.Case) { template(c, name)[field] = value }
}

// stallOf returns the finding of the rule stalled, or nil.
func stallOf(c *mt.Case) *rules.Finding {
	for _, f := range mt.Must(c.Judge()).Findings {
		if f.Rule == v1alpha1.RuleStalled {
			return &f
		}
	}
	return nil
}

package mend_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
)

type edit = func(*mt.Case)

func merge(patch string) edit { return func(c *mt.Case) { c.Merge(patch) } }

func label(key, value string) edit {
	return func(c *mt.Case) { mt.At(c.Workflow, "metadata", "labels")[key] = value }
}

func repairAndUndo(c *mt.Case) {
	mt.Must(c.Repair())
	mt.Must(c.Undo())
}

// revert repairs the daemon and lets another writer put it back.
func revert(times int) edit {
	return func(c *mt.Case) {
		status := mt.JSON(mt.Object{"status": c.Workflow["status"]})
		for range times {
			mt.Must(c.Repair())
			c.Merge(string(status))
		}
	}
}

func TestWritersHolds(t *testing.T) {
	aged := func(age time.Duration) edit {
		return func(c *mt.Case) { c.Now, c.Policy.MaxAge = mt.Must(c.Judge()).LastMoved.Add(age), time.Hour }
	}
	for name, tc := range map[string]struct {
		edit    edit
		want    string
		patched bool
	}{
		"archiving":            {label(argo.ArchivingLabel, argo.ArchivingPending), "archiving", false},
		"just young enough":    {aged(time.Hour), "Succeeded", true},
		"too old":              {aged(time.Hour + time.Second), "too-old", false},
		"came back twice":      {revert(2), "Succeeded", true},
		"came back thrice":     {revert(3), "reverted", false},
		"thrice, then retried": {func(c *mt.Case) { revert(3)(c); c.Merge(`{"status":{"startedAt":"2030-01-01T00:00:00Z"}}`) }, "Succeeded", true},
		"undone":               {repairAndUndo, "undone", false},
		"undone, then redone":  {func(c *mt.Case) { repairAndUndo(c); c.Policy.Redo = true }, "Succeeded", true},
		"undone, resubmitted": {func(c *mt.Case) {
			repairAndUndo(c)
			c.Merge(`{"metadata":{"uid":"new"}}`)
			c.Pod(".db").WorkflowUID = "new"
		}, "Succeeded", true},
		"skipped":   {label(v1alpha1.SkipLabel, "true"), "", false},
		"rule off":  {func(c *mt.Case) { c.Policy = c.Policy.Without(v1alpha1.RuleDaemonTeardown) }, "", false},
		"observing": {func(c *mt.Case) { c.Policy = c.Policy.Observing() }, "Succeeded", false},
		"ledger too large": {func(c *mt.Case) {
			c.Node(".db")["message"] = "main: Error (exit code 143): " + strings.Repeat("x", v1alpha1.MaxUnpackedLedgerBytes)
		}, "too-large", false},
		"server refused the size": {func(c *mt.Case) {
			c.OnPatch = func(func()) error { return mend.ErrTooLarge }
			_, _ = c.Repair() // The next look must not try again.
		}, "too-large", false},
	} {
		c := mt.Load("daemon-sigterm")
		tc.edit(c)
		before := string(mt.JSON(c.Workflow))
		r, err := c.Repair()
		if changed := string(mt.JSON(c.Workflow)) != before; err != nil || mt.Says(r)[".db"] != tc.want || changed != tc.patched {
			t.Errorf("%s: %v, changed %t, error %v", name, mt.Says(r), changed, err)
		}
	}
}

func TestRearchivesOnceTheLabelHasSettled(t *testing.T) {
	c := mt.Load("daemon-sigterm")
	label(argo.ArchivingLabel, argo.ArchivingDone)(c)
	r := mt.Must(c.Repair())
	if r.Patched || !r.RetryAt.Equal(c.Now.Add(mend.ArchiveSettleTime)) {
		t.Fatalf("patched %t, retry at %s", r.Patched, r.RetryAt)
	}
	c.Now = r.RetryAt
	if !mt.Must(c.Repair()).Patched || mt.At(c.Workflow, "metadata", "labels")[argo.ArchivingLabel] != argo.ArchivingPending {
		t.Errorf("not repaired and set Pending: %v", c.Workflow["metadata"])
	}
}

func TestAConflictIsJudgedAgain(t *testing.T) {
	c := mt.Load("daemon-sigterm")
	c.OnPatch = func(func()) error {
		c.Node(".db")["phase"] = "Succeeded"
		return mend.ErrConflict
	}
	if r, err := c.Repair(); err != nil || len(r.Written)+len(r.Findings) > 0 {
		t.Errorf("wrote %v, error %v", r.Written, err)
	}
}

func TestAPatchWhoseReplyWasLostIsReportedOnce(t *testing.T) {
	c := mt.Load("daemon-sigterm")
	c.OnPatch = func(apply func()) error {
		apply()
		return errors.New("connection reset")
	}
	for look, want := range []int{0, 1, 0} {
		if r, _ := c.Repair(); len(r.Written) != want {
			t.Errorf("look %d reported %d repairs, want %d", look, len(r.Written), want)
		}
	}
}

func TestAPodsObjectionOutlivesThePodAndARetry(t *testing.T) {
	for _, keptIn := range []string{"the ledger", "memory"} {
		c := mt.Load("daemon-crash-last-moment")
		if keptIn == "memory" {
			c.Policy = c.Policy.Observing()
		}
		if r := mt.Must(c.Repair()); len(r.Written) > 0 {
			t.Errorf("a hold was counted as a repair: %v", r.Written)
		}
		if keptIn == "the ledger" {
			c.Memory = mend.Memory{}
		}
		c.Evidence, c.Policy = nil, mend.DefaultPolicy()
		c.Merge(`{"status":{"startedAt":"2030-01-01T00:00:00Z"}}`)
		for _, completed := range []string{"false", "true"} {
			label(argo.CompletedLabel, completed)(c)
			mt.Must(c.Repair())
		}
		if got := mt.Says(mt.Must(c.Judge()))[".db"]; got != "died-first" {
			t.Errorf("kept in %s: got %q", keptIn, got)
		}
		c.Node(".db")["startedAt"] = "2026-01-01T00:00:00Z"
		c.Node("")["startedAt"] = "2026-01-01T00:00:00Z"
		if got := mt.Says(mt.Must(c.Judge()))[".db"]; got != "likely" {
			t.Errorf("kept in %s: another daemon of that name got %q", keptIn, got)
		}
	}
}

func TestUndoRefuses(t *testing.T) {
	forge := func(c *mt.Case) {
		ledger := mt.Must(mt.Must(c.Judge()).StoredLedger())
		ledger.Repairs[0].Before.Phase = "Succeeded"
		c.Annotate(mt.Must(ledger.Encode()))
	}
	for _, tc := range []struct {
		recording, want string
		edit            edit
	}{
		{"daemon-sigterm", "copied from another", merge(`{"metadata":{"uid":"new"}}`)},
		{"daemon-sigterm", "retried since", merge(`{"status":{"startedAt":"2030-01-01T00:00:00Z"}}`)},
		{"daemon-sigterm", "being archived", label(argo.ArchivingLabel, argo.ArchivingPending)},
		{"daemon-sigterm", "has changed", func(c *mt.Case) { c.Node(".db")["phase"] = "Error" }},
		{"daemon-sigterm", "has changed", func(c *mt.Case) { c.Node(".db")["message"] = "" }},
		{"daemon-sigterm", "has changed", func(c *mt.Case) { delete(c.Nodes(), c.Node(".db")["id"].(string)) }},
		{"daemon-sigterm", "damaged", func(c *mt.Case) { c.Annotate("{") }},
		{"retry-dag", "never repairs", forge},
		{"retry-hangs-dag", "moved on", merge(`{"metadata":{"labels":{"` + argo.CompletedLabel + `":"true"}},"status":{"phase":"Failed"}}`)},
		{"retry-hangs-dag", "moved on", func(c *mt.Case) { c.Node("")["finishedAt"] = "2030-01-01T00:00:00Z" }},
	} {
		c := mt.Load(tc.recording)
		mt.Must(c.Repair())
		tc.edit(c)
		if r, err := c.Undo(); err == nil || !strings.Contains(err.Error(), tc.want) || r.Patched {
			t.Errorf("got %v, want %q", err, tc.want)
		}
	}
}

func TestSumsFollowARepairAndAnUndoRuleByRule(t *testing.T) {
	orders := [][]v1alpha1.Rule{{v1alpha1.RuleDaemonTeardown, v1alpha1.RuleUnfinishedNode}, {v1alpha1.RuleUnfinishedNode, v1alpha1.RuleDaemonTeardown}}
	for _, order := range orders {
		c := mt.Load("daemon-containerset")
		resources := string(mt.JSON(c.Node("[0]")["resourcesDuration"]))
		c.Node("[0]")["phase"] = "Running"
		delete(c.Node("[0]"), "resourcesDuration")
		before := string(mt.JSON(c.Workflow["status"]))
		mt.Must(c.Repair())
		got := mt.JSON([]any{mt.At(c.Workflow, "status")["progress"], c.Node("")["progress"], c.Node("[0]")["progress"], c.Node("[0]")["resourcesDuration"]})
		if want := `["5/5","5/5","5/5",` + resources + "]"; string(got) != want {
			t.Errorf("sums are %s, want %s", got, want)
		}
		for _, rule := range order {
			mt.Must(c.Undo(rule))
		}
		if after := string(mt.JSON(c.Workflow["status"])); after != before {
			t.Errorf("undoing %v gave\n%s\nwant\n%s", order, after, before)
		}
	}
}

func TestUnreadableWorkflowsAreNamedAndLeftAlone(t *testing.T) {
	set := func(node, field string, value any) edit { return func(c *mt.Case) { c.Node(node)[field] = value } }
	for want, edit := range map[string]edit{
		"children form a cycle":   set(".client", "children", []string{"daemon-sigterm"}),
		"boundaries form a cycle": set("", "boundaryID", "daemon-sigterm"),
		"decoding the nodes":      set(".db", "finishedAt", "yesterday"),
		"not a JSON object":       merge(`{"status":{"nodes":[]}}`),
		"decoding the Workflow":   merge(`{"status":{"startedAt":[]}}`),
		"decoding the spec":       merge(`{"spec":{"templates":[{"dag":[]}]}}`),
		"but it has none":         merge(`{"status":{"nodes":null}}`),
		"cut short":               merge(`{"status":{"startedAt":null}}`),
		"not base64":              merge(`{"status":{"nodes":null,"compressedNodes":"!"}}`),
		"no connection":           merge(`{"status":{"nodes":null,"offloadNodeStatusVersion":"fnv:1"}}`),
		"damaged":                 func(c *mt.Case) { c.Annotate("[") },
		"has version 2":           func(c *mt.Case) { c.Annotate(`{"version":2}`) },
	} {
		c := mt.Load("daemon-sigterm")
		edit(c)
		r, err := c.Repair()
		if r.Outcome != mend.Unreadable || !mend.IsUnreadable(err) || !strings.Contains(err.Error(), want) || r.Patched || r.Workflow.Name != c.Name() {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAPolicyOnlyLowersModes(t *testing.T) {
	all := mend.DefaultPolicy()
	for name, tc := range map[string]struct {
		base mend.Policy
		spec string
		want v1alpha1.Mode
	}{
		"unchanged":       {all, `{}`, v1alpha1.ModeRepair},
		"suspended":       {all, `{"suspend":true}`, v1alpha1.ModeObserve},
		"bad quiet time":  {all, `{"quietTimes":{"stalled":"0s"}}`, v1alpha1.ModeObserve},
		"bad selector":    {all, `{"selector":{"matchLabels":{"?":"?"}}}`, v1alpha1.ModeObserve},
		"turned off":      {all, `{"rules":{"daemonTeardown":"` + string(v1alpha1.ActionOff) + `"}}`, ""},
		"cannot lift":     {all.Observing(), `{"rules":{"daemonTeardown":"` + string(v1alpha1.ActionRepair) + `"}}`, v1alpha1.ModeObserve},
		"cannot turn on":  {all.Without(v1alpha1.RuleDaemonTeardown), `{"rules":{"daemonTeardown":"` + string(v1alpha1.ActionObserve) + `"}}`, ""},
		"unknown actions": {all, `{"rules":{"strandedGroup":"Guess"}}`, v1alpha1.ModeObserve},
	} {
		var spec v1alpha1.RepairPolicySpec
		if err := json.Unmarshal([]byte(tc.spec), &spec); err != nil {
			t.Fatal(err)
		}
		if tuned, err := tc.base.Tuned(spec); tuned.Modes[v1alpha1.RuleDaemonTeardown] != tc.want {
			t.Errorf("%s: %v, error %v", name, tuned.Modes, err)
		}
	}
}

package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"

	"github.com/wfmend/wfmend/internal/cli"
	"github.com/wfmend/wfmend/test/recordings"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// outcome is what one command printed, and its exit code.
type outcome struct {
	out, err string
	code     int
}

// wfmend runs a command at a fixed time, which is later than every recording.
func wfmend(t *testing.T, stdin, args string) (o outcome) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2027, 1, 15, 12, 0, 0, 0, time.UTC)))
		var out, err strings.Builder
		o.code = execute(t.Context(), strings.Fields("wfmend "+args), &cli.Terminal{In: strings.NewReader(stdin), Out: &out, Err: &err})
		o.out, o.err = out.String(), err.String()
	})
	return o
}

// recorded gives the Workflows and pods of recordings as JSON Lines.
func recorded(t *testing.T, names ...string) string {
	t.Helper()
	var text strings.Builder
	for _, name := range names {
		for _, object := range recordings.Load("v4.1.2/" + name).Objects {
			if err := json.NewEncoder(&text).Encode(object); err != nil {
				t.Fatal(err)
			}
		}
	}
	return text.String()
}

// whileRunning gives a recording as it stood just before its Workflow completed.
func whileRunning(t *testing.T, name string) string {
	t.Helper()
	text := recorded(t, name)
	running := strings.Replace(text, `"workflows.argoproj.io/completed":"true"`, `"workflows.argoproj.io/completed":"false"`, 1)
	workflow, pods, _ := strings.Cut(running, "\n")
	patched, err := jsonpatch.MergePatch([]byte(workflow), []byte(`{"status": {"phase": "Running", "finishedAt": null, "message": null}}`))
	if err != nil {
		t.Fatal(err)
	}
	return string(patched) + "\n" + pods
}

func testdata(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestGolden(t *testing.T) {
	mixed := recorded(t, "daemon-sigterm", "daemon-crash-last-moment", "retry-dag", "retry-plain", "nested-output-error-hang")
	repaired := wfmend(t, mixed, "repair -f -").out
	undone := wfmend(t, repaired, "undo -f - --rule daemon-teardown").out
	const noStatus = `{"kind": "Workflow", "metadata": {"name": "fresh"}, "spec": {"entrypoint": "main"}}` + "\n"
	for name, c := range map[string]struct {
		stdin    string
		commands []string
	}{
		"scan":               {mixed, []string{"scan", "scan -o wide", "scan -o json", "scan -o yaml"}},
		"scan-selected":      {mixed, []string{"scan wf/retry-dag --exit-code", "scan --disable-rules stalled,daemon-teardown", "scan -n other", "scan absent"}},
		"scan-healthy":       {recorded(t, "retry-plain"), []string{"scan --exit-code", "scan -o json", "scan -o yaml"}},
		"scan-no-status":     {noStatus, []string{"scan", "scan -o json", "explain"}},
		"scan-one-no-status": {noStatus + recorded(t, "retry-dag"), []string{"scan", "scan -o json", "scan -o yaml"}},
		"explain-repair":     {recorded(t, "daemon-nested", "retry-loop-last-item"), []string{"explain"}},
		"explain-hold":       {recorded(t, "daemon-client-fails", "daemon-exit1-on-term", "daemon-crash-last-moment"), []string{"explain"}},
		"likely": {
			strings.SplitAfter(recorded(t, "daemon-sigterm"), "\n")[0],
			[]string{"scan", "scan daemon-sigterm -n v4-1-2", "explain", "scan --accept-likely -o json", "failures", "failures --accept-likely"},
		},
		"retry": {testdata(t, "retried.jsonl"), []string{
			"retry --dry-run", "retry --dry-run old-etl -p flag=new --from extract", "retry --dry-run old-etl -p flag=new -o yaml",
			"retry --dry-run old-etl --from typo", "retry", "explain old-etl old-migrate rt-migrate",
		}},
		"explain-crash":   {recorded(t, "daemon-crash-dag"), []string{"explain"}},
		"explain-stalled": {recorded(t, "nested-output-error-hang", "retry-hangs-dag", "waiting-suspend"), []string{"explain"}},
		"explain-ledger":  {undone, []string{"explain retry-dag daemon-sigterm"}},
		"repair":          {mixed, []string{"repair --dry-run", "repair retry-dag -o table", "repair retry-dag --dry-run -o json"}},
		"undo":            {repaired, []string{"undo --dry-run", "undo --dry-run --rule stranded-group -o yaml", "undo --dry-run --since 2027-01-16"}},
		"redo":            {undone, []string{"repair daemon-sigterm --dry-run", "repair daemon-sigterm --dry-run --redo"}},
		"history": {undone, []string{
			"history", "history -o wide --rule stranded-group", "history daemon-sigterm -o json", "history daemon-crash-last-moment -o yaml",
			"history --since 2027-01-16", "history --since 2027-01-16 -o json", "history absent",
		}},
		"failures": {
			recorded(t, "daemon-sigterm", "daemon-crash-last-moment", "daemon-one-of-two-crashes", "daemon-exit1-on-term", "daemon-containerset") +
				whileRunning(t, "daemon-client-fails"),
			[]string{
				"failures daemon-sigterm", "failures daemon-containerset", "failures daemon-client-fails", "failures daemon-crash-last-moment",
				"failures daemon-one-of-two-crashes", "failures daemon-exit1-on-term", "failures", "failures absent",
			},
		},
		"explain-failed": {recorded(t, "daemon-crash-exit1", "failfast-stepgroup", "deadline-dag-groups", "retry-steps-fails-again"), []string{"explain"}},
		"scan-advice":    {recorded(t, "missing-output-requeue"), []string{"scan -o json"}},
		"scan-waiting":   {recorded(t, "waiting-suspend", "retry-plain"), []string{"scan waiting-suspend", "scan waiting-suspend retry-plain", "scan waiting-suspend -o json", "scan"}},
		"scan-partial":   {testdata(t, "finished-without-labels.yaml") + "---\n" + testdata(t, "server-list-without-nodes.json"), []string{"scan"}},
		"false-success":  {recorded(t, "daemon-pod-deleted"), []string{"explain", "scan"}},
		"explain-odd":    {testdata(t, "blank-node.yaml"), []string{"explain", "scan"}},
		"observe-only":   {mixed, []string{"repair --observe-only --disable-rules=stalled -o table"}},
		"usage":          {mixed, []string{"scan -o csv", "scan -l a==!", "repair a --all", "undo --rule typo", "undo --rule=", "undo --since noon", "scan --earlier -", "scan --earlier absent.json", "scan --earlier a.json b.json"}},
	} {
		t.Run(name, func(t *testing.T) {
			var got string
			for _, command := range c.commands {
				o := wfmend(t, c.stdin, command+" -f -")
				got += fmt.Sprintf("$ wfmend %s -f -\n%s", command, o.out)
				for line := range strings.Lines(o.err) {
					got += "[stderr] " + line
				}
				got += fmt.Sprintf("[exit %d]\n", o.code)
			}
			compareGolden(t, filepath.Join("testdata", name+".golden"), got)
		})
	}
}

func compareGolden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
		t.Errorf("%v; if the change is meant, run with -update (-want +got):\n%s", err, diff)
	}
}

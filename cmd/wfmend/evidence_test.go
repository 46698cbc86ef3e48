package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/cli"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/test/large"
	"github.com/wfmend/wfmend/test/recordings"
)

// beforeTheRetry returns a recording's Workflow as its first run ended.
func beforeTheRetry(name string) (workflow *unstructured.Unstructured) {
	for _, event := range recordings.Load("v4.1.2/" + name).History {
		if event.Type == "ACTION" && workflow != nil {
			break
		}
		if event.Object != nil && event.Object.GetKind() == argo.Kind {
			workflow = event.Object
		}
	}
	return workflow
}

func saved(t *testing.T, workflows ...*unstructured.Unstructured) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "earlier.json")
	mt.Must(0, os.WriteFile(path, mt.JSON(workflows), 0o600))
	return path
}

func onlyFinding(t *testing.T, o outcome) cli.Row {
	t.Helper()
	var document struct{ Findings []cli.Row }
	if err := json.Unmarshal([]byte(o.out), &document); err != nil || len(document.Findings) != 1 {
		t.Fatalf("want one finding, got %v and %+v", err, o)
	}
	return document.Findings[0]
}

func TestEarlierCopiesAreEvidence(t *testing.T) {
	input, earlier := recorded(t, "retry-dag"), beforeTheRetry("retry-dag")
	edited := func(edit func(*unstructured.Unstructured)) *unstructured.Unstructured {
		workflow := earlier.DeepCopy()
		edit(workflow)
		return workflow
	}
	other := edited(func(w *unstructured.Unstructured) { w.SetUID("other") })
	for name, c := range map[string]struct {
		files   []string
		basis   v1alpha1.Basis
		warning string
	}{
		"one copy":         {[]string{saved(t, earlier)}, v1alpha1.BasisWitnessed, ""},
		"several copies":   {[]string{saved(t, earlier, other, earlier, recordings.Load("v4.1.2/retry-dag").Workflow())}, v1alpha1.BasisWitnessed, ""},
		"several files":    {[]string{saved(t, earlier), saved(t, other)}, v1alpha1.BasisWitnessed, ""},
		"a folder":         {[]string{filepath.Dir(saved(t, earlier))}, v1alpha1.BasisWitnessed, ""},
		"compressed nodes": {[]string{saved(t, large.Compress(earlier.DeepCopy()))}, v1alpha1.BasisWitnessed, ""},
		"another uid":      {[]string{saved(t, other)}, v1alpha1.BasisInferred, ""},
		"no uid":           {[]string{saved(t, edited(func(w *unstructured.Unstructured) { w.SetUID("") }))}, v1alpha1.BasisInferred, "no metadata.uid"},
		"not completed":    {[]string{saved(t, edited(func(w *unstructured.Unstructured) { w.SetLabels(nil) }))}, v1alpha1.BasisInferred, "the end of a run"},
		"no nodes": {
			[]string{saved(t, edited(func(w *unstructured.Unstructured) { delete(mt.At(w.Object, "status"), "nodes") }))},
			v1alpha1.BasisInferred, "no status.nodes",
		},
	} {
		for _, command := range []string{"scan", "explain", "repair --dry-run"} {
			o := wfmend(t, input, command+" -f - -o json --earlier "+strings.Join(c.files, " --earlier "))
			if got := onlyFinding(t, o).Basis; got != c.basis || !strings.Contains(o.err, c.warning) || (o.err == "") != (c.warning == "") {
				t.Errorf("%s, %s: got the basis %q and %q", name, command, got, o.err)
			}
		}
	}
	repaired := wfmend(t, input, "repair -f - --earlier "+saved(t, earlier)).out
	if got := wfmend(t, repaired, "explain -f -").out; !strings.Contains(got, "(stranded-group, witnessed) at ") {
		t.Errorf("the ledger lacks the basis:\n%s", got)
	}
}

func TestFailuresKeepsADaemonThatItCannotJudge(t *testing.T) {
	stopped := recorded(t, "daemon-sigterm")
	repaired := wfmend(t, stopped, "repair -f - -o json").out
	for name, c := range map[string]struct{ input, warning string }{
		"a damaged ledger":               {strings.Replace(stopped, `"annotations":{`, `"annotations":{"wfmend.io/repairs":"{",`, 1), "damaged"},
		"the skip label":                 {strings.Replace(stopped, `"labels":{`, `"labels":{"wfmend.io/skip":"true",`, 1), "it is labelled"},
		"an undone repair":               {wfmend(t, repaired, "undo -f -").out, ""},
		"an objection whose pod is gone": {wfmend(t, recorded(t, "daemon-crash-last-moment"), "repair -f -").out, ""},
	} {
		if o := wfmend(t, c.input, "failures -f -"); o.code != 0 || !strings.Contains(o.out, `"displayName":"db"`) || !strings.Contains(o.err, c.warning) {
			t.Errorf("%s: %+v", name, o)
		}
	}
}

func TestFailuresPrintsNothingWithoutAllTheNodes(t *testing.T) {
	for _, status := range []string{
		`{}`, `{"phase": "Running", "progress": "1/2"}`, `{"phase": "Running", "compressedNodes": "junk"}`,
		`{"phase": "Running", "offloadNodeStatusVersion": "fnv:1"}`,
	} {
		if o := wfmend(t, `{"kind": "Workflow", "status": `+status+`}`, "failures -f -"); o.code != exitError || o.out != "" {
			t.Errorf("%s: %+v", status, o)
		}
	}
}

func TestHistoryTellsRunsAndWorkflowsApart(t *testing.T) {
	repaired := parseList(t, wfmend(t, recorded(t, "daemon-sigterm"), "repair -f -")).Items[0]
	for patch, want := range map[string]string{
		`{"status": {"startedAt": "2027-01-01T00:00:00Z"}}`:                     "repaired (before a retry)",
		`{"metadata": {"uid": "resubmitted"}}`:                                  "0 repairs",
		`{"status": {"nodes": null, "offloadNodeStatusVersion": "fnv:1"}}`:      "daemon-sigterm-3212450357",
		`{"metadata": {"labels": {"wfmend.io/skip": "true"}}}`:                  "1 repair",
		`{"metadata": {"annotations": {"wfmend.io/repairs": "{\"version\":"}}}`: "1 Workflow could not be read",
	} {
		c := mt.New(repaired)
		c.Merge(patch)
		if o := wfmend(t, string(mt.JSON(c.Workflow)), "history -f -"); !strings.Contains(o.out, want) {
			t.Errorf("%s: want %q in %+v", patch, want, o)
		}
	}
}

func TestTaskResultsInAFileAreEvidence(t *testing.T) {
	var others, result string
	for line := range strings.Lines(recorded(t, "hang-result-resource-killed")) {
		if strings.Contains(line, `"kind":"`+argo.TaskResultKind+`"`) {
			result = line
		} else {
			others += line
		}
	}
	adviceWith := func(result string) string {
		return onlyFinding(t, wfmend(t, others+result, "scan -f - -o json")).Advice.Command
	}
	if got := adviceWith(result); !strings.HasPrefix(got, "wfmend free ") {
		t.Errorf("with its incomplete result, the advice is %q", got)
	}
	if got := adviceWith(strings.Replace(result, `"namespace":"`, `"namespace":"other-`, 1)); got != "" {
		t.Errorf("with a result in another namespace, the advice is %q", got)
	}
	if got := adviceWith(""); got != "" {
		t.Errorf("with no results saved, the advice is %q", got)
	}
}

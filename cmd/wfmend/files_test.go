package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"io"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"sigs.k8s.io/yaml"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/cli"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/internal/nodestore"
)

type printedList struct {
	Kind  string
	Items []map[string]any
}

func parseList(t *testing.T, o outcome) (list printedList) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(o.out), &list); err != nil || o.code != 0 || list.Kind != "List" {
		t.Fatalf("want a List and exit code 0, got %v and %+v", err, o)
	}
	return list
}

func TestRepairPrintsEveryWorkflowAndUndoRestoresIt(t *testing.T) {
	const unreadable = `{"kind": "Workflow", "apiVersion": "argoproj.io/v1alpha1", "status": {"compressedNodes": "junk"}}`
	input := recorded(t, "daemon-sigterm", "retry-dag", "retry-plain", "daemon-client-fails") + unreadable
	original := parseList(t, wfmend(t, input, "undo -f - -o json")).Items
	nullIsAbsent := cmpopts.IgnoreMapEntries(func(_ string, value any) bool { return value == nil })
	for _, format := range []string{"json", "yaml"} {
		repaired := wfmend(t, input, "repair -f - -o "+format)
		undone := parseList(t, wfmend(t, repaired.out, "undo -f - -o "+format)).Items
		items := parseList(t, repaired).Items
		if len(items) != 5 || !strings.Contains(repaired.err, "Repaired 2 nodes in 2 of 5 Workflows.") {
			t.Fatalf("%s: got %d items and:\n%s", format, len(items), repaired.err)
		}
		for i, item := range items {
			if changed := !cmp.Equal(original[i], item); changed != (i < 2) {
				t.Errorf("%s: item %d: changed is %v", format, i, changed)
			}
			if diff := cmp.Diff(original[i]["status"], undone[i]["status"], nullIsAbsent); diff != "" {
				t.Errorf("%s: item %d after undo: %s", format, i, diff)
			}
		}
	}
}

// The List has no pods, so their evidence must be in it some other way.
func TestPrintedListKeepsAPodsObjection(t *testing.T) {
	repaired := wfmend(t, recorded(t, "daemon-crash-last-moment"), "repair -f -")
	if got := wfmend(t, repaired.out, "scan -f -").out; !strings.Contains(got, "hold (died-first)") {
		t.Error(got)
	}
}

func TestTextFromAWorkflowStaysText(t *testing.T) {
	const hostile = `\u001b]0;MARK\u0007\u009b2J\r\u007f\u202e\u2028\ud83d\ude00`
	// This reaches names, ids, labels, messages, and through them the evidence and the ledger.
	input := strings.NewReplacer(
		"daemon-sigterm", "a"+hostile, "v4-1-2", "b"+hostile, `"displayName":"`, `"displayName":"`+hostile, "exit code 1)", hostile,
	).Replace(recorded(t, "daemon-sigterm", "daemon-client-fails")) +
		`{"kind": "Workflow", "metadata": {"name": "` + hostile + `"}, "status": {"startedAt": "` + hostile + `"}}`
	repaired := wfmend(t, input, "repair -f - -o json").out
	for command, stdin := range map[string]string{
		"scan": input, "explain": input, "repair": input, "repair --dry-run": input, "undo": repaired, "explain -A": repaired, "history": repaired,
	} {
		for _, format := range cli.Formats {
			o := wfmend(t, stdin, command+" -f - -o "+format)
			if text := o.out + o.err; o.code != 0 || strings.ContainsAny(text, "\x1b\a\u009b\r\x7f\u202e\u2028") || !strings.Contains(text, "MARK") {
				t.Errorf("%s -o %s: exit code %d and %q", command, format, o.code, text)
			}
		}
	}
}

func TestRepairChangesNothingElse(t *testing.T) {
	const own = `{
		"metadata": {"annotations": {"startTime": "2026-01-31 12:00:00 +0100", "text": "a\u202eb\n\u2028\u0001\u202e \\x01\uffff", "\u202e": "yes"}},
		"spec": {"createdAt": "2026-01-31T12:00:00+0100", "count": 9007199254740993},
		"status": {"finishedAt": "2026-12-25 03:17:57+00:00"}}`
	workflow, _, _ := strings.Cut(recorded(t, "daemon-sigterm"), "\n")
	input := mt.Must(jsonpatch.MergePatch([]byte(workflow), []byte(own)))
	for _, format := range []string{"json", "yaml"} {
		repaired := wfmend(t, string(input), "repair --accept-likely -f - -o "+format)
		undone := wfmend(t, repaired.out, "undo -f - -o "+format)
		got := parseList(t, undone).Items[0]
		delete(mt.At(got, "metadata", "annotations"), v1alpha1.LedgerAnnotation)
		if diff := cmp.Diff(mt.Decode(input), got); diff != "" || !strings.Contains(repaired.err, "Repaired 1 node") {
			t.Errorf("%s: %s%s", format, repaired.err, diff)
		}
		if !strings.Contains(undone.out, "9007199254740993") {
			t.Errorf("%s: a large number was rounded", format)
		}
	}
}

func TestDecompressedSizeIsLimited(t *testing.T) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	if _, err := writer.Write(bytes.Repeat([]byte(" "), nodestore.MaxBytes+1)); err != nil || writer.Close() != nil {
		t.Fatal("cannot compress", err)
	}
	o := wfmend(t, `{"kind": "Workflow", "status": {"compressedNodes": "`+base64.StdEncoding.EncodeToString(packed.Bytes())+`"}}`, "scan -f -")
	if o.code != exitError || !strings.Contains(o.err, "64 MiB") {
		t.Errorf("%+v", o)
	}
}

func TestInterruptDoesNotWaitForInput(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	stdin, silent := io.Pipe()
	defer silent.Close() //nolint:errcheck // It cannot fail.
	if code := execute(ctx, []string{"wfmend", "scan", "-f", "-"}, &cli.Terminal{In: stdin, Out: io.Discard, Err: io.Discard}); code != exitInterrupted {
		t.Errorf("exit code %d", code)
	}
}

func TestOutputThatCannotBeWrittenFails(t *testing.T) {
	reader, closed := io.Pipe()
	_ = reader.Close()
	for _, command := range []string{"scan", "explain", "repair"} {
		terminal := &cli.Terminal{In: strings.NewReader(recorded(t, "retry-dag")), Out: closed, Err: io.Discard}
		if code := execute(t.Context(), []string{"wfmend", command, "-f", "-"}, terminal); code != exitError {
			t.Errorf("%s: exit code %d", command, code)
		}
	}
}

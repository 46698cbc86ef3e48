package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
)

func wantTexts(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("want %q in:\n%s", text, output)
		}
	}
}

// justHung gives a recording whose Workflow last moved a minute before the tests' clock.
func justHung(name string) string {
	c := mt.Load(name)
	c.Node("")["startedAt"] = time.Date(2027, 1, 15, 11, 59, 0, 0, time.UTC).Format(time.RFC3339)
	return string(mt.JSON(c.Workflow))
}

func TestAStallIsExplainedAndCountedDuringItsQuietTime(t *testing.T) {
	hung := justHung("hang-missing-output-steps")
	lines := strings.Split(wfmend(t, hung, "explain -f -").out, "\n")
	wantTexts(t, lines[0], "looks stalled (missing-output)")
	wantTexts(t, lines[2], "wfmend free missing-output-steps -n ")
	wantTexts(t, lines[3], "counts as stalled from 2027-01-15T12:02:00Z")
	wantTexts(t, wfmend(t, hung, "scan -f -").out, "No findings", "not yet counted: 1 Workflow")
	wantTexts(t, wfmend(t, hung, "scan -f - -o json").out, `"suspected"`, `"reason": "missing-output"`)
}

func TestOneHangIsOneRow(t *testing.T) {
	hung := recorded(t, "retry-hangs-withparam")
	for args, want := range map[string]int{"": 1, "--disable-rules stalled": 1, "-o wide": 3} {
		if out := wfmend(t, hung, "scan -f - "+args).out; strings.Count(out, "   retry-hangs-withparam   ") != want {
			t.Errorf("scan %s: want %d rows in:\n%s", args, want, out)
		}
	}
}

func TestRepairPointsFromAStallToFree(t *testing.T) {
	wantTexts(t, wfmend(t, recorded(t, "hang-missing-output-dag"), "repair -f - -o table").err, "wfmend free missing-output-dag -n ")
}

func TestHealthyNodesAreFolded(t *testing.T) {
	c := mt.Load("retry-plain")
	for i := range 150 {
		id, phase := fmt.Sprint("item-", i), "Succeeded"
		if i == 77 {
			phase = "Failed"
		}
		c.Nodes()[id] = mt.Object{"id": id, "name": c.Name() + "." + id, "type": "Pod", "phase": phase, "boundaryID": c.Name()}
	}
	wide, folded := wfmend(t, string(mt.JSON(c.Workflow)), "explain -f - -o wide").out, wfmend(t, string(mt.JSON(c.Workflow)), "explain -f -").out
	wantTexts(t, folded, "✖ retry-plain.item-77", "more Succeeded", "-o wide")
	if strings.Count(folded, "\n") > 20 || strings.Count(wide, ".item-") < 150 {
		t.Errorf("folded:\n%s\nwide:\n%s", folded, wide)
	}
}

func TestAWaiterTellsOfAStalledHolder(t *testing.T) {
	holder := mt.Load("pod-image-missing")
	holder.Merge(`{"metadata":{"namespace":"stuck-412b","name":"fair-holder"}}`)
	waiter := string(mt.JSON(mt.Load("waiting-lock-wait").Workflow))
	wantTexts(t, wfmend(t, waiter+string(mt.JSON(holder.Workflow)), "explain -f - healthy-lock-wait").out,
		`held by "stuck-412b/fair-holder"`, "fair-holder is itself stalled (pod-cannot-start)")
}

func TestAPodThatArgoCallsDeletedGivesItsOwnReason(t *testing.T) {
	answer, _, _ := strings.Cut(wfmend(t, recorded(t, "evicted-then-called-deleted"), "explain -f -").out, "\n")
	wantTexts(t, answer, "Evicted: The node was low on resource")
}

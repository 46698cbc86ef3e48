package v1alpha1

import (
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func ledgerWithMessage(message string) Ledger {
	return Ledger{Version: LedgerVersion, Repairs: []Repair{{Node: "w-1", Before: NodeValues{Phase: "Failed", Message: message}}}}
}

// encodeAndReadBack returns the annotation, which must give the same ledger again.
func encodeAndReadBack(t rapid.TB, ledger Ledger) string {
	t.Helper()
	text, err := ledger.Encode()
	if err != nil {
		t.Fatal(err)
	}
	read, err := ParseLedger(text)
	if diff := cmp.Diff(ledger, read); err != nil || diff != "" {
		t.Fatalf("%v (-want +got):\n%.1000s", err, diff)
	}
	return text
}

func TestOnlyALedgerThatDoesNotFitIsPacked(t *testing.T) {
	room := MaxLedgerBytes - len(encodeAndReadBack(t, ledgerWithMessage("x"))) + 1
	for size, version := range map[int]int{room: LedgerVersion, room + 1: PackedLedgerVersion} {
		text := encodeAndReadBack(t, ledgerWithMessage(strings.Repeat("x", size)))
		if !strings.HasPrefix(text, fmt.Sprintf(`{"version":%d,`, version)) || len(text) > MaxLedgerBytes {
			t.Errorf("a message of %d bytes gave %d bytes: %.40s", size, len(text), text)
		}
	}
}

func TestTheLargestLedgerCanStillBeUndone(t *testing.T) {
	plain := len(encodeAndReadBack(t, ledgerWithMessage("x")))
	ledger := ledgerWithMessage(strings.Repeat("x", MaxUnpackedLedgerBytes-undoneAtBytes-plain+1))
	encodeAndReadBack(t, ledger)
	ledger.Repairs[0].UndoneAt = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	encodeAndReadBack(t, ledger)
	ledger.Repairs[0].Before.Message += "x"
	if _, err := ledger.Encode(); !errors.Is(err, ErrLedgerTooLarge) {
		t.Errorf("one byte more gave %v", err)
	}
}

func TestADamagedPackedLedgerIsRefused(t *testing.T) {
	pack := func(text string) string {
		packed, err := packLedger([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		return packed
	}
	for text, want := range map[string]string{
		`{"version":2}`:                 "nothing packed",
		`{"version":2,"packed":"!"}`:    "damaged",
		`{"version":2,"packed":"AAAA"}`: "damaged",
		`{"version":3}`:                 "has version 3",
		`{"version":1,"nul":"\""}`:      "cannot stand for NUL",
		pack("{"):                       "damaged",
		pack(pack(`{"version":1}`)):     "not of version 1",
		pack(`{"version":1}` + strings.Repeat(" ", MaxUnpackedLedgerBytes)): "past the limit of 8 MiB",
	} {
		if _, err := ParseLedger(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", text, err, want)
		}
	}
}

// Argo's archiver for PostgreSQL replaces the text \u0000 anywhere in the Workflow's JSON.
func TestNoMessageBreaksArgosArchiver(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"\x00", `\`, "u0000", `\u0000`, "␀", "␁", `"`, "a"})
	rapid.Check(t, func(t *rapid.T) {
		ledger := ledgerWithMessage(strings.Join(rapid.SliceOf(pieces).Draw(t, "message"), ""))
		text := encodeAndReadBack(t, ledger)
		if inWorkflow, _ := json.Marshal(text); strings.Contains(string(inWorkflow), escapedNUL) {
			t.Fatalf("the annotation is %s", inWorkflow)
		}
		var asReleased Ledger
		if err := json.Unmarshal([]byte(text), &asReleased); err != nil || asReleased.Version != LedgerVersion {
			t.Fatalf("a reader of version 1 cannot read %s: %v", text, err)
		}
	})
}

func TestAChecksumSurvivesBeingStored(t *testing.T) {
	values := NodeValues{Phase: "Failed", Message: "caf\xe9\x00", StartedAt: time.Date(2026, 1, 1, 0, 0, 0, 0, time.FixedZone("", 3600))}
	text, _ := Ledger{Version: LedgerVersion, Repairs: []Repair{{Before: values}}}.Encode()
	read, err := ParseLedger(text)
	if err != nil || read.Repairs[0].Before.Checksum() != values.Checksum() {
		t.Errorf("got %+v, %v", read, err)
	}
}

func TestALedgerOfEmptyEntriesIsRefusedBeforeTheyAreBuilt(t *testing.T) {
	many := func(item string) string { return strings.Repeat(item+",", 2_700_000) + item }
	for name, lists := range map[string]string{
		"repairs":         `"repairs":[` + many("{}") + `]`,
		"numbers":         `"repairs":[` + many("0") + `]`,
		"groups":          `"earlier":[{"groups":[` + many("{}") + `]}]`,
		"a repeated list": `"holds":[` + many("{}") + `],"holds":[]`,
	} {
		packed, err := packLedger([]byte(`{"version":1,` + lists + `}`))
		if err != nil {
			t.Fatal(err)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err = ParseLedger(packed)
		runtime.ReadMemStats(&after)
		if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > 64 || !strings.Contains(fmt.Sprint(err), "more than 40000 entries") {
			t.Errorf("%s: allocated %d MiB, and got %v", name, allocated, err)
		}
	}
}

func TestNoLedgerIsWrittenWithMoreEntriesThanCanBeRead(t *testing.T) {
	ledger := Ledger{Version: LedgerVersion, Holds: make([]Hold, MaxLedgerEntries)}
	encodeAndReadBack(t, ledger)
	ledger.Stops = make([]Stop, 1)
	if _, err := ledger.Encode(); !errors.Is(err, ErrLedgerTooLarge) {
		t.Errorf("got %v", err)
	}
}

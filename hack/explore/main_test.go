package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wfmend/wfmend/test/harness"
)

func TestParseSeeds(t *testing.T) {
	for text, want := range map[string][2]uint64{"7": {7, 7}, "0-99": {0, 99}} {
		if first, last, err := parseSeeds(text); err != nil || [2]uint64{first, last} != want {
			t.Errorf("%s: got %d, %d and %v", text, first, last, err)
		}
	}
	for _, text := range []string{"a", "-1", "1-", "9-1", "1-2-3", "1-100001"} {
		if _, _, err := parseSeeds(text); err == nil {
			t.Errorf("%s is taken", text)
		}
	}
}

func TestOnlyHarmFailsAndLeavesARecording(t *testing.T) {
	for name, harmful := range map[string]bool{"freed-into-repeat": true, "stopped-daemons": false} {
		saved, err := os.ReadFile(filepath.Join(harness.Root(), "test/explore/oracle/testdata", name+".json.gz"))
		harness.Must(t, err)
		folder := t.TempDir()
		harness.Must(t, os.WriteFile(filepath.Join(folder, historyFile), saved, 0o600))

		verdict := (&options{judge: true}).run([]string{folder})

		timeline, err := os.ReadFile(filepath.Join(folder, "timeline.txt"))
		harness.Must(t, err)
		_, missing := os.Stat(filepath.Join(folder, "recording.json.gz"))
		if (verdict != nil) != harmful || (missing == nil) != harmful || strings.Contains(string(timeline), "HARM") != harmful {
			t.Errorf("%s: got the verdict %v, %v for the recording, and the timeline:\n%s", name, verdict, missing, timeline)
		}
	}
}

func TestItAsksForArgoBeforeItStartsAnything(t *testing.T) {
	for want, o := range map[string]*options{
		"docs/explore.md": {seeds: "1"},
		"nothing to run":  {},
	} {
		if err := o.run(nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

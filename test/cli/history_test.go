package cli_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/wfmend/wfmend/internal/cli"
	"github.com/wfmend/wfmend/test/harness"
)

func TestHistoryListsWhatWasWritten(t *testing.T) {
	s, other, start := newShell(t), newShell(t), time.Now().Truncate(time.Second)
	s.put(stoppedDaemon, "daemon", "case=history")
	s.put(strandedGroup, "group")
	s.put(healthy, "fine")
	s.putWithPods(diedFirst)
	other.put(stoppedDaemon, "far", "case=history")
	s.run("repair --all --yes", 0)
	s.run("undo daemon", 0)
	other.run("repair far", 0)

	reader := s.as("reader", readWorkflows)
	reader.run("history", 0, "2 repairs, 1 undo and 1 objection in 4 Workflows.", "objected (died-first)", "!far", "!warning")
	reader.run("history --rule stranded-group", 0, "1 repair, 0 undos and 0 objections")
	reader.run("history --since "+time.Now().Add(time.Hour).Format(time.RFC3339), 0, "0 repairs, 0 undos and 0 objections")
	reader.run("history gone", 1, "run `wfmend archive history gone -n "+s.Name+"`")
	reader.run("explain gone", 1, "run `wfmend archive explain gone -n "+s.Name+"`")
	s.using(cluster.Kubeconfig).run("history -A -l case=history", 0, "far", "2 repairs, 1 undo")

	var document struct{ History []cli.HistoryEntry }
	harness.Must(t, json.Unmarshal([]byte(reader.run("history --since 1h -o json", 0)), &document))
	if len(document.History) != 4 {
		t.Errorf("got %d entries", len(document.History))
	}
	for _, entry := range document.History {
		if entry.At.Before(start) {
			t.Errorf("%s at %s comes after %s", entry.Action, entry.At, start)
		}
		start = entry.At
	}
}

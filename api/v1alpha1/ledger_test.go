package v1alpha1

import "testing"

// version1 is stored on users' Workflows, so every release must keep reading it.
const version1 = `{"version":1,"run":{"uid":"u","startedAt":"2026-01-01T00:00:00Z"},"repairs":[` +
	`{"node":"w-1","rule":"blocking-group","at":"2026-01-01T01:00:00Z","to":"Failed","evidence":["why"],` +
	`"before":{"phase":"Running","message":"m","startedAt":"2026-01-01T00:00:01Z","finishedAt":"2026-01-01T00:00:02Z",` +
	`"progress":"0/1","resourcesDuration":{"cpu":1}},"count":1,"undoneAt":"2026-01-01T02:00:00Z","lastMoved":"2026-01-01T00:00:03Z"}],` +
	`"holds":[{"node":"w-2","nodeStartedAt":"2026-01-01T00:00:04Z","reason":"died-first","evidence":["why"]}],"progress":{"":"1/2"}}`

func TestVersion1KeepsEveryField(t *testing.T) {
	ledger, err := ParseLedger(version1)
	if text, _ := ledger.Encode(); err != nil || text != version1 {
		t.Errorf("got %s, error %v", text, err)
	}
}

func FuzzLedger(f *testing.F) {
	f.Add(version1)
	for _, bad := range []string{"{", "null", "[]", "{}", `{"version":2}`, `{"version":1,"repairs":{}}`, version1 + "}"} {
		if _, err := ParseLedger(bad); err == nil {
			f.Errorf("%s was read", bad)
		}
		f.Add(bad)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ledger, err := ParseLedger(text)
		if err != nil {
			return
		}
		first, err := ledger.Encode()
		if err != nil {
			return // Go reads some time zones that it will not write; the writer then leaves the Workflow alone.
		}
		ledger, err = ParseLedger(first)
		if second, _ := ledger.Encode(); err != nil || second != first {
			t.Errorf("%s became %s, error %v", first, second, err)
		}
	})
}

package repair_test

import (
	"strings"
	"testing"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/internal/repair"
)

func repairedTwice(t *testing.T) *stored {
	s := loadSample(t)
	s = s.repair(second(30), s.daemon("db"))
	return s.repair(second(40), s.group())
}

func TestUndoingInAnyOrderRestoresTheStatus(t *testing.T) {
	daemons := repair.Selection{Rules: []v1alpha1.Rule{v1alpha1.RuleDaemonTeardown}}
	for name, selections := range map[string][]repair.Selection{
		"at once": {{}}, "the older first": {daemons, {}}, "the newer first": {{Since: second(40)}, {}},
	} {
		s := repairedTwice(t)
		for _, selection := range selections {
			s = s.undo(selection)
		}
		equal(t, name, s.status(), loadSample(t).status())
		for _, entry := range s.ledger.Repairs {
			equal(t, name+": undoneAt", entry.UndoneAt, second(59))
			equal(t, name+": count", entry.Count, 0)
		}
		equal(t, name+": a change for a further undo", mt.Must(s.planUndo(repair.Selection{})) != nil, false)
	}
	partly := repairedTwice(t).undo(daemons)
	equal(t, "the progress once the daemon is undone", progress(partly), progress(loadSample(t)))
	equal(t, "the group's phase", partly.graph.ByID["group"].Phase, "Failed")
}

func TestAnEditedLedgerIsNotUndone(t *testing.T) {
	for _, c := range []struct {
		want string
		// inAnEntry marks an edit that the checksum catches first, if there is one.
		inAnEntry bool
		edit      func(*v1alpha1.Ledger, *v1alpha1.NodeValues)
	}{
		{"never repairs", false, func(_ *v1alpha1.Ledger, v *v1alpha1.NodeValues) { v.Phase = "Succeeded" }},
		{"never repairs", false, func(_ *v1alpha1.Ledger, v *v1alpha1.NodeValues) { *v = v1alpha1.NodeValues{} }},
		{`the progress "junk"`, true, func(_ *v1alpha1.Ledger, v *v1alpha1.NodeValues) { v.Progress = "junk" }},
		{`earlier progress "1/"`, false, func(l *v1alpha1.Ledger, _ *v1alpha1.NodeValues) { l.Progress[""] = "1/" }},
		{"before 1970", true, func(_ *v1alpha1.Ledger, v *v1alpha1.NodeValues) { v.FinishedAt = v.FinishedAt.AddDate(-2026, 0, 0) }},
		{"no startedAt", true, func(_ *v1alpha1.Ledger, v *v1alpha1.NodeValues) { v.StartedAt = time.Time{} }},
		{"checksum", true, func(_ *v1alpha1.Ledger, v *v1alpha1.NodeValues) { v.Message = "other" }},
		{"checksum", true, func(_ *v1alpha1.Ledger, v *v1alpha1.NodeValues) { v.Phase = "Running" }},
		{"checksum", true, func(_ *v1alpha1.Ledger, v *v1alpha1.NodeValues) { v.ResourcesDuration["cpu"] = -1 }},
	} {
		for _, released := range []bool{false, true} {
			if released && c.want == "checksum" {
				continue
			}
			s := repairedTwice(t)
			entry := &s.ledger.Repairs[0]
			if released {
				entry.Checksum = ""
			}
			c.edit(&s.ledger, &entry.Before)
			want := c.want
			if !released && c.inAnEntry {
				want = "checksum"
			}
			if change, err := s.planUndo(repair.Selection{}); change != nil || err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q; without a checksum: %v", err, want, released)
			}
		}
	}
}

func TestAnEntryOfTheFirstReleaseIsUndone(t *testing.T) {
	s := repairedTwice(t)
	for i := range s.ledger.Repairs {
		s.ledger.Repairs[i].Checksum, s.ledger.Repairs[i].Basis = "", ""
	}
	equal(t, "the status", s.undo(repair.Selection{}).status(), loadSample(t).status())
}

func TestAMessageComesBackAsItWas(t *testing.T) {
	s := loadSample(t).merge(`{"status": {"nodes": {"db": {"message": "a\u0000b \\u0000 ␀ <&> \ud83d\ude00"}}}}`)
	equal(t, "the status", s.repair(second(30), s.daemon("db")).undo(repair.Selection{}).status(), s.status())
}

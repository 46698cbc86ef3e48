package repair_test

import (
	"testing"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/internal/rules"
)

func TestARepairIsRecordedWithItsEarlierValues(t *testing.T) {
	s := loadSample(t)
	inAnotherZone := second(30).Add(time.Millisecond).In(time.FixedZone("", 3600))
	before := v1alpha1.NodeValues{Phase: "Running", StartedAt: second(8), Progress: "2/2"}
	repaired := s.repair(inAnotherZone, s.group())
	equal(t, "the ledger", repaired.ledger, v1alpha1.Ledger{
		Version: 1, Run: v1alpha1.Run{UID: "u", StartedAt: second(0)},
		Repairs: []v1alpha1.Repair{{
			Node: "group", Rule: v1alpha1.RuleStrandedGroup, At: second(30), To: "Failed", Evidence: []string{"it had failed"},
			Before: before, Checksum: before.Checksum(), Basis: v1alpha1.BasisWitnessed, Count: 1,
		}},
	})
	node := repaired.graph.ByID["group"]
	equal(t, "the message", node.Message, "wfmend: was Running; it had failed")
	equal(t, "the times", []time.Time{node.StartedAt, node.FinishedAt}, []time.Time{second(2), second(3)})
}

func TestOnlyRepairsAndNewObjectionsMakeAChange(t *testing.T) {
	s := loadSample(t)
	held, reported := s.daemon("db"), rules.Finding{Rule: v1alpha1.RuleStalled, Verdict: v1alpha1.VerdictReport}
	held.Verdict, held.Reason = v1alpha1.VerdictHold, v1alpha1.ReasonDiedFirst
	equal(t, "a change for a hold and a report", mt.Must(s.plan(second(30), held, reported)) != nil, false)

	held.OnlyPodObjects = true
	recorded := s.repair(second(30), held)
	want := []v1alpha1.Hold{{Node: "db", NodeStartedAt: second(0), Reason: v1alpha1.ReasonDiedFirst, Evidence: held.Evidence, At: second(30)}}
	equal(t, "the objections", recorded.ledger.Holds, want)
	equal(t, "the status", recorded.status(), s.status())

	held.Node = recorded.graph.ByID["db"]
	equal(t, "a change for the same objection", mt.Must(recorded.plan(second(40), held)) != nil, false)
	equal(t, "the objections after a later repair", recorded.repair(second(40), held, recorded.group()).ledger.Holds, want)

	replaced := recorded.merge(`{"status": {"nodes": {"db": {"startedAt": "2026-01-01T00:00:50Z"}}}}`)
	equal(t, "the objections to a node that a retry replaced", len(replaced.repair(second(55), replaced.group()).ledger.Holds), 0)
}

func TestANodeThatComesBackIsCountedInOneEntry(t *testing.T) {
	s := loadSample(t)
	reverted := s.repair(second(30), s.daemon("db")).merge(`{"status": {"nodes": {"db": {"phase": "Failed", "message": "again"}}}}`)
	entries := reverted.repair(second(40), reverted.daemon("db")).ledger.Repairs
	equal(t, "the entries", len(entries), 1)
	equal(t, "the count", entries[0].Count, 2)
	equal(t, "the earlier message", entries[0].Before.Message, "again")
}

func TestARepairToARunningWorkflowNotesItsNewestTime(t *testing.T) {
	s := loadSample(t).merge(`{"metadata": {"labels": null}, "status": {"phase": "Running", "finishedAt": null}}`)
	equal(t, "lastMoved", s.repair(second(30), s.group()).ledger.Repairs[0].LastMoved, second(9))
}

func TestThePatchHasOnlyWhatChanges(t *testing.T) {
	s := loadSample(t)
	change := mt.Must(s.plan(second(30), s.daemon("db")))
	for _, rearchive := range []bool{false, true} {
		metadata := mt.Object{"resourceVersion": "7", "annotations": mt.Object{v1alpha1.LedgerAnnotation: mt.Must(change.Ledger.Encode())}}
		if rearchive {
			metadata["labels"] = mt.Object{argo.ArchivingLabel: "Pending"}
		}
		equal(t, "the patch", mt.Decode(mt.Must(change.Patch(t.Context(), s.nodes, rearchive))), mt.Object{
			"metadata": metadata,
			"status": mt.Object{"progress": "3/3", "nodes": mt.Object{
				"db": mt.Object{"phase": "Succeeded", "message": "wfmend: was Failed; Argo stopped it", "progress": "1/1"},
				"w":  mt.Object{"progress": "3/3"},
			}},
		})
	}
}

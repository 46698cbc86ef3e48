package repair_test

import (
	"testing"

	"github.com/wfmend/wfmend/internal/argo"
)

func progress(s *stored) map[string]string {
	all := map[string]string{"": s.workflow.Status.Progress}
	for id, node := range s.graph.ByID {
		all[id] = node.Progress
	}
	return all
}

func TestProgressChangesInWhateverLeadsToTheRepairedStep(t *testing.T) {
	s := loadSample(t)
	repaired := s.repair(second(30), s.daemon("db"))
	equal(t, "the progress", progress(repaired), map[string]string{"": "3/3", "w": "3/3", "db": "1/1", "group": "2/2", "inner": "1/1", "last": "1/1"})
	equal(t, "the remembered progress", repaired.ledger.Progress, map[string]string{"": "2/3", "w": "2/3"})
}

func TestAStepsOwnTotalIsKept(t *testing.T) {
	s := loadSample(t).merge(`{"status": {"nodes": {"db": {"progress": "40/100"}}}}`)
	repaired := s.repair(second(30), s.daemon("db"))
	equal(t, "the step's progress", progress(repaired)["db"], "100/100")
	equal(t, "the Workflow's progress", progress(repaired)[""], "102/102")
}

func TestAStepThatFailedMakesNoProgress(t *testing.T) {
	s := loadSample(t).merge(`{"status": {"nodes": {"db": {"phase": "Running"}}}}`)
	finding := s.daemon("db")
	finding.To = argo.Failed
	equal(t, "the progress", progress(s.repair(second(30), finding)), progress(s))
}

// Argo sums over `children`, and so counts the steps after a group too.
func TestAClosedGroupGetsTheResourcesThatArgoWouldSum(t *testing.T) {
	s := loadSample(t)
	repaired := s.repair(second(30), s.group())
	equal(t, "the group's resources", repaired.graph.ByID["group"].ResourcesDuration, map[string]int64{"cpu": 11, "memory": 2})
	equal(t, "the root's resources", repaired.graph.ByID["w"].ResourcesDuration, nil)
	equal(t, "the progress", progress(repaired), progress(s))
}

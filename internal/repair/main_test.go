package repair_test

import (
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/internal/nodestore"
	"github.com/wfmend/wfmend/internal/repair"
	"github.com/wfmend/wfmend/internal/rules"
)

// sample has a Failed daemon, then an open group around a finished pod, then a last pod.
const sample = `{
"metadata": {"name": "w", "uid": "u", "resourceVersion": "7", "labels": {"workflows.argoproj.io/completed": "true"}},
"spec": {"unknown": "kept"},
"status": {"phase": "Succeeded", "startedAt": "2026-01-01T00:00:00Z", "finishedAt": "2026-01-01T00:00:09Z", "progress": "2/3", "nodes": {
  "w": {"id": "w", "name": "w", "type": "DAG", "phase": "Succeeded", "progress": "2/3", "children": ["db"],
    "startedAt": "2026-01-01T00:00:00Z", "finishedAt": "2026-01-01T00:00:09Z"},
  "db": {"id": "db", "name": "w.db", "type": "Pod", "boundaryID": "w", "phase": "Failed", "message": "exit 143", "progress": "0/1",
    "children": ["group"], "unknown": "kept", "resourcesDuration": {"cpu": 100},
    "startedAt": "2026-01-01T00:00:00Z", "finishedAt": "2026-01-01T00:00:01Z"},
  "group": {"id": "group", "name": "w.group", "type": "DAG", "boundaryID": "w", "phase": "Running", "progress": "2/2", "children": ["inner"],
    "startedAt": "2026-01-01T00:00:08Z"},
  "inner": {"id": "inner", "name": "w.group.inner", "type": "Pod", "boundaryID": "group", "phase": "Succeeded", "progress": "1/1",
    "children": ["last"], "resourcesDuration": {"cpu": 1, "memory": 2},
    "startedAt": "2026-01-01T00:00:02Z", "finishedAt": "2026-01-01T00:00:03Z"},
  "last": {"id": "last", "name": "w.last", "type": "Pod", "boundaryID": "w", "phase": "Succeeded", "progress": "1/1",
    "resourcesDuration": {"cpu": 10}, "startedAt": "2026-01-01T00:00:04Z", "finishedAt": "2026-01-01T00:00:05Z"}}}}`

func second(n int) time.Time { return time.Date(2026, 1, 1, 0, 0, n, 0, time.UTC) }

// stored is a Workflow as a store has it, decoded.
type stored struct {
	t        *testing.T
	raw      []byte
	workflow *argo.Workflow
	nodes    nodestore.Nodes
	graph    *argo.Graph
	ledger   v1alpha1.Ledger
}

func load(t *testing.T, raw []byte) *stored {
	s := &stored{t: t, raw: raw, workflow: mt.Must(argo.DecodeWorkflow(raw))}
	s.nodes = mt.Must(nodestore.Load(t.Context(), s.workflow, nil))
	s.graph = mt.Must(argo.NewGraph(s.nodes.JSON()))
	s.ledger = mt.Must(v1alpha1.ParseLedger(s.workflow.Annotations[v1alpha1.LedgerAnnotation]))
	return s
}

func loadSample(t *testing.T) *stored { return load(t, []byte(sample)) }

func (s *stored) merge(patch string) *stored {
	return load(s.t, mt.Must(jsonpatch.MergePatch(s.raw, []byte(patch))))
}

func (s *stored) apply(change *repair.Change) *stored {
	return s.merge(string(mt.Must(change.Patch(s.t.Context(), s.nodes, false))))
}

func (s *stored) daemon(id string) rules.Finding {
	node := s.graph.ByID[id]
	return rules.Finding{
		Rule: v1alpha1.RuleDaemonTeardown, Verdict: v1alpha1.VerdictRepair, Basis: v1alpha1.BasisInferred, Node: node, To: argo.Succeeded,
		Evidence: []string{"Argo stopped it", "more"}, StartedAt: node.StartedAt, FinishedAt: node.FinishedAt,
	}
}

func (s *stored) group() rules.Finding {
	return rules.Finding{
		Rule: v1alpha1.RuleStrandedGroup, Verdict: v1alpha1.VerdictRepair, Basis: v1alpha1.BasisWitnessed, Node: s.graph.ByID["group"], To: argo.Failed,
		Evidence: []string{"it had failed"}, StartedAt: second(2), FinishedAt: second(3),
	}
}

func (s *stored) plan(now time.Time, findings ...rules.Finding) (*repair.Change, error) {
	return repair.Plan(s.workflow, s.graph, s.ledger.For(s.workflow.Run()), findings, now)
}

func (s *stored) repair(now time.Time, findings ...rules.Finding) *stored {
	return s.apply(mt.Must(s.plan(now, findings...)))
}

func (s *stored) planUndo(selection repair.Selection) (*repair.Change, error) {
	return repair.Undo(s.workflow, s.graph, s.ledger, selection, second(59))
}

func (s *stored) undo(selection repair.Selection) *stored {
	return s.apply(mt.Must(s.planUndo(selection)))
}

func (s *stored) status() mt.Object { return mt.At(mt.Decode(s.raw), "status") }

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%.2000s", what, diff)
	}
}

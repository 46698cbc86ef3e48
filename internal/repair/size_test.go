package repair_test

import (
	"errors"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wfmend/wfmend/internal/argo"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/internal/repair"
	"github.com/wfmend/wfmend/internal/rules"
	"github.com/wfmend/wfmend/test/large"
)

func (s *stored) planAllDaemons() (*repair.Change, error) {
	var findings []rules.Finding
	for _, node := range s.graph.Nodes {
		if node.Phase == argo.Failed {
			findings = append(findings, s.daemon(node.ID))
		}
	}
	return s.plan(second(30), findings...)
}

func TestARepairStaysWithinArgosLimit(t *testing.T) {
	const limit = repair.MaxWorkflowBytes
	daemons, compress, padTo := large.StoppedDaemons, large.Compress, large.PadTo
	for name, c := range map[string]struct {
		workflow *unstructured.Unstructured
		want     string
	}{
		"inline with room":                 {daemons(1000), "inline"},
		"inline without room":              {padTo(daemons(1000), limit-10_000), "compressed"},
		"inline with few nodes":            {padTo(daemons(100), limit-10_000), "held"},
		"inline past the limit":            {padTo(daemons(100), limit+10_000), "inline"},
		"compressed with room":             {compress(daemons(2000)), "compressed"},
		"compressed with just enough room": {padTo(compress(daemons(2000)), limit-100_000), "compressed"},
		"compressed without room":          {padTo(compress(daemons(2000)), limit-10_000), "held"},
	} {
		s := load(t, mt.JSON(c.workflow.Object))
		change := mt.Must(s.planAllDaemons())
		if err := change.Fit(s.nodes); err != nil {
			equal(t, name+": held", errors.Is(err, repair.ErrWorkflowTooLarge), c.want == "held")
			continue
		}
		repaired, got := s.apply(change), "compressed"
		if repaired.workflow.NodesAreInline() {
			got = "inline"
		}
		equal(t, name, got, c.want)
		equal(t, name+": past the limit", len(repaired.raw) > limit, len(s.raw) > limit)
		equal(t, name+": what is left to repair", mt.Must(repaired.planAllDaemons()) != nil, false)
		equal(t, name+": the nodes after an undo", mt.Decode(repaired.undo(repair.Selection{}).nodes.JSON()), mt.Decode(s.nodes.JSON()))
	}
}

func TestALedgerThatDoesNotFitEvenPackedIsRefused(t *testing.T) {
	_, err := load(t, mt.JSON(large.StoppedDaemons(8000).Object)).planAllDaemons()
	equal(t, "too large", errors.Is(err, repair.ErrLedgerTooLarge), true)
}

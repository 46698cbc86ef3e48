package repair

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// Selection picks the repairs to undo. The zero value picks all.
type Selection struct {
	Rules []v1alpha1.Rule
	Since time.Time
}

// Pick returns the selected repairs that have not been undone.
func (s Selection) Pick(ledger v1alpha1.Ledger) []v1alpha1.Repair {
	return slices.DeleteFunc(slices.Clone(ledger.Repairs), func(entry v1alpha1.Repair) bool {
		return entry.Undone() || entry.At.Before(s.Since) || len(s.Rules) > 0 && !slices.Contains(s.Rules, entry.Rule)
	})
}

// Undo returns the change that takes the selected repairs back, or nil if there are none. ledger is
// the stored one, whatever run it is from.
func Undo(workflow *argo.Workflow, graph *argo.Graph, ledger v1alpha1.Ledger, selection Selection, now time.Time) (*Change, error) {
	picked := selection.Pick(ledger)
	switch {
	case len(picked) == 0:
		return nil, nil
	case ledger.Run.UID != string(workflow.UID):
		return nil, errors.New("its ledger was copied from another Workflow")
	case !ledger.Run.Equal(workflow.Run()):
		return nil, errors.New("it was retried since the repair")
	}
	c := newChange(workflow, graph, ledger)
	entries, lastMoved := ByNode(ledger), graph.LastMoved(workflow)
	for _, entry := range picked {
		if entry.Rule == v1alpha1.RuleBlockingGroup && (workflow.Completed() || lastMoved.After(entry.LastMoved)) {
			return nil, errors.New("Argo has moved on since the blocking-group repair") //nolint:staticcheck // Argo is a name.
		}
		node := graph.ByID[entry.Node]
		if err := checkUndoable(node, entry); err != nil {
			return nil, err
		}
		entry.UndoneAt, entry.Count = now.UTC().Truncate(time.Second), max(entry.Count-1, 0)
		entries[entry.Node] = entry
		c.Entries = append(c.Entries, entry)
		c.nodes[node] = entry.Before
	}
	c.Ledger.Repairs = sorted(entries)
	if len(Selection{}.Pick(c.Ledger)) == 0 {
		c.restoreSums()
	} else {
		c.updateSums()
	}
	return c, c.seal()
}

// checkUndoable does not trust the entry, since tenants can edit the ledger: every repair starts from
// an open or Failed node, so no undo can make a node green.
func checkUndoable(node *argo.Node, entry v1alpha1.Repair) error {
	if before := argo.Phase(entry.Before.Phase); !before.Open() && before != argo.Failed {
		return fmt.Errorf("its ledger says that node %q was %q, which wfmend never repairs", entry.Node, before)
	}
	if node == nil || !node.Repaired() || string(node.Phase) != entry.To {
		return fmt.Errorf("node %q has changed since the repair", entry.Node)
	}
	return nil
}

func (c *Change) restoreSums() {
	for id, progress := range c.Ledger.Progress {
		if node := c.graph.ByID[id]; id == workflowID {
			c.progress = progress
		} else if node != nil && !node.Type.Work() {
			values := c.values(node)
			values.Progress = progress
			c.nodes[node] = values
		}
	}
	c.Ledger.Progress = nil
}

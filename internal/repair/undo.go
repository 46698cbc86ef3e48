package repair

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/validation"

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
		return entry.Undone() || !s.Covers(entry.Rule, entry.At)
	})
}

// Covers reports whether what a rule did at some time is selected.
func (s Selection) Covers(rule v1alpha1.Rule, at time.Time) bool {
	return !at.Before(s.Since) && (len(s.Rules) == 0 || slices.Contains(s.Rules, rule))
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
	for _, progress := range ledger.Progress {
		if !possibleProgress(progress) {
			return nil, fmt.Errorf("its ledger has been edited: it has the earlier progress %q", progress)
		}
	}
	c := newChange(workflow, graph, ledger)
	entries := ByNode(ledger)
	lastMoved, _ := graph.LastMovedBy(workflow, now)
	for _, entry := range picked {
		if entry.Rule == v1alpha1.RuleBlockingGroup && (workflow.LabelledCompleted() || lastMoved.After(entry.LastMoved)) {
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
	return c, c.encodeUndone()
}

// encodeUndone keeps an undo from being refused for its size. Where the other annotations leave no room for
// the time of the undo, the undone entries give up their evidence and the values that are back in their nodes.
func (c *Change) encodeUndone() (err error) {
	if c.encoded, err = c.Ledger.Encode(); err != nil || c.annotationsFit() {
		return err
	}
	for i := range c.Ledger.Repairs {
		if entry := &c.Ledger.Repairs[i]; entry.Undone() {
			entry.Evidence, entry.Checksum = nil, ""
			entry.Before = v1alpha1.NodeValues{Phase: entry.Before.Phase}
		}
	}
	if c.encoded, err = c.Ledger.Encode(); err != nil || c.annotationsFit() {
		return err
	}
	// A ledger that was packed may now be small enough for the plain form, which takes more room.
	c.encoded, err = c.Ledger.Pack()
	return err
}

func (c *Change) annotationsFit() bool {
	annotations := maps.Clone(c.workflow.Annotations)
	annotations[v1alpha1.LedgerAnnotation] = c.encoded
	return validation.ValidateAnnotationsSize(annotations) == nil
}

// checkUndoable does not trust the entry, since tenants can edit the ledger: every repair starts from
// an open or Failed node, so no undo can make a node green.
func checkUndoable(node *argo.Node, entry v1alpha1.Repair) error {
	if before := argo.Phase(entry.Before.Phase); !before.Open() && before != argo.Failed {
		return fmt.Errorf("its ledger says that node %q was %q, which wfmend never repairs", entry.Node, before)
	}
	if flaw := flawIn(entry); flaw != "" {
		return fmt.Errorf("its ledger has been edited: the earlier values of node %q %s", entry.Node, flaw)
	}
	if node == nil || !node.Repaired() || string(node.Phase) != entry.To {
		return fmt.Errorf("node %q has changed since the repair", entry.Node)
	}
	return nil
}

// flawIn says what shows that an entry's earlier values are not those that Argo wrote, or "". The first
// release wrote no checksum, and repaired no node but a Pending one that lacked its start.
func flawIn(entry v1alpha1.Repair) string {
	before := entry.Before
	switch {
	case entry.Checksum == before.Checksum():
		return ""
	case entry.Checksum != "":
		return "do not match their checksum"
	case !possibleProgress(before.Progress):
		return fmt.Sprintf("have the progress %q", before.Progress)
	case !possibleTime(before.StartedAt) || !possibleTime(before.FinishedAt):
		return "have a time before 1970"
	case before.StartedAt.IsZero() && argo.Phase(before.Phase) != argo.Pending:
		return "have no startedAt"
	}
	return ""
}

// progressForm is wider than argo.ParseProgress, since Argo also writes 0/0.
var progressForm = regexp.MustCompile(`^\d{1,18}/\d{1,18}$`)

func possibleProgress(text string) bool { return text == "" || progressForm.MatchString(text) }

func possibleTime(t time.Time) bool { return t.IsZero() || t.Unix() >= 0 }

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

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/repair"
)

// The actions of a HistoryEntry.
const (
	actionRepaired = "repaired"
	actionUndone   = "undone"
	actionObjected = "objected"
	actionFreed    = "freed"
	actionRetried  = "retried"
)

var commandActions = map[v1alpha1.CommandName]string{v1alpha1.CommandFree: actionFreed, v1alpha1.CommandRetry: actionRetried}

// HistoryEntry is one thing that a ledger records.
type HistoryEntry struct {
	// At is absent for an objection that was stored without a time.
	At     time.Time `json:"at,omitzero"`
	Action string    `json:"action"`
	Row
	// EarlierRun marks a repair or undo from before the Workflow's last retry.
	EarlierRun bool `json:"earlierRun,omitempty"`

	// notBefore stands in for an At that is absent.
	notBefore time.Time
}

func (e HistoryEntry) time() time.Time { return argo.Latest(e.At, e.notBefore) }

// History lists the selected repairs, undos, objections and commands in the Workflows' ledgers, oldest first.
func (j *Job) History(ctx context.Context, selection repair.Selection) error {
	var history []HistoryEntry
	err := j.each(ctx, func(found item, metadata argo.Metadata) error {
		if metadata.Annotations[v1alpha1.LedgerAnnotation] == "" {
			return nil
		}
		entries, err := j.historyOf(ctx, found.raw, selection)
		if err != nil {
			j.noteProblem(metadata, found.origin, err)
		}
		history = append(history, entries...)
		return nil
	})
	if err != nil {
		return err
	}
	slices.SortStableFunc(history, func(a, b HistoryEntry) int { return a.time().Compare(b.time()) })
	if err := cmp.Or(j.printHistory(history), j.pointToArchive("history")); err != nil {
		return err
	}
	if j.seen > 0 && len(j.problems) == j.seen {
		return errors.New("no ledger could be read")
	}
	return nil
}

func (j *Job) historyOf(ctx context.Context, raw []byte, selection repair.Selection) ([]HistoryEntry, error) {
	workflow, err := argo.DecodeWorkflow(raw)
	if err != nil {
		return nil, err
	}
	ledger, err := v1alpha1.ParseLedger(workflow.Annotations[v1alpha1.LedgerAnnotation])
	if err != nil {
		return nil, err
	}
	if workflow.UID != "" && ledger.Run.UID != string(workflow.UID) {
		return nil, nil // `argo resubmit` copied it, and its entries are the other Workflow's.
	}
	entries := slices.DeleteFunc(ledgerEntries(workflow, ledger), func(entry HistoryEntry) bool {
		return !selection.Covers(entry.Rule, entry.time())
	})
	if len(entries) == 0 {
		return nil, nil
	}
	graph, err := j.graphOf(ctx, workflow)
	if err != nil {
		return entries, nil //nolint:nilerr // Without the nodes, their ids stand in for their names.
	}
	for i := range entries {
		if node := graph.ByID[entries[i].Node]; node != nil {
			entries[i].NodeName, entries[i].step = node.Name, argo.StepName(workflow, node)
		}
	}
	return entries, nil
}

func ledgerEntries(workflow *argo.Workflow, ledger v1alpha1.Ledger) (entries []HistoryEntry) {
	earlierRun := !ledger.Run.StartedAt.Equal(workflow.Status.StartedAt)
	for _, made := range ledger.Repairs {
		row := newRow(workflow, made.Rule, nil)
		row.Node, row.Basis, row.Evidence = made.Node, made.Basis, made.Evidence
		row.From, row.To = argo.Phase(made.Before.Phase), argo.Phase(made.To)
		entries = append(entries, HistoryEntry{At: made.At, Action: actionRepaired, Row: row, EarlierRun: earlierRun})
		if made.Undone() {
			row.From, row.To, row.Basis, row.Evidence = row.To, row.From, "", nil
			entries = append(entries, HistoryEntry{At: made.UndoneAt, Action: actionUndone, Row: row, EarlierRun: earlierRun})
		}
	}
	for _, hold := range ledger.Holds {
		row := newRow(workflow, ruleOf(hold), nil)
		row.Node, row.Reason, row.Evidence = hold.Node, hold.Reason, hold.Evidence
		entries = append(entries, HistoryEntry{At: hold.At, Action: actionObjected, Row: row, notBefore: hold.NodeStartedAt})
	}
	for _, command := range ledger.Commands {
		row := newRow(workflow, "", nil)
		row.Reason, row.Evidence = command.Reason, command.Evidence
		entries = append(entries, HistoryEntry{At: command.At, Action: cmp.Or(commandActions[command.Name], string(command.Name)), Row: row})
	}
	return entries
}

// ruleOf names the rule whose repair an objection prevents.
func ruleOf(hold v1alpha1.Hold) v1alpha1.Rule {
	if hold.Reason == v1alpha1.ReasonPodUnknown {
		return v1alpha1.RuleUnfinishedNode
	}
	return v1alpha1.RuleDaemonTeardown
}

func (j *Job) printHistory(history []HistoryEntry) error {
	if j.Format.structured() {
		out := &list[HistoryEntry]{terminal: j.Terminal, format: j.Format, key: "history"}
		for _, entry := range history {
			if err := out.add(entry); err != nil {
				return err
			}
		}
		return closeList(out, ending{Problems: j.problems})
	}
	header := []string{"TIME", "NAMESPACE", "WORKFLOW", "NODE", "RULE", "CHANGE", "ACTION", "BASIS", "NODE ID", "EVIDENCE"}
	out, counts := &table{terminal: j.Terminal, header: header}, map[string]int{}
	for _, entry := range history {
		counts[entry.Action]++
		out.add(entry.cells(j.Format == Wide)...)
	}
	out.flush()
	if len(history) > 0 {
		j.Terminal.Say("")
	}
	summary := fmt.Sprintf("%s, %s and %s in %s.", plural(counts[actionRepaired], "repair"), plural(counts[actionUndone], "undo"),
		plural(counts[actionObjected], "objection"), plural(j.seen-len(j.problems), "Workflow"))
	if counts[actionFreed]+counts[actionRetried] > 0 {
		summary += fmt.Sprintf(" Users ran `wfmend free` %s and `wfmend retry` %s.", plural(counts[actionFreed], "time"), plural(counts[actionRetried], "time"))
	}
	j.Terminal.Say("%s%s", summary, j.remarks("could not be read"))
	return j.Terminal.Failed()
}

func (e HistoryEntry) cells(wide bool) []string {
	at, action := "", e.Action
	if !e.At.IsZero() {
		at = e.At.UTC().Format(time.RFC3339)
	}
	if e.Reason != "" {
		action += fmt.Sprintf(" (%s)", e.Reason)
	}
	if e.EarlierRun {
		action += " (before a retry)"
	}
	cells := []string{at, e.Namespace, e.Workflow, cmp.Or(e.step, e.Node), string(e.Rule), change(e.From, e.To), action}
	if wide {
		cells = append(cells, string(e.Basis), e.Node, strings.Join(e.Evidence, "; "))
	}
	return cells
}

package cli

import (
	"cmp"
	"strings"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/rules"
)

// Row is one finding, or one change, in the output.
type Row struct {
	Namespace string           `json:"namespace"`
	Workflow  string           `json:"workflow"`
	UID       string           `json:"uid,omitempty"`
	Rule      v1alpha1.Rule    `json:"rule"`
	Verdict   v1alpha1.Verdict `json:"verdict,omitempty"`
	Node      string           `json:"node,omitempty"`
	NodeName  string           `json:"nodeName,omitempty"`
	From      argo.Phase       `json:"from,omitempty"`
	To        argo.Phase       `json:"to,omitempty"`
	Reason    v1alpha1.Reason  `json:"reason,omitempty"`
	Basis     v1alpha1.Basis   `json:"basis,omitempty"`
	Evidence  []string         `json:"evidence,omitempty"`
	Advice    *v1alpha1.Advice `json:"advice,omitempty"`
	// Mode is set where the rule is only observed.
	Mode v1alpha1.Mode `json:"mode,omitempty"`
	// Outcome is what `repair` or `undo` did.
	Outcome string `json:"outcome,omitempty"`

	// step is the node's name for people.
	step string
}

// Problem is a Workflow that could not be judged or written.
type Problem struct {
	Namespace string `json:"namespace"`
	Workflow  string `json:"workflow"`
	Origin    string `json:"origin,omitempty"`
	Error     string `json:"error"`
}

// Waiting says why a running Workflow has no finding yet.
type Waiting struct {
	Namespace string   `json:"namespace"`
	Workflow  string   `json:"workflow"`
	Notes     []string `json:"notes"`
}

// ending is what follows the main list in a document.
type ending struct {
	Problems []Problem `json:"problems,omitempty"`
	Waiting  []Waiting `json:"waiting,omitempty"`
	// Suspected has the stalls whose quiet time is not yet up.
	Suspected []Row `json:"suspected,omitempty"`
}

func newRow(workflow *argo.Workflow, rule v1alpha1.Rule, node *argo.Node) Row {
	row := Row{Namespace: workflow.Namespace, Workflow: workflow.Name, UID: string(workflow.UID), Rule: rule}
	if node != nil {
		row.Node, row.NodeName, row.From, row.step = node.ID, node.Name, node.Phase, argo.StepName(workflow, node)
	}
	return row
}

func findingRow(result *mend.Result, finding rules.Finding) Row {
	row := newRow(result.Workflow, finding.Rule, finding.Node)
	row.Verdict, row.To, row.Reason = finding.Verdict, finding.To, finding.Reason
	row.Basis, row.Evidence, row.Advice = finding.Basis, finding.Evidence, finding.Advice
	if !result.Acts(finding) {
		row.Mode = v1alpha1.ModeObserve
	}
	return row
}

func (r Row) cells(wide bool) []string {
	verdict := cmp.Or(r.Outcome, string(r.Verdict))
	if note := cmp.Or(string(r.Reason), string(r.Mode)); note != "" {
		verdict += " (" + note + ")"
	}
	cells := []string{r.Namespace, r.Workflow, r.step, string(r.Rule), change(r.From, r.To), verdict}
	if wide {
		cells = append(cells, r.Node, strings.Join(r.Evidence, "; "))
	}
	return cells
}

func change(from, to argo.Phase) string {
	if to == "" {
		return string(from)
	}
	return string(from) + " -> " + string(to)
}

// report prints findings as they come, as a table or as a document.
type report struct {
	terminal *Terminal
	format   Format
	rows     int
	table    table
	list     list[Row]
}

func newReport(terminal *Terminal, format Format) *report {
	header := []string{"NAMESPACE", "WORKFLOW", "NODE", "RULE", "CHANGE", "VERDICT", "NODE ID", "EVIDENCE"}
	return &report{
		terminal: terminal, format: format,
		table: table{terminal: terminal, header: header},
		list:  list[Row]{terminal: terminal, format: format, key: "findings"},
	}
}

func (r *report) add(row Row) error {
	r.rows++
	if r.format.structured() {
		return r.list.add(row)
	}
	r.table.add(row.cells(r.format == Wide)...)
	return r.terminal.Failed()
}

func (r *report) addAll(rows []Row) error {
	for _, row := range rows {
		if err := r.add(row); err != nil {
			return err
		}
	}
	return nil
}

func (r *report) flush() { r.table.flush() }

// close ends a document with its other lists, and a table with what is waiting and the summary.
func (r *report) close(summary string, end ending) error {
	if r.format.structured() {
		return closeList(&r.list, end)
	}
	r.flush()
	if r.rows > 0 {
		r.terminal.Say("")
	}
	for _, waiting := range end.Waiting {
		r.terminal.Say("%s has not completed:", waiting.Workflow)
		for _, note := range waiting.Notes {
			r.terminal.Say("- %s", note)
		}
	}
	if summary != "" {
		r.terminal.Say("%s", summary)
	}
	return r.terminal.Failed()
}

package cli

import (
	"cmp"
	"strings"
	"text/tabwriter"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/rules"
)

// rowsPerBlock is how many rows of a table are aligned together, and so held in memory.
const rowsPerBlock = 1000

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
	Evidence  []string         `json:"evidence,omitempty"`
	// Mode is set where the namespace's RepairPolicy only observes the rule.
	Mode v1alpha1.Mode `json:"mode,omitempty"`
	// Outcome is what `repair` or `undo` did.
	Outcome string `json:"outcome,omitempty"`
}

// Problem is a Workflow that could not be judged or written.
type Problem struct {
	Namespace string `json:"namespace"`
	Workflow  string `json:"workflow"`
	Origin    string `json:"origin,omitempty"`
	Error     string `json:"error"`
}

func newRow(workflow *argo.Workflow, rule v1alpha1.Rule, node *argo.Node) Row {
	row := Row{Namespace: workflow.Namespace, Workflow: workflow.Name, UID: string(workflow.UID), Rule: rule}
	if node != nil {
		row.Node, row.NodeName, row.From = node.ID, node.Name, node.Phase
	}
	return row
}

func findingRow(result *mend.Result, finding rules.Finding) Row {
	row := newRow(result.Workflow, finding.Rule, finding.Node)
	row.Verdict, row.To, row.Reason, row.Evidence = finding.Verdict, finding.To, finding.Reason, finding.Evidence
	if !result.Acts(finding) {
		row.Mode = v1alpha1.ModeObserve
	}
	return row
}

func (r Row) cells(wide bool) []string {
	change, verdict := string(r.From), cmp.Or(r.Outcome, string(r.Verdict))
	if r.To != "" {
		change += " -> " + string(r.To)
	}
	if note := cmp.Or(string(r.Reason), string(r.Mode)); note != "" {
		verdict += " (" + note + ")"
	}
	node := r.NodeName
	if rest, ok := strings.CutPrefix(node, r.Workflow); ok && strings.IndexAny(rest, ".[(") == 0 {
		node = strings.TrimPrefix(rest, ".")
	}
	cells := []string{r.Namespace, r.Workflow, node, string(r.Rule), change, verdict}
	if wide {
		cells = append(cells, r.Node, strings.Join(r.Evidence, "; "))
	}
	return cells
}

// report prints rows as they come, so that memory does not grow with their number.
type report struct {
	terminal *Terminal
	format   Format
	rows     int
	block    [][]string
}

func (r *report) add(row Row) error {
	r.rows++
	if !r.format.Structured() {
		if r.block = append(r.block, row.cells(r.format == Wide)); len(r.block) == rowsPerBlock {
			r.flush()
		}
		return r.terminal.Failed()
	}
	if r.format == YAML {
		text, err := encode([]Row{row}, YAML, "")
		r.terminal.write(r.either("findings:\n", "") + text)
		return cmp.Or(err, r.terminal.Failed())
	}
	text, err := encode(row, JSON, "    ")
	r.terminal.write(r.either("{\n  \"findings\": [\n    ", ",\n    ") + strings.TrimSuffix(text, "\n"))
	return cmp.Or(err, r.terminal.Failed())
}

func (r *report) either(first, later string) string {
	if r.rows == 1 {
		return first
	}
	return later
}

func (r *report) flush() {
	if len(r.block) == 0 {
		return
	}
	if r.rows == len(r.block) {
		header := []string{"NAMESPACE", "WORKFLOW", "NODE", "RULE", "CHANGE", "VERDICT", "NODE ID", "EVIDENCE"}
		r.block = append([][]string{header[:len(r.block[0])]}, r.block...)
	}
	r.terminal.write(aligned(r.block))
	r.block = nil
}

func aligned(rows [][]string) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for _, cells := range rows {
		for i, cell := range cells {
			cells[i] = cmp.Or(Plain(cell), "-")
		}
		_, _ = table.Write([]byte(strings.Join(cells, "\t") + "\n")) // A Builder never fails.
	}
	_ = table.Flush()
	return text.String()
}

// close ends the output: a table with the summary, a document with the problems.
func (r *report) close(summary string, problems []Problem) error {
	if !r.format.Structured() {
		if r.flush(); r.rows > 0 {
			r.terminal.write("\n")
		}
		r.terminal.Say("%s", summary)
		return r.terminal.Failed()
	}
	type rest struct {
		Findings []Row     `json:"findings,omitzero"`
		Problems []Problem `json:"problems,omitempty"`
	}
	end := rest{Problems: problems}
	if r.rows == 0 {
		end.Findings = []Row{}
	}
	text, err := encode(end, r.format, "")
	switch {
	case r.rows == 0:
	case r.format == JSON && len(problems) > 0:
		text = "\n  ]," + strings.TrimPrefix(text, "{")
	case r.format == JSON:
		text = "\n  ]\n}\n"
	case len(problems) == 0:
		text = ""
	}
	r.terminal.write(text)
	return cmp.Or(err, r.terminal.Failed())
}

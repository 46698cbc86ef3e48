package cli

import (
	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/free"
	"github.com/wfmend/wfmend/internal/mend"
)

// The outcomes of `free`.
const (
	outcomeWouldFree = "would free"
	outcomeWritten   = "written"
	outcomeEnded     = "ended"
	outcomeDeleted   = "deleted"
	outcomeRunning   = "running"
	outcomeHangs     = "stalled"
)

// Freed is one plan in the output of `free`. A Workflow has one for each hang that it was in.
type Freed struct {
	Namespace string          `json:"namespace"`
	Workflow  string          `json:"workflow"`
	UID       string          `json:"uid,omitempty"`
	Reason    v1alpha1.Reason `json:"reason,omitempty"`
	Evidence  string          `json:"evidence,omitempty"`
	Plan      []string        `json:"plan,omitempty"`
	Cost      string          `json:"cost,omitempty"`
	Outcome   string          `json:"outcome"`
	// Phase is set once the Workflow has ended.
	Phase argo.Phase `json:"phase,omitempty"`
}

// freeOutcome is what has come of a plan.
type freeOutcome struct {
	word  string
	phase argo.Phase
	// text follows the Workflow's name.
	text string
	// hang is set for a Workflow that is still stalled, and next if another plan can free it.
	hang *mend.Hang
	next *free.Plan
}

// freeReport prints the plans for a person, and as a document if one is asked for.
type freeReport struct {
	// text is nil where nobody reads the plan before it is carried out.
	text     *Terminal
	document *list[Freed]
	plans    int
}

func newFreeReport(terminal *Terminal, format Format, options FreeOptions) *freeReport {
	if !format.structured() {
		return &freeReport{text: terminal}
	}
	r := &freeReport{document: &list[Freed]{terminal: terminal, format: format, key: "freed"}}
	if !options.DryRun && !options.Yes {
		r.text = terminal.aside()
	}
	return r
}

func (r *freeReport) say(format string, args ...any) {
	if r.text != nil {
		r.text.Say(format, args...)
	}
}

func (r *freeReport) preview(h *hungWorkflow) {
	r.say("%s is stalled%s: %s.", h.metadata.Name, inParentheses(string(h.shown.Reason)), h.shown.Evidence)
	r.say("The plan:")
	for _, step := range h.shown.Steps {
		r.say("  - %s", step)
	}
	if h.shown.Cost != "" {
		r.say("%s", h.shown.Cost)
	}
	r.say("")
}

func (r *freeReport) done(h *hungWorkflow, outcome freeOutcome) error {
	r.plans++
	if outcome.text != "" {
		r.say("%s %s", h.metadata.Name, outcome.text)
	}
	if r.document == nil {
		return r.text.Failed()
	}
	return r.document.add(Freed{
		Namespace: h.metadata.Namespace, Workflow: h.metadata.Name, UID: string(h.metadata.UID),
		Reason: h.shown.Reason, Evidence: h.shown.Evidence, Plan: h.shown.Steps, Cost: h.shown.Cost,
		Outcome: outcome.word, Phase: outcome.phase,
	})
}

func (r *freeReport) close(problems []Problem) error {
	if r.document == nil {
		return r.text.Failed()
	}
	return closeList(r.document, ending{Problems: problems})
}

package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/retry"
)

// maxPlanRows keeps the plan of a wide fan-out on one screen. Steps that repeat get rows of their own.
const maxPlanRows = 15

// RetryPlan is one Workflow in the output of `retry`.
type RetryPlan struct {
	Namespace string      `json:"namespace"`
	Workflow  string      `json:"workflow"`
	UID       string      `json:"uid,omitempty"`
	Outcome   string      `json:"outcome"`
	Runs      []RetryStep `json:"runs"`
	Kept      []RetryStep `json:"kept"`
	Warnings  []string    `json:"warnings,omitempty"`
}

// RetryStep is a step that runs in a retry, or that the retry keeps.
type RetryStep struct {
	Step          string      `json:"step"`
	Node          string      `json:"node,omitempty"`
	Phase         argo.Phase  `json:"phase,omitempty"`
	Reason        retry.Cause `json:"reason,omitempty"`
	Why           string      `json:"why,omitempty"`
	Repeats       bool        `json:"repeats,omitempty"`
	OldParameters []string    `json:"oldParameters,omitempty"`
}

// retryReport prints the plans for a person, and as a document if one is asked for.
type retryReport struct {
	// text is nil where nobody reads the plan before it is carried out.
	text     *Terminal
	wide     bool
	previews int
	document *list[RetryPlan]
}

func newRetryReport(terminal *Terminal, format Format, options RetryOptions) *retryReport {
	r := &retryReport{text: terminal, wide: format == Wide}
	if !format.structured() {
		return r
	}
	r.text, r.document = terminal.aside(), &list[RetryPlan]{terminal: terminal, format: format, key: "retries"}
	if options.DryRun || options.Yes {
		r.text = nil
	}
	return r
}

func (r *retryReport) preview(planned *plannedRetry) {
	if r.text == nil {
		return
	}
	if r.previews++; r.previews > 1 {
		r.text.Say("")
	}
	if planned.plan == nil {
		r.text.Say("%s has a retry that was interrupted. It is finished as it was planned then.", planned.workflow.Name)
		return
	}
	plan := planned.plan
	r.text.Say("%s: %s to run, %d kept.", planned.workflow.Name, plural(len(plan.Runs), "step"), len(plan.Kept))
	if len(plan.Runs) == 0 {
		r.text.Say("All its work has run, so Argo only has to finish it.")
	}
	r.sayRuns("RUNS", filterSteps(plan.Runs, func(step retry.Step) bool { return !step.Repeats }))
	r.sayRuns("SUCCEEDED, BUT REPEATS", filterSteps(plan.Runs, func(step retry.Step) bool { return step.Repeats }))
	if len(plan.Kept)+len(plan.Warnings) > 0 {
		r.text.Say("")
	}
	r.sayKept(plan.Kept)
	for _, warning := range plan.Warnings {
		r.text.Say("Warning: %s.", warning)
	}
}

func filterSteps(steps []retry.Step, wanted func(retry.Step) bool) []retry.Step {
	return slices.DeleteFunc(slices.Clone(steps), func(step retry.Step) bool { return !wanted(step) })
}

func (r *retryReport) sayRuns(heading string, steps []retry.Step) {
	if len(steps) == 0 {
		return
	}
	shown := steps
	if !r.wide {
		shown = steps[:min(len(steps), maxPlanRows)]
	}
	r.text.Say("")
	rows := table{terminal: r.text, header: []string{heading, "WAS", "WHY"}}
	for _, step := range shown {
		rows.add(step.Name, string(step.Phase), step.Reason.String())
	}
	rows.flush()
	if len(shown) < len(steps) {
		r.text.Say("... and %d more; -o wide lists them all.", len(steps)-len(shown))
	}
}

func (r *retryReport) sayKept(kept []retry.Step) {
	byPhase, byParameter := map[argo.Phase][]string{}, map[string][]string{}
	for _, step := range kept {
		byPhase[step.Phase] = append(byPhase[step.Phase], step.Name)
		for _, parameter := range step.OldParameters {
			byParameter[parameter] = append(byParameter[parameter], step.Name)
		}
	}
	for _, phase := range slices.Sorted(maps.Keys(byPhase)) {
		r.text.Say("Kept as %s: %s.", phase, r.names(byPhase[phase]))
	}
	for _, parameter := range slices.Sorted(maps.Keys(byParameter)) {
		r.text.Say("Kept with the old value of %s: %s.", parameter, r.names(byParameter[parameter]))
	}
}

func (r *retryReport) names(names []string) string {
	if r.wide {
		return strings.Join(names, ", ")
	}
	return argo.ListNames(names)
}

func (r *retryReport) done(planned *plannedRetry, outcome string) error {
	workflow := planned.workflow
	if r.document == nil {
		if outcome == outcomeRetried {
			r.text.Say("Retried %s. To follow it: argo watch %s", workflow.Name, nameAndNamespace(workflow.Name, workflow.Namespace))
		}
		return r.text.Failed()
	}
	entry := RetryPlan{
		Namespace: workflow.Namespace, Workflow: workflow.Name, UID: string(workflow.UID), Outcome: outcome,
		Runs: []RetryStep{}, Kept: []RetryStep{},
	}
	if plan := planned.plan; plan != nil {
		entry.Runs, entry.Kept, entry.Warnings = retrySteps(plan.Runs), retrySteps(plan.Kept), plan.Warnings
	}
	return r.document.add(entry)
}

func retrySteps(steps []retry.Step) []RetryStep {
	entries := make([]RetryStep, len(steps))
	for i, step := range steps {
		entries[i] = RetryStep{
			Step: step.Name, Phase: step.Phase, Reason: step.Reason.Cause, Why: step.Reason.String(),
			Repeats: step.Repeats, OldParameters: step.OldParameters,
		}
		if step.Node != nil {
			entries[i].Node = step.Node.ID
		}
	}
	return entries
}

func (r *retryReport) close(problems []Problem) error {
	if r.document == nil {
		return r.text.Failed()
	}
	return closeList(r.document, ending{Problems: problems})
}

// retryEvidence is the plan in short, for the ledger and the Event. It has no parameter's value, which may be secret.
func retryEvidence(plan *retry.Plan, options RetryOptions) []string {
	var runs, repeats []string
	for _, step := range plan.Runs {
		if step.Repeats {
			repeats = append(repeats, step.Name)
		} else {
			runs = append(runs, step.Name)
		}
	}
	var evidence []string
	add := func(verb string, names []string) {
		if len(names) > 0 {
			evidence = append(evidence, verb+" "+argo.ListNames(names))
		}
	}
	add("runs", runs)
	add("repeats the succeeded", repeats)
	add("sets", slices.Sorted(maps.Keys(options.Parameters)))
	return append(evidence, fmt.Sprint("keeps ", plural(len(plan.Kept), "step")))
}

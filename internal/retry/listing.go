package retry

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wfmend/wfmend/internal/argo"
)

// Step is one piece of work in a Plan: a step with its attempts, or a step that has no node yet.
type Step struct {
	// Name is the step's path in its Workflow.
	Name string
	// Node is nil for a step that has none.
	Node *argo.Node
	// Phase is how it stands before the retry.
	Phase argo.Phase
	// Reason is set for a step that runs.
	Reason Reason
	// Repeats marks a step that runs although it has succeeded.
	Repeats bool
	// OldParameters names the changed parameters whose old values a kept step used.
	OldParameters []string
}

// listSteps lists the work in the order in which it ran. It leaves out the attempts that others replaced.
func (p *planner) listSteps() (runs, kept []Step) {
	hidden := make([]bool, len(p.Graph.Nodes))
	for _, node := range p.Graph.Nodes {
		deciding := p.decidingAttempt(node)
		for _, member := range node.Members {
			replaced := member.Role == argo.RoleAttempt && (member != deciding || isLeaf(member))
			hidden[member.Index] = hidden[node.Index] || replaced || member.Type == argo.TypeContainer
		}
	}
	var missing, handler []Step
	for _, node := range p.Graph.Flow {
		missing = append(missing, p.missingSteps(node)...)
		if hidden[node.Index] || !p.isWork(node) {
			continue
		}
		step := Step{Name: p.name(node), Node: node, Phase: p.phase(node)}
		if p.fates[node.Index] != remove {
			step.OldParameters = p.changes.usedBy(node)
			kept = append(kept, step)
			continue
		}
		step.Reason = p.reasons[node.Index]
		if step.Reason.Cause == Follows && step.Phase.Bad() && !p.isDaemon(node) {
			step.Reason = p.ownReason(node)
		}
		step.Repeats = (step.Phase == argo.Succeeded || node.Daemoned) && !alwaysRuns(step.Reason)
		if step.Reason.Cause == ExitHandler {
			handler = append(handler, step)
		} else {
			runs = append(runs, step)
		}
	}
	if p.Graph.ByID[p.Workflow.Name] == nil {
		missing = append(missing, Step{Name: p.Workflow.Name, Reason: Reason{Cause: Missing}})
	}
	return slices.Concat(missing, runs, handler), kept
}

// alwaysRuns reports what belongs to each run, so that running it again is no repeat.
func alwaysRuns(reason Reason) bool { return reason.Cause == ExitHandler || reason.Cause == Hook }

func (p *planner) isWork(node *argo.Node) bool {
	if isLeaf(node) {
		return true
	}
	if node.Type != argo.TypeRetry {
		return false
	}
	attempt := p.decidingAttempt(node)
	return attempt == nil || isLeaf(attempt)
}

func (p *planner) missingSteps(group *argo.Node) (steps []Step) {
	for _, name := range p.missing[group] {
		path := strings.Trim(p.name(group)+"."+name, ".")
		if group.Name == p.Workflow.Name && name != "" {
			path = name
		}
		steps = append(steps, Step{Name: path, Reason: Reason{Cause: Missing}})
	}
	return steps
}

func (p *planner) warnings(plan *Plan) []string {
	warnings := p.lostVolumes(plan.Kept)
	for _, step := range plan.Runs {
		if step.Repeats && p.memoized(step.Node) {
			warnings = append(warnings, fmt.Sprintf("%q is memoized, so Argo may take it from its cache and not run it", step.Name))
		}
	}
	if p.definition.Suspended {
		warnings = append(warnings, "the Workflow is suspended, and stays so until `argo resume`")
	}
	return warnings
}

// memoized reports a removed node for which Argo asks its cache first.
func (p *planner) memoized(node *argo.Node) bool {
	for ; node != nil && p.fates[node.Index] == remove; node = node.PartOf() {
		if template := p.definition.Template(node); template != nil && bool(template.Memoized) {
			return true
		}
	}
	return false
}

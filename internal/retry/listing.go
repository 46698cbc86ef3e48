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

	// group is that of a step without a node.
	group *argo.Node
}

// listing gathers a plan's steps in the order in which they run.
type listing struct {
	*planner
	runs, kept []Step
	// position is each node's place in Graph.Flow, by Node.Index.
	position []int
}

// listSteps leaves out the attempts that others have replaced.
func (p *planner) listSteps() (runs, kept []Step) {
	root := p.Graph.ByID[p.Workflow.Name]
	if root == nil {
		return []Step{{Name: p.Workflow.Name, Reason: Reason{Cause: Missing}}}, nil
	}
	l := &listing{planner: p, position: make([]int, len(p.Graph.Nodes))}
	for at, node := range p.Graph.Flow {
		l.position[node.Index] = at
	}
	l.visit(root)
	return l.runs, l.kept
}

func (l *listing) visit(node *argo.Node) {
	members := slices.DeleteFunc(slices.Clone(node.Members), func(member *argo.Node) bool { return member.Role == argo.RoleHook })
	switch {
	case l.isWork(node):
		members = nil
		l.add(node)
	case node.Type == argo.TypeRetry:
		members = []*argo.Node{l.decidingAttempt(node)}
	}
	slices.SortFunc(members, func(a, b *argo.Node) int { return l.position[a.Index] - l.position[b.Index] })
	for _, member := range members {
		l.visit(member)
	}
	if !l.isWork(node) && l.failedByItself(node) {
		l.runs = append(l.runs, Step{Name: l.name(node), Node: node, Phase: l.phase(node), Reason: l.ownReason(node)})
	}
	l.runs = append(l.runs, l.missingSteps(node)...)
	for _, hook := range node.MembersIn(argo.RoleHook) {
		l.visit(hook)
	}
}

func (l *listing) add(node *argo.Node) {
	step := Step{Name: l.name(node), Node: node, Phase: l.phase(node)}
	if l.fates[node.Index] == reopen && node.Type == argo.TypeRetry {
		step.Phase = l.phase(l.decidingAttempt(node)) // Argo only has to close it over that attempt.
	}
	if l.fates[node.Index] != remove {
		step.OldParameters = l.changes.usedBy(node)
		l.kept = append(l.kept, step)
		return
	}
	step.Reason = l.reasons[node.Index]
	// That it failed says more than that something before it runs again.
	if cause := step.Reason.Cause; step.Phase.Bad() && (cause == Follows || cause == StartsOver || cause == FailFast && !l.tripsFailFast(node)) {
		step.Reason = l.ownReason(node)
	}
	step.Repeats = (step.Phase == argo.Succeeded || node.Daemoned) && !alwaysRuns(step.Reason)
	l.runs = append(l.runs, step)
}

// failedByItself reports a reopened group in which no step is to blame, as when its outputs could not be worked out.
func (p *planner) failedByItself(node *argo.Node) bool {
	if p.fates[node.Index] != reopen || !p.phase(node).Bad() || len(p.missing[node]) > 0 || node.Repaired() && node.Parent == nil {
		return false
	}
	if node.Role == argo.RoleStepGroup && len(p.missing[node.Parent]) > 0 {
		return false
	}
	return !slices.ContainsFunc(node.Members, func(member *argo.Node) bool {
		return member.Role != argo.RoleHook && p.fates[member.Index] != keep
	})
}

// alwaysRuns reports what belongs to each run, so that running it again is no repeat.
func alwaysRuns(reason Reason) bool { return reason.Cause == ExitHandler || reason.Cause == Hook }

func (p *planner) isWork(node *argo.Node) bool {
	if node.IsLeaf() {
		return true
	}
	if node.Type != argo.TypeRetry {
		return false
	}
	attempt := p.decidingAttempt(node)
	return attempt == nil || attempt.IsLeaf()
}

func (p *planner) missingSteps(group *argo.Node) (steps []Step) {
	names := p.missing[group]
	if p.fates[group.Index] == remove {
		names = p.unreachedSteps(group)
	}
	for _, name := range names {
		path := strings.Trim(p.name(group)+"."+name, ".")
		if group.Name == p.Workflow.Name && name != "" {
			path = name
		}
		steps = append(steps, Step{Name: path, Reason: Reason{Cause: Missing}, group: group})
	}
	return steps
}

// unreachedSteps names the steps that a template has no node for. They may run when it starts over.
func (p *planner) unreachedSteps(group *argo.Node) (names []string) {
	if group.IsLeaf() || group.Type != argo.TypeDAG && group.Type != argo.TypeSteps {
		return nil
	}
	for _, template := range append(group.MembersIn(argo.RoleStepGroup), group) {
		causes, _ := p.causes(template) // An unknown template has no names to give.
		names = append(names, causes.missing...)
	}
	return names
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

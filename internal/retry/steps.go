package retry

import (
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

func (p *planner) stepsCauses(steps *argo.Node) (causes selection, known bool) {
	template := p.definition.Template(steps)
	if template == nil {
		return causes, false
	}
	for number := range template.Steps {
		group := p.Graph.Member(steps, argo.RoleStepGroup, number)
		if group == nil {
			causes.missing = append(causes.missing, stepNames(template.Steps[number])...)
		} else if p.due(group) || p.phase(group).Bad() {
			causes.resume(group, p.ownReason(group))
		}
	}
	return causes, true
}

func stepNames(steps []argo.Step) (names []string) {
	for i := range steps {
		names = append(names, steps[i].Name)
	}
	return names
}

func (p *planner) stepGroupCauses(group *argo.Node) (causes selection, known bool) {
	steps, known := p.definition.Steps(group)
	byName := map[string][]*argo.Node{}
	for _, member := range group.Members {
		byName[member.Step] = append(byName[member.Step], member)
	}
	succeeded := p.phase(group) == argo.Succeeded
	for i := range steps {
		step, nodes := &steps[i], byName[steps[i].Name]
		if len(nodes) == 0 || lacksItems(step, nodes) {
			causes.addMissing(step.Name, step.MayFail())
		}
		for _, node := range nodes {
			failed := p.phase(node).Bad() && !p.excused(group, step, node)
			// A daemon that Argo stopped is often shown as Failed, long after its group went on.
			if p.due(node) || failed && (!succeeded || !p.isDaemon(node)) {
				causes.resume(node, p.ownReason(node))
			}
		}
	}
	// An error of the controller's, or a timeout, fails the group whatever continueOn says.
	if p.phase(group) == argo.Error || p.phase(group) == argo.Failed && causes.empty() {
		for _, member := range group.Members {
			if p.phase(member) == p.phase(group) {
				causes.resume(member, p.ownReason(member))
			}
		}
	}
	return causes, known
}

// cutSteps reopens the first step group in which something must run, and removes the later ones.
func (p *planner) cutSteps(steps *argo.Node) (chosen selection, known bool) {
	template := p.definition.Template(steps)
	if template == nil {
		return chosen, false
	}
	cut := &stepsCut{planner: p, template: template}
	for number := range template.Steps {
		group := p.Graph.Member(steps, argo.RoleStepGroup, number)
		if group == nil {
			break
		}
		causes, _ := p.stepGroupCauses(group) // The template is known.
		cut.groups, cut.chosen = append(cut.groups, group), append(cut.chosen, causes)
	}
	if p.phase(steps).Bad() && cut.first() == len(template.Steps) {
		cut.addAllFailures()
	}
	cut.addObstacles()
	cut.addNeeds()

	first, after := cut.first(), Reason{Cause: Follows, Step: cut.firstStep()}
	if first < len(cut.groups) {
		chosen = cut.chosen[first]
		chosen.resume(cut.groups[first], p.ownReason(cut.groups[first]))
	}
	for _, group := range steps.MembersIn(argo.RoleStepGroup) {
		if group.Number > first {
			chosen.restart(group, after)
		}
	}
	for number := first + 1; number < len(cut.groups); number++ {
		chosen.missing = append(chosen.missing, cut.chosen[number].missing...)
	}
	for _, steps := range template.Steps[len(cut.groups):] {
		chosen.missing = append(chosen.missing, stepNames(steps)...)
	}
	return chosen, true
}

// stepsCut has a steps template's groups, up to the first that is missing, with what must run in each.
type stepsCut struct {
	*planner
	template *argo.Template
	groups   []*argo.Node
	chosen   []selection
}

// first is the number of the step group with which Argo goes on.
func (c *stepsCut) first() int {
	for number, group := range c.groups {
		if !c.chosen[number].empty() || c.phase(group) != argo.Succeeded {
			return number
		}
	}
	return len(c.groups)
}

// firstStep names a step with which Argo goes on, or gives "".
func (c *stepsCut) firstStep() string {
	first := c.first()
	switch {
	case first == len(c.groups):
		return ""
	case len(c.chosen[first].picks) > 0:
		return c.chosen[first].picks[0].node.Step
	case len(c.chosen[first].missing) > 0:
		return c.chosen[first].missing[0]
	}
	return ""
}

// addAllFailures is for a template that failed although its groups did not, as when it lacks an output.
func (c *stepsCut) addAllFailures() {
	for number, group := range c.groups {
		for _, member := range group.Members {
			if c.phase(member).Bad() && !c.isDaemon(member) {
				c.chosen[number].resume(member, c.ownReason(member))
			}
		}
	}
}

func (c *stepsCut) addObstacles() {
	for number, group := range c.groups {
		for _, member := range group.Members {
			if reason, found := c.obstacle(member, number == len(c.template.Steps)-1); found {
				c.chosen[number].resume(member, reason)
			}
			// Argo expands the loops of earlier groups again at each pass, and would mix both lists.
			if c.changes.changesList(member) {
				c.chosen[number].restart(member, Reason{Cause: NewList})
			}
		}
	}
}

// addNeeds adds the daemons, and the failed steps whose outputs later ones wait for.
func (c *stepsCut) addNeeds() {
	first := c.first()
	if first == len(c.template.Steps) {
		return
	}
	sources := map[string]*argo.Node{}
	for number, group := range c.groups {
		for _, member := range group.Members {
			if c.isDaemon(member) {
				c.chosen[number].restart(member, Reason{Cause: Daemon})
			}
			if member.Role == argo.RoleStep {
				sources[member.Step] = member
			}
		}
	}
	for number := first; number < len(c.template.Steps); number++ {
		if number < len(c.groups) && slices.ContainsFunc(c.groups[number].Members, hasRun) {
			continue // Argo has filled in its arguments before.
		}
		for i := range c.template.Steps[number] {
			c.addSources(&c.template.Steps[number][i], sources)
		}
	}
}

func hasRun(node *argo.Node) bool { return node.Type != argo.TypeSkipped }

func (c *stepsCut) addSources(step *argo.Step, sources map[string]*argo.Node) {
	for _, reference := range step.References() {
		if source := sources[reference.Step]; c.lacksOutput(source, reference) {
			c.chosen[source.Parent.Number].resume(source, Reason{Cause: MissingOutput, Step: step.Name})
		}
	}
}

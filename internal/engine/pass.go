package engine

import (
	"maps"
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// NextPass is what Argo's controller would do with a Workflow in which nothing runs, if it looked now.
// In doubt, it is taken to do something.
type NextPass struct {
	// Advances has the groups that it would close or give a new part, and those of which that is not known.
	Advances []*argo.Node
	// Closes has the phases that it would give to some of those, unless it meets an error of its own.
	Closes map[*argo.Node]argo.Phase
	// Starts has the steps and tasks that it would try to start.
	Starts []Start
	// Stuck has the DAGs that have nothing left to do, and yet would stay open.
	Stuck []*argo.Node
	// Unlinked has the tasks of those DAGs that Argo does not come to by following links, and so has no phase for.
	Unlinked []*argo.Node
	// Dangling has the nodes in or after an open DAG that list a child which does not exist.
	Dangling []*argo.Node
	// InTheWay has the open nodes that keep a group from going on, in the order of Graph.Nodes.
	InTheWay []*argo.Node
}

// Start is a step or task that is due in a group.
type Start struct {
	Group *argo.Node
	Step  *argo.Step
}

// pass follows the controller through one Workflow. Its slices are by Node.Index.
type pass struct {
	NextPass
	*State
	queue []*argo.Node
	// active has the open nodes that count towards each boundary's parallelism, and failed the boundaries with a failure.
	active map[*argo.Node][]*argo.Node
	failed map[*argo.Node]bool
	// openAhead marks the nodes from which a DAG's assessment comes to an open or missing one.
	openAhead []bool
	// openLeafAhead marks those from which `children` lead to an open node that has none.
	openLeafAhead      []bool
	assessed, inTheWay []bool
	branch             []argo.Phase
}

// NextPass needs linear time, whatever the Workflow's shape.
func (s *State) NextPass() NextPass { return s.run().NextPass }

// StandsStill reports that the pass would change nothing. A step that needs an output which will never come stays due.
func (n NextPass) StandsStill(graph *argo.Graph) bool {
	return len(n.Advances) == 0 && !slices.ContainsFunc(n.Starts, func(start Start) bool { return start.LacksOutput(graph) == nil })
}

func (s *State) run() *pass {
	p, graph := s.newPass(), s.graph
	for _, node := range graph.Nodes {
		if node.Parent == nil {
			p.visit(node)
			if !p.open(node) && len(p.queue) == 0 {
				p.advance(node) // The Workflow itself would end, or start its exit handler.
			}
		}
	}
	for i := 0; i < len(p.queue); i++ {
		p.enter(p.queue[i])
	}
	for _, node := range graph.Nodes {
		if p.inTheWay[node.Index] {
			p.InTheWay = append(p.InTheWay, node)
		}
		if p.assessed[node.Index] && node.Dangling {
			p.Dangling = append(p.Dangling, node)
		}
	}
	return p
}

func (s *State) newPass() *pass {
	graph := s.graph
	p := &pass{
		NextPass: NextPass{Closes: map[*argo.Node]argo.Phase{}},
		State:    s, active: map[*argo.Node][]*argo.Node{}, failed: map[*argo.Node]bool{},
		openAhead: s.flags(), openLeafAhead: s.flags(), assessed: s.flags(), inTheWay: s.flags(),
		branch: s.branches(),
	}
	for _, node := range slices.Backward(graph.Flow) {
		p.openAhead[node.Index] = node.Dangling || slices.ContainsFunc(assessedAfter(node), func(next *argo.Node) bool {
			return p.unfulfilled(next) || p.openAhead[next.Index]
		})
		p.openLeafAhead[node.Index] = len(node.Next) == 0 && p.unfulfilled(node) ||
			slices.ContainsFunc(node.Next, func(next *argo.Node) bool { return p.openLeafAhead[next.Index] })
		if !CountsInTemplate(node) {
			continue
		}
		if p.open(node) {
			p.active[node.Boundary] = append(p.active[node.Boundary], node)
		} else if p.phase(node).Bad() {
			p.failed[node.Boundary] = true
		}
	}
	return p
}

func (p *pass) advance(group *argo.Node) { p.Advances = append(p.Advances, group) }

func (p *pass) close(group *argo.Node, phase argo.Phase) {
	p.advance(group)
	p.Closes[group] = phase
}

// visit comes to a step or task and its hooks, and reports whether any of them is unfulfilled.
func (p *pass) visit(call *argo.Node) (waits bool) {
	for _, node := range append(call.MembersIn(argo.RoleHook), call) {
		// An exit hook that a retry has reopened must wait for its step to end.
		if p.unfulfilled(node) && (!node.IsExitHook() || !p.unfulfilled(call)) {
			p.queue = append(p.queue, node)
			waits = true
		}
	}
	if p.hookIsDue(call) {
		p.advance(call)
	}
	return waits
}

// hookIsDue goes only by conditions that wfmend can evaluate. Argo has evaluated any other in each pass, and runs no
// hook for a daemon that it stops.
func (p *pass) hookIsDue(call *argo.Node) bool {
	step, phase := p.definition.Step(call), p.phase(call)
	if call.Role != argo.RoleStep || step == nil || phase != argo.Succeeded && !phase.Bad() || call.WasDaemon() {
		return false
	}
	missing := maps.Clone(step.AllHooks())
	for _, hook := range call.MembersIn(argo.RoleHook) {
		delete(missing, hook.HookName())
	}
	for name, hook := range missing {
		// In a DAG, the items of a loop have its exit hook.
		if name == argo.ExitHook && hook.Expression == "" && call.Type != argo.TypeTaskGroup || name != argo.ExitHook && hook.FiresAt(call.Step, phase) == argo.Yes {
			return true
		}
	}
	return false
}

func (p *pass) enter(node *argo.Node) {
	template := p.definition.Template(node)
	boundary := node.Type == argo.TypeSteps || node.Type == argo.TypeDAG
	switch {
	case node.Odd() || !node.Type.Group() || boundary && template == nil:
		p.advance(node)
	case FailsFast(p.definition, node) && p.failed[node] && node.Role != argo.RoleAttempt:
		// For an attempt, Argo checks failFast only when it would start something in it.
		p.advance(node)
	case node.Type == argo.TypeRetry:
		p.enterRetry(node)
	case node.Type == argo.TypeSteps:
		p.enterSteps(node, template)
	case node.Type == argo.TypeDAG:
		p.enterDAG(node)
	default:
		p.enterParallel(node)
	}
}

func (p *pass) enterRetry(retry *argo.Node) {
	switch last := retry.LastAttempt(); {
	case last != nil && p.visit(last):
	case last == nil || last.Daemoned || p.phase(last).Bad() && p.definition.MayRetry(last, p.phase(last)):
		p.advance(retry)
	case p.phase(last).Bad() && p.definition.BackoffMayErr(retry):
		p.advance(retry) // It ends either as its attempt did or as an Error.
	default:
		p.close(retry, p.phase(last))
	}
}

func (p *pass) enterSteps(steps *argo.Node, template *argo.Template) {
	for number := range template.Steps {
		group := p.graph.Member(steps, argo.RoleStepGroup, number)
		switch {
		case group != nil && p.open(group):
			p.visit(group)
		case group == nil || p.openLeafAhead[group.Index] && !p.settled(group):
			p.advance(steps) // It makes that step group, or goes through it again.
		case p.phase(group).Bad():
			p.close(steps, argo.Failed)
		default:
			continue
		}
		return
	}
	p.close(steps, argo.Succeeded)
}

// settled reports a step group in which going through the steps again would change nothing.
func (p *pass) settled(group *argo.Node) bool {
	steps, known := p.definition.Steps(group)
	return known && len(p.lacking(group, steps)) == 0 && !slices.ContainsFunc(group.Members, p.unfulfilled)
}

// enterParallel goes into a step group or a loop of a DAG.
func (p *pass) enterParallel(group *argo.Node) {
	steps, known := p.definition.Steps(group)
	if step := p.definition.Step(group); group.Type == argo.TypeTaskGroup && step != nil {
		steps, known = []argo.Step{*step}, true
	}
	lacking := p.lacking(group, steps)
	for _, step := range lacking {
		p.start(group, step)
	}
	waits := len(lacking) > 0
	for _, member := range group.Members {
		switch {
		case member.Role == argo.RoleHook:
		case !dropped(p.definition, member):
			waits = p.visit(member) || waits
		case p.unfulfilled(member) && group.Type == argo.TypeStepGroup:
			// Unlike a loop of a DAG, a step group waits for an item that it no longer has.
			p.inTheWay[member.Index], waits = true, true
		}
	}
	switch {
	case !known:
		p.advance(group)
	case !waits:
		p.close(group, p.parallelPhase(group))
	}
}

// parallelPhase is that of a step group or a loop whose members have all ended.
func (p *pass) parallelPhase(group *argo.Node) argo.Phase {
	phase := argo.Succeeded
	for _, member := range group.Members {
		step := p.definition.Step(member)
		switch {
		case member.Role == argo.RoleHook || !p.phase(member).Bad():
		case group.Type == argo.TypeTaskGroup && !dropped(p.definition, member):
			phase = p.phase(member)
		case group.Type == argo.TypeStepGroup && (step == nil || !step.Excuses(p.phase(member))):
			phase = argo.Failed
		}
	}
	return phase
}

// lacking returns the steps of which a node is missing.
func (s *State) lacking(group *argo.Node, steps []argo.Step) []*argo.Step {
	counts := map[string]int{}
	for _, member := range group.Members {
		if member.Role != argo.RoleHook && !dropped(s.definition, member) {
			counts[member.Step]++
		}
	}
	var lacking []*argo.Step
	for i := range steps {
		step := &steps[i]
		count := counts[step.Name]
		if group.Type == argo.TypeTaskGroup {
			count = counts[""]
		}
		if items, known := s.definition.CurrentItems(step); count == 0 || known && count < items {
			lacking = append(lacking, step)
		}
	}
	return lacking
}

// start notes a step that is due, unless the open nodes beside it use up its boundary's parallelism.
func (p *pass) start(group *argo.Node, step *argo.Step) {
	boundary := group
	if group.Type != argo.TypeDAG {
		boundary = group.Boundary
	}
	template := p.definition.Template(boundary)
	if template == nil || template.Parallelism == nil || FailsFast(p.definition, boundary) && p.failed[boundary] || len(p.active[boundary]) < *template.Parallelism {
		p.Starts = append(p.Starts, Start{group, step})
		return
	}
	if active := p.active[boundary]; len(active) > 0 && !p.inTheWay[active[0].Index] {
		for _, node := range active {
			p.inTheWay[node.Index] = true
		}
	}
}

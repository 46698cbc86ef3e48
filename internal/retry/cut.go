package retry

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// selection is what must run in one group.
type selection struct {
	picks []pick
	// missing names the steps that have no node.
	missing []string
	// excusable counts those of them that may fail. In a group that succeeded they had, and `argo retry` deleted them.
	excusable int
}

// pick is a member that Argo must come to again.
type pick struct {
	node   *argo.Node
	reason Reason
	// whole also repeats what has succeeded in it.
	whole bool
}

func (s *selection) empty() bool { return len(s.picks)+len(s.missing) == 0 }

func (s *selection) addMissing(name string, mayFail bool) {
	s.missing = append(s.missing, name)
	if mayFail {
		s.excusable++
	}
}

// resume has Argo go on with the member, in which only what failed or is missing runs.
func (s *selection) resume(node *argo.Node, reason Reason) {
	s.picks = append(s.picks, pick{node: node, reason: reason})
}

// restart has Argo run the member from its beginning.
func (s *selection) restart(node *argo.Node, reason Reason) {
	s.picks = append(s.picks, pick{node: node, reason: reason, whole: true})
}

// causes returns the members that keep the group from being a true success, and whether its template is known.
func (p *planner) causes(group *argo.Node) (selection, bool) {
	switch group.Type {
	case argo.TypeDAG:
		dag := p.dagOf(group)
		if dag == nil {
			return selection{}, false
		}
		return p.dagCauses(group, dag), true
	case argo.TypeSteps:
		return p.stepsCauses(group)
	case argo.TypeStepGroup:
		return p.stepGroupCauses(group)
	case argo.TypeTaskGroup:
		return p.loopCauses(group), true
	}
	return p.attemptCauses(group), true
}

// cut works from the outside in, and gives each node its fate.
func (p *planner) cut() error {
	root := p.Graph.ByID[p.Workflow.Name]
	if root == nil {
		return nil // It ended before it had started anything.
	}
	if p.due(root) || p.phase(root).Bad() {
		p.apply(pick{node: root, reason: p.ownReason(root)})
	} else if p.Workflow.Status.Phase == argo.Succeeded && !slices.Contains(p.named, true) {
		return ErrNothingToDo
	}
	for _, hook := range root.MembersIn(argo.RoleHook) {
		if hook.IsExitHook() {
			p.apply(pick{node: hook, reason: Reason{Cause: ExitHandler}, whole: true})
		}
	}
	for _, node := range p.Graph.Nodes {
		if p.fates[node.Index] == reopen {
			if err := p.cutInside(node); err != nil {
				return err
			}
		}
	}
	p.restartBlockedAttempts()
	p.removeOrphans(root)
	if err := p.removeExtraAttempts(); err != nil {
		return err
	}
	p.removeOrphans(root)
	return p.checkHooksOfAttempts()
}

// apply never weakens a fate, since a member can be picked for several reasons.
func (p *planner) apply(choice pick) {
	node, next := choice.node, reopen
	if choice.whole || p.onlyAsWhole(node) {
		next = remove
	}
	if next > p.fates[node.Index] {
		p.fates[node.Index], p.reasons[node.Index] = next, choice.reason
	}
}

func (p *planner) onlyAsWhole(node *argo.Node) bool {
	if node.IsLeaf() || p.named[node.Index] || p.decidedAgain(node) || p.isDaemon(node) || p.changes.reshapes(node) {
		return true
	}
	return node.Type == argo.TypeRetry && !p.canResumeAttempt(node)
}

func (p *planner) cutInside(group *argo.Node) error {
	var chosen selection
	known := true
	switch group.Type {
	case argo.TypeDAG:
		chosen, known = p.cutDAG(group)
	case argo.TypeSteps:
		chosen, known = p.cutSteps(group)
	case argo.TypeTaskGroup:
		chosen = p.cutLoop(group)
	case argo.TypeRetry:
		chosen = p.cutAttempts(group)
	default: // A step group's members were picked with those of its steps template.
	}
	if !known {
		return fmt.Errorf("wfmend cannot work out the template of %q; use `argo retry`", p.name(group))
	}
	for _, choice := range chosen.picks {
		p.apply(choice)
	}
	p.missing[group] = chosen.missing
	for _, member := range group.Members {
		switch {
		case member.Role == argo.RoleHook:
			p.apply(pick{node: member, reason: Reason{Cause: Hook}, whole: true})
		case member.Role == argo.RoleStray:
			p.apply(pick{node: member, reason: Reason{Cause: Unlinked}, whole: true})
		case p.fates[member.Index] == keep:
			p.cutHooks(member)
		}
	}
	return nil
}

// cutHooks has Argo run again those hooks of a kept step that did not end, or that would trip failFast.
func (p *planner) cutHooks(kept *argo.Node) {
	for _, member := range kept.Members {
		switch {
		case member.Boundary != kept.Boundary:
		case member.Role != argo.RoleHook:
			p.cutHooks(member)
		case (p.due(member) || p.tripsFailFast(member)) && !p.leadsOn(member):
			p.apply(pick{node: member, reason: Reason{Cause: Hook}, whole: true})
		}
	}
}

// leadsOn reports whether Argo has linked a later step from inside the node.
func (p *planner) leadsOn(node *argo.Node) bool {
	return slices.ContainsFunc(p.Graph.Nodes[node.Index:node.End], func(inner *argo.Node) bool {
		return slices.ContainsFunc(inner.Next, func(next *argo.Node) bool { return !node.Contains(next) })
	})
}

// removeOrphans removes what lies inside a removed node, or has no other way to it. Argo would take such a
// node for one of the new run.
func (p *planner) removeOrphans(root *argo.Node) {
	removed := func(node *argo.Node) bool { return p.fates[node.Index] == remove }
	inherit := func(node *argo.Node) {
		if node.Parent != nil && removed(node.Parent) && !removed(node) {
			p.fates[node.Index], p.reasons[node.Index] = remove, p.inheritedReason(node)
		}
	}
	for _, node := range p.Graph.Nodes {
		if node.Parent == nil && node != root {
			p.fates[node.Index], p.reasons[node.Index] = remove, Reason{Cause: Unlinked}
		}
		inherit(node)
	}
	for _, node := range p.Graph.Flow {
		hasWay := slices.ContainsFunc(node.Previous, func(before *argo.Node) bool { return !removed(before) })
		if p.fates[node.Index] == keep && len(node.Previous) > 0 && !hasWay {
			p.fates[node.Index], p.reasons[node.Index] = remove, follows(node.Previous[0])
		}
	}
	for _, node := range p.Graph.Nodes {
		inherit(node)
	}
}

package retry

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

func (p *planner) name(node *argo.Node) string { return argo.StepName(p.Workflow, node) }

// goesBy reports whether a user may mean the node by this name. A bare name means each step that has it.
func (p *planner) goesBy(node *argo.Node, name string) bool {
	if node.Type == argo.TypeStepGroup {
		return false
	}
	return name == node.Step || name == node.DisplayName || name == node.ID || name == node.Name || name == p.name(node)
}

func (p *planner) markNamed() error {
	for _, name := range p.From {
		found := false
		for _, node := range p.Graph.Nodes {
			if name != "" && p.goesBy(node, name) {
				found, p.named[stepAround(node).Index] = true, true
			}
		}
		if !found {
			return fmt.Errorf("--from: no step named %q has run; `wfmend explain -o wide` lists them", name)
		}
	}
	return nil
}

// stepAround returns the step of which an attempt or a container is only a part.
func stepAround(node *argo.Node) *argo.Node {
	for node.Parent != nil && (node.Role == argo.RoleAttempt || node.Type == argo.TypeContainer) {
		node = node.Parent
	}
	return node
}

// checkNamed refuses a name that would have no effect.
func (p *planner) checkNamed() error {
	for _, name := range p.From {
		runs := slices.ContainsFunc(p.Graph.Nodes, func(node *argo.Node) bool {
			return p.fates[node.Index] == remove && p.goesBy(node, name)
		})
		if !runs {
			return fmt.Errorf("--from: %q is part of a hook or of an earlier attempt; name the step around it", name)
		}
	}
	return nil
}

package argo

import (
	"maps"
	"regexp"
	"strings"
)

// Hook is a template that runs once, as soon as its expression holds. An exit hook needs none.
type Hook struct {
	Expression string `json:"expression"`
}

// ExitHook is the name under which a step has its exit hook.
const ExitHook = "exit"

var statusIs = regexp.MustCompile(`^\s*(?:workflow|(?:steps|tasks)(?:\.([-\w]+)|\[["']([-\w]+)["']\]))\.status\s*==\s*["'](\w+)["']\s*$`)

// firesAt evaluates an expression that only compares statuses with phases, as far as the hook's own step decides it.
func (h Hook) firesAt(step string, phase Phase) Truth {
	fires := No
	for term := range strings.SplitSeq(h.Expression, "||") {
		match := statusIs.FindStringSubmatch(term)
		switch {
		case match == nil:
			return Maybe
		case match[1]+match[2] != step:
			fires = max(fires, Maybe)
		case Phase(match[3]) == phase:
			fires = Yes
		}
	}
	return fires
}

// MayFireAt is false only if the hook surely does not fire in this phase of its step. A hook of the Workflow has the step "".
func (h Hook) MayFireAt(step string, phase Phase) bool { return h.firesAt(step, phase) != No }

// FiresAt is true only if the hook surely fires in this phase of its step.
func (h Hook) FiresAt(step string, phase Phase) bool { return h.firesAt(step, phase) == Yes }

// AllHooks has the step's hooks by name, with an `onExit` among them.
func (s *Step) AllHooks() map[string]Hook {
	if _, has := s.Hooks[ExitHook]; s.OnExit == "" || has {
		return s.Hooks
	}
	hooks := map[string]Hook{ExitHook: {}}
	maps.Copy(hooks, s.Hooks)
	return hooks
}

// HookName is the name under which a hook's node is declared.
func (n *Node) HookName() string {
	if n.IsExitHook() {
		return ExitHook
	}
	_, name := cutLast(n.Name, ".hooks.")
	return name
}

// Hook returns the declaration of a hook's node. It has no expression if none is found.
func (d *Definition) Hook(node *Node) Hook {
	if step := d.Step(node.Parent); step != nil {
		return step.Hooks[node.HookName()]
	}
	return d.workflowHooks[node.HookName()]
}

// HasLifecycleHooks reports that the Workflow itself has a hook other than its exit handler.
func (d *Definition) HasLifecycleHooks() bool {
	for name := range d.workflowHooks {
		if name != ExitHook {
			return true
		}
	}
	return false
}

package argo

import (
	"maps"
	"regexp"
	"strings"
)

// Hook is a template that runs once, as soon as its expression holds. An exit hook needs none.
type Hook struct {
	Expression  string      `json:"expression"`
	TemplateRef TemplateRef `json:"templateRef"`
}

// ExitHook is the name under which a step has its exit hook.
const ExitHook = "exit"

var statusIs = regexp.MustCompile(`^\s*(?:workflow|(?:steps|tasks)(?:\.([-\w]+)|\[["']([-\w]+)["']\]))\.status\s*==\s*["'](\w+)["']\s*$`)

// FiresAt evaluates an expression whose alternatives each compare a status with a phase. It knows only the status of the
// hook's own step, and gives Maybe for any other expression.
func (h Hook) FiresAt(step string, phase Phase) Truth {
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

// hasHooks reports that a step has a hook, or that the Workflow has another than its exit handler.
func (d *Definition) hasHooks() bool {
	for name := range d.workflowHooks {
		if name != ExitHook {
			return true
		}
	}
	hasHook := func(step *Step) bool { return len(step.AllHooks()) > 0 }
	return d.defaults.hasStep(hasHook) || d.declaresStep(hasHook)
}

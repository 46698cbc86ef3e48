package argo

import (
	"regexp"
	"strings"
)

// Hook is a template that runs once, as soon as its expression holds.
type Hook struct {
	Expression string `json:"expression"`
}

// runningOrFailed matches a comparison that holds only while something runs, or once it has failed.
var runningOrFailed = regexp.MustCompile(`^\s*(workflow|(steps|tasks)(\.[-\w]+|\[["'][-\w]+["']\]))\.status\s*==\s*["'](Running|Failed|Error)["']\s*$`)

// MayFollowSuccess is false only for a hook whose expression plainly rules that out.
func (d *Definition) MayFollowSuccess(hook *Node) bool {
	hooks := d.workflowHooks
	if step := d.Step(hook.Parent); step != nil {
		hooks = step.Hooks
	}
	_, name := cutLast(hook.Name, ".hooks.")
	for term := range strings.SplitSeq(hooks[name].Expression, "||") {
		if !runningOrFailed.MatchString(term) {
			return true
		}
	}
	return false
}

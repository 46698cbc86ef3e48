package argo

import "strings"

// lacksTemplate reports a call of a template that is not among these. Argo stores those of a WorkflowTemplate as it
// validates the Workflow, but what the Workflow's own hooks refer to only as it comes to each.
func lacksTemplate(byKey map[string]*Template, workflowHooks map[string]Hook) bool {
	for _, hook := range workflowHooks {
		if hook.TemplateRef.Name != "" && byKey[hook.TemplateRef.key()] == nil {
			return true
		}
	}
	for key, template := range byKey {
		if template.callsOutside(byKey, scopeOf(key)) {
			return true
		}
	}
	return false
}

// scopeOf gives the start of a stored template's key, such as "namespaced/library/", and "" for a template of the spec.
func scopeOf(key string) string {
	parts := strings.SplitAfterN(key, "/", 3)
	return strings.Join(parts[:len(parts)-1], "")
}

func (t *Template) callsOutside(byKey map[string]*Template, scope string) bool {
	return t.hasStep(func(step *Step) bool {
		key := scope + step.Template
		if step.TemplateRef.Name != "" {
			key = step.TemplateRef.key()
		}
		return step.Inline == nil && byKey[key] == nil
	})
}

// declaresStep reports a step that matches in any of the Workflow's templates.
func (d *Definition) declaresStep(matches func(*Step) bool) bool {
	for _, template := range d.declared {
		if template.hasStep(matches) {
			return true
		}
	}
	return false
}

// hasStep also looks into inline templates.
func (t *Template) hasStep(matches func(*Step) bool) bool {
	if t == nil {
		return false
	}
	for _, step := range t.calls {
		if matches(step) || step.Inline.hasStep(matches) {
			return true
		}
	}
	return false
}

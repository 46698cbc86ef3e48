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
	for _, step := range t.calls {
		key := scope + step.Template
		if step.TemplateRef.Name != "" {
			key = step.TemplateRef.key()
		}
		if step.Inline == nil && byKey[key] == nil || step.Inline != nil && step.Inline.callsOutside(byKey, scope) {
			return true
		}
	}
	return false
}

// ParametersChooseSteps reports a Workflow in which `argo retry -p` can change which steps are due.
func (d *Definition) ParametersChooseSteps() bool {
	for _, template := range d.declared {
		if len(d.parameters) > 0 && template.goesByParameters() {
			return true
		}
	}
	return false
}

func (t *Template) goesByParameters() bool {
	for _, step := range t.calls {
		if step.goesByParameters() || step.Inline != nil && step.Inline.goesByParameters() {
			return true
		}
	}
	return false
}

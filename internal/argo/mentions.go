package argo

import "slices"

// mentions is what a template reads of its steps.
type mentions struct {
	anyStep bool
	outputs map[string]bool
	// beyondOutputs counts the mentions of anything but a step's outputs.
	beyondOutputs map[string]int
}

func findMentions(variables []variable) *mentions {
	found := &mentions{outputs: map[string]bool{}, beyondOutputs: map[string]int{}}
	for _, v := range variables {
		switch {
		case v.isAny():
			found.anyStep = true
		case !v.isSteps():
		case v.part(1) == "":
			found.anyStep = true
		case v.part(2) == "outputs":
			found.outputs[v[1]] = true
		default:
			found.beyondOutputs[v[1]]++
		}
	}
	return found
}

func (t *Template) stepMentions() *mentions {
	if t.mentions == nil {
		t.mentions = findMentions(variablesIn(t.JSON + t.sharedJSON))
	}
	return t.mentions
}

// MayRead reports whether the template may use the status or the outputs of one of its steps.
func (t *Template) MayRead(step string) bool {
	found := t.stepMentions()
	return found.anyStep || found.outputs[step] || found.beyondOutputs[step] > 0
}

// MayReadStatus is like MayRead, but leaves out the step's outputs, and the conditions of its own hooks.
func (t *Template) MayReadStatus(step *Step) bool {
	count := t.stepMentions().beyondOutputs[step.Name]
	for _, hook := range step.Hooks {
		count -= findMentions(variablesOfExpression(hook.Expression)).beyondOutputs[step.Name]
	}
	return count > 0 || t.stepMentions().anyStep
}

// workflowFields are those of the variable `workflow` that wfmend knows. Any other may stand for each of them.
var workflowFields = []string{
	"annotations", "creationTimestamp", "duration", "failures", "labels", "mainEntrypoint", "name", "namespace", "outputs",
	"parameters", "priority", "scheduledTime", "serviceAccountName", "status", "uid",
}

func (v variable) mayBeWorkflowField(field string) bool {
	return v.isAny() || v[0] == "workflow" && (v.part(1) == field || !slices.Contains(workflowFields, v.part(1)))
}

// mayRead reports that the Workflow may use a field of the variable `workflow`.
func (d *Definition) mayRead(field string) bool {
	if d.variables == nil {
		d.variables = []variable{}
		for _, raw := range d.sources {
			d.variables = append(d.variables, variablesIn(string(raw))...)
		}
	}
	return slices.ContainsFunc(d.variables, func(v variable) bool { return v.mayBeWorkflowField(field) })
}

// ReadsFailures reports that the Workflow may use `workflow.failures`.
func (d *Definition) ReadsFailures() bool { return d.mayRead("failures") }

// ReadsStatus reports that the Workflow may use `workflow.status`.
func (d *Definition) ReadsStatus() bool { return d.mayRead("status") }

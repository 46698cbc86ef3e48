package argo

import (
	"bytes"
	"slices"
)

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

// timeNames are those of the variables and functions whose values follow the clock.
var timeNames = []string{"now", "ago", "duration", "startedAt", "finishedAt"}

func (v variable) mayFollowClock() bool {
	isUsers := slices.Contains(v, "parameters") || v[0] == "item"
	return v.mayBeWorkflowField("duration") || !isUsers && slices.Contains(timeNames, v[len(v)-1])
}

// workFields say what a step does, which is its own affair, or what is measured. They decide nothing.
var workFields = []string{"container", "containerSet", "http", "initContainers", "metrics", "plugin", "resource", "script", "sidecars"}

// workflowReads is what the whole Workflow may read.
type workflowReads struct{ failures, status, clock bool }

func (d *Definition) reads() *workflowReads {
	if d.workflowReads != nil {
		return d.workflowReads
	}
	reads := &workflowReads{}
	for _, raw := range d.sources {
		for _, v := range variablesIn(string(raw)) {
			reads.failures = reads.failures || v.mayBeWorkflowField("failures")
			reads.status = reads.status || v.mayBeWorkflowField("status")
		}
		cacheExpires := bytes.Contains(raw, []byte(`"maxAge"`))
		reads.clock = reads.clock || cacheExpires || slices.ContainsFunc(variablesIn(string(raw), workFields...), variable.mayFollowClock)
	}
	d.workflowReads = reads
	return reads
}

// ReadsFailures reports that the Workflow may use `workflow.failures`.
func (d *Definition) ReadsFailures() bool { return d.reads().failures }

// ReadsStatus reports that the Workflow may use `workflow.status`.
func (d *Definition) ReadsStatus() bool { return d.reads().status }

// ReadsClock reports that a time may decide which steps run.
func (d *Definition) ReadsClock() bool { return d.reads().clock }

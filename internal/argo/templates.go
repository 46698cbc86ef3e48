package argo

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// maxDeadlineSeconds is a century, which keeps a deadline within what a Duration can hold.
const maxDeadlineSeconds = 100 * 365 * 24 * 60 * 60

// Definition is what a Workflow was asked to do, gathered from wherever Argo keeps it.
type Definition struct {
	// Suspended reports that the whole Workflow is suspended.
	Suspended bool
	// Shutdown is "Stop" or "Terminate" once someone has asked for that.
	Shutdown string
	// Deadline is how long the Workflow may run, if that is limited.
	Deadline *time.Duration
	// Parallelism is how many pods may run at once, if that is limited.
	Parallelism *int
	// Locks reports that the whole Workflow runs under a mutex or semaphore.
	Locks bool
	// GlobalOutputs reports that some template makes an output one of the Workflow's.
	GlobalOutputs bool
	// HasExitHandler reports that something runs once the entrypoint has ended.
	HasExitHandler bool
	// MaySetProgress reports that something which applies to every pod could let it set its progress.
	MaySetProgress bool

	// templates has each node's, by Node.Index.
	templates []*Template
	// declared has those of the specs and the stored ones by Argo's key, whether or not a node has come of them.
	declared map[string]*Template
	defaults *Template
	// hasSteps says for each name whether a template of that name is one of steps or a DAG.
	hasSteps map[string]bool
	// sharedJSON has the volumes, the defaults and the arguments, in which any template's steps may be named.
	sharedJSON string
	// sources are the specs and the stored templates.
	specs, sources []jsontext.Value
	// variables are those in the sources, or nil until they are first asked for.
	variables []variable
	// unknownField is in a part of the spec that applies to every template.
	unknownField          string
	parameters            map[string]string
	workflowRetryStrategy *RetryStrategy
	workflowHooks         map[string]Hook
}

type spec struct {
	Templates        []*Template    `json:"templates"`
	OnExit           string         `json:"onExit"`
	Suspend          bool           `json:"suspend"`
	Shutdown         string         `json:"shutdown"`
	DeadlineSeconds  *int64         `json:"activeDeadlineSeconds"`
	Parallelism      *int           `json:"parallelism"`
	Synchronization  *struct{}      `json:"synchronization"`
	Hooks            jsontext.Value `json:"hooks"`
	Arguments        jsontext.Value `json:"arguments"`
	PodMetadata      jsontext.Value `json:"podMetadata"`
	PodSpecPatch     jsontext.Value `json:"podSpecPatch"`
	RetryStrategy    jsontext.Value `json:"retryStrategy"`
	TemplateDefaults jsontext.Value `json:"templateDefaults"`
	Volumes          jsontext.Value `json:"volumes"`
}

// NewDefinition resolves the template of every node.
func NewDefinition(workflow *Workflow, graph *Graph) (*Definition, error) {
	d := &Definition{templates: make([]*Template, len(graph.Nodes)), parameters: map[string]string{}, hasSteps: map[string]bool{}}
	byKey := map[string]*Template{}
	// Argo runs the stored spec where there is one, so it comes last.
	for _, raw := range []jsontext.Value{workflow.Spec, workflow.Status.StoredSpec} {
		if err := d.addSpec(raw, byKey); err != nil {
			return nil, fmt.Errorf("decoding the spec: %w", err)
		}
	}
	for key, raw := range workflow.Status.StoredTemplates {
		template := &Template{}
		if err := template.UnmarshalJSON(raw); err != nil {
			return nil, fmt.Errorf("decoding the stored template %q: %w", key, err)
		}
		byKey[key] = template
		d.sources = append(d.sources, raw)
	}
	for _, template := range byKey {
		d.noteGlobalOutputs(template)
		d.hasSteps[template.Name] = d.hasSteps[template.Name] || template.HasSteps()
	}
	d.declared = byKey
	for _, node := range graph.Nodes {
		template := d.resolve(node, byKey)
		if template == nil {
			continue
		}
		if d.defaults != nil {
			template.inherit(d.defaults)
		}
		template.sharedJSON = d.sharedJSON
		d.templates[node.Index] = template
	}
	return d, nil
}

func (d *Definition) addSpec(raw jsontext.Value, byKey map[string]*Template) error {
	if len(raw) == 0 {
		return nil
	}
	var s spec
	if err := unmarshal(raw, &s); err != nil {
		return err
	}
	d.Suspended = d.Suspended || s.Suspend
	d.Shutdown = cmp.Or(d.Shutdown, s.Shutdown)
	d.Parallelism = cmp.Or(s.Parallelism, d.Parallelism)
	if s.DeadlineSeconds != nil {
		d.Deadline = new(time.Duration(min(*s.DeadlineSeconds, maxDeadlineSeconds)) * time.Second)
	}
	d.unknownField = cmp.Or(d.unknownField, knownRetryStrategy.firstUnknown(s.RetryStrategy))
	if s.RetryStrategy.Kind() == '{' {
		d.workflowRetryStrategy = &RetryStrategy{}
		if err := unmarshal(s.RetryStrategy, d.workflowRetryStrategy); err != nil {
			return err
		}
	}
	if s.Hooks != nil {
		if err := unmarshal(s.Hooks, &d.workflowHooks); err != nil {
			return err
		}
	}
	_, hasExitHook := d.workflowHooks[ExitHook]
	d.HasExitHandler = d.HasExitHandler || s.OnExit != "" || hasExitHook
	d.specs, d.sources = append(d.specs, raw), append(d.sources, raw)
	d.sharedJSON += " " + string(s.Volumes) + " " + string(s.TemplateDefaults) + " " + string(s.Arguments)
	d.Locks = d.Locks || s.Synchronization != nil
	d.MaySetProgress = d.MaySetProgress ||
		MentionsProgress(slices.Concat(s.Arguments, s.PodMetadata, s.PodSpecPatch, s.TemplateDefaults))
	for _, template := range s.Templates {
		if template != nil {
			byKey[template.Name] = template
		}
	}
	if s.TemplateDefaults.Kind() == '{' {
		d.defaults = &Template{}
		if err := d.defaults.UnmarshalJSON(s.TemplateDefaults); err != nil {
			return err
		}
		d.noteGlobalOutputs(d.defaults)
	}
	return d.addParameters(s.Arguments)
}

func (d *Definition) noteGlobalOutputs(template *Template) {
	d.GlobalOutputs = d.GlobalOutputs || strings.Contains(template.JSON, `"globalName"`)
}

// CurrentItems returns the length of a step's loop as Argo would expand it now. Unlike Step.Items it
// follows a parameter of the Workflow, which `argo retry -p` may have changed since the loop first ran.
func (d *Definition) CurrentItems(step *Step) (count int, known bool) {
	if step.currentLength == nil {
		step.currentLength = new(step.loopLength())
		if list, ok := d.parameters[strings.ReplaceAll(step.WithParam, " ", "")]; ok {
			step.currentLength = new(listLength(list))
		}
	}
	return step.currentLength.count, step.currentLength.known
}

// UnknownField quotes a field that bears on the node and that the rules do not know, or gives "". Those of
// the template around the node count too, since that holds its step.
func (d *Definition) UnknownField(node *Node) string {
	for _, template := range []*Template{d.Template(node), d.Template(node.Boundary)} {
		if template != nil && template.UnknownField != "" {
			return template.UnknownField
		}
	}
	return d.unknownField
}

// resolve needs the templates of the nodes around this one to be resolved already.
func (d *Definition) resolve(node *Node, byKey map[string]*Template) *Template {
	if ref := node.TemplateRef; ref != nil {
		return byKey[ref.key()]
	}
	if step := d.Step(node); step != nil && step.Inline != nil {
		return step.Inline
	}
	switch scope := node.TemplateScope; {
	case node.TemplateName == "":
		return nil
	case scope == "" || strings.HasPrefix(scope, "local/"):
		return byKey[node.TemplateName]
	case strings.Contains(scope, "/"):
		return byKey[scope+"/"+node.TemplateName]
	default:
		return byKey["namespaced/"+scope+"/"+node.TemplateName]
	}
}

// Template returns the node's template, or nil if it cannot be resolved.
func (d *Definition) Template(node *Node) *Template {
	if node == nil {
		return nil
	}
	return d.templates[node.Index]
}

// IsDaemon also knows a daemon that never became ready, and the Retry node or the loop around one.
func (d *Definition) IsDaemon(node *Node) bool {
	template := d.Template(node)
	return node.WasDaemon() || template != nil && template.Daemon
}

// Step returns the step or task that led to the node, or nil.
func (d *Definition) Step(node *Node) *Step {
	call := node.Call()
	if call.Role != RoleStep && call.Role != RoleItem {
		return nil
	}
	caller, key := call.Parent, stepKey{name: call.Step}
	if caller.Role == RoleStepGroup {
		caller, key.group = caller.Parent, caller.Number
	}
	if template := d.Template(caller); template != nil {
		return template.calls[key]
	}
	return nil
}

// AlwaysWorks reports a step that cannot succeed without a pod or other work of its own. One that may be skipped
// can, and so can a template of such steps.
func (d *Definition) AlwaysWorks(step *Step) bool {
	if step == nil || step.When != "" {
		return false
	}
	if items, known := step.Items(); step.Loops() && (!known || items == 0) {
		return false
	}
	if step.Inline != nil {
		return !step.Inline.HasSteps()
	}
	hasSteps, known := d.hasSteps[cmp.Or(step.Template, step.TemplateRef.Template)]
	return known && !hasSteps
}

// Steps returns the steps of a StepGroup, and whether its template has them.
func (d *Definition) Steps(group *Node) ([]Step, bool) {
	template := d.Template(group.Parent)
	if group.Role != RoleStepGroup || template == nil || group.Number >= len(template.Steps) {
		return nil, false
	}
	return template.Steps[group.Number], true
}

// DAG returns the tasks of a DAG node, or nil if they cannot be resolved.
func (d *Definition) DAG(node *Node) *DAG {
	if template := d.Template(node); template != nil && template.DAG != nil && template.DAG.plan() {
		return template.DAG
	}
	return nil
}

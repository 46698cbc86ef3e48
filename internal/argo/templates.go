package argo

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Definition is what a Workflow was asked to do, gathered from wherever Argo keeps it.
type Definition struct {
	// Suspended reports that the whole Workflow is suspended.
	Suspended bool
	// Locks reports that the whole Workflow runs under a mutex or semaphore.
	Locks bool
	// MaySetProgress reports that something which applies to every pod could let it set its progress.
	MaySetProgress bool

	templates map[*Node]*Template
}

type spec struct {
	Templates        []*Template    `json:"templates"`
	Suspend          bool           `json:"suspend"`
	Synchronization  *struct{}      `json:"synchronization"`
	Arguments        jsontext.Value `json:"arguments"`
	PodMetadata      jsontext.Value `json:"podMetadata"`
	PodSpecPatch     jsontext.Value `json:"podSpecPatch"`
	TemplateDefaults jsontext.Value `json:"templateDefaults"`
}

// NewDefinition resolves the template of every node.
func NewDefinition(workflow *Workflow, graph *Graph) (*Definition, error) {
	d := &Definition{templates: make(map[*Node]*Template, len(graph.Nodes))}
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
	}
	for _, node := range graph.Nodes {
		d.templates[node] = d.resolve(node, byKey)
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
	d.Locks = d.Locks || s.Synchronization != nil
	d.MaySetProgress = d.MaySetProgress ||
		MentionsProgress(slices.Concat(s.Arguments, s.PodMetadata, s.PodSpecPatch, s.TemplateDefaults))
	for _, template := range s.Templates {
		if template != nil {
			byKey[template.Name] = template
		}
	}
	return nil
}

// resolve needs the templates of the nodes around this one to be resolved already.
func (d *Definition) resolve(node *Node, byKey map[string]*Template) *Template {
	if ref := node.TemplateRef; ref != nil {
		scope := "namespaced/"
		if ref.ClusterScope {
			scope = "cluster/"
		}
		return byKey[scope+ref.Name+"/"+ref.Template]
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
func (d *Definition) Template(node *Node) *Template { return d.templates[node] }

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
	if template := d.templates[caller]; template != nil {
		return template.calls[key]
	}
	return nil
}

// Steps returns the steps of a StepGroup, and whether its template has them.
func (d *Definition) Steps(group *Node) ([]Step, bool) {
	template := d.templates[group.Parent]
	if group.Role != RoleStepGroup || template == nil || group.Number >= len(template.Steps) {
		return nil, false
	}
	return template.Steps[group.Number], true
}

// DAG returns the tasks of a DAG node, or nil if they cannot be resolved.
func (d *Definition) DAG(node *Node) *DAG {
	if template := d.templates[node]; template != nil && template.DAG != nil && template.DAG.plan() {
		return template.DAG
	}
	return nil
}

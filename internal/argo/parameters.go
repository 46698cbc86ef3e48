package argo

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// arguments are those of a spec.
type arguments struct {
	Parameters []struct {
		Name  string         `json:"name"`
		Value jsontext.Value `json:"value"`
	} `json:"parameters"`
}

// values has the parameters by name, but for those whose value is no text.
func (a arguments) values() map[string]string {
	values := map[string]string{}
	for _, parameter := range a.Parameters {
		var text string
		if unmarshal(parameter.Value, &text) == nil {
			values[parameter.Name] = text
		}
	}
	return values
}

func (d *Definition) addParameters(raw jsontext.Value) error {
	if len(raw) == 0 {
		return nil
	}
	var given arguments
	err := unmarshal(raw, &given)
	for name, value := range given.values() {
		d.parameters["{{workflow.parameters."+name+"}}"] = value
	}
	return err
}

// parameterScope matches the variables that `argo retry -p` can change, directly or through a template's arguments.
var parameterScope = regexp.MustCompile(`\b(?:workflow|inputs)\b`)

// ParametersChooseSteps reports a Workflow in which `argo retry -p` can change which steps are due, with no pod running
// again. A choice can read a parameter itself, or an output that Argo works out from one.
func (d *Definition) ParametersChooseSteps() bool {
	if len(d.parameters) == 0 {
		return false
	}
	templates := d.withInline()
	outputsPassThem := slices.ContainsFunc(templates, (*Template).outputsReadParameters)
	return slices.ContainsFunc(templates, func(template *Template) bool {
		choices := strings.Join(template.choices(), " ")
		return parameterScope.MatchString(choices) || outputsPassThem && strings.Contains(choices, "{{")
	})
}

// MayErrOverParameters reports a node whose failure Argo may have raised itself, over the value of a parameter. That is any
// leaf that did not run, and any group whose Error comes neither from a member nor from outputs that read no parameter.
func (d *Definition) MayErrOverParameters(node *Node, phaseOf func(*Node) Phase) bool {
	if len(d.parameters) == 0 || !phaseOf(node).Bad() {
		return false
	}
	if !node.Type.Group() {
		_, hasRun := node.Outputs.ExitCode.Value()
		return !hasRun
	}
	if phaseOf(node) != Error || slices.ContainsFunc(node.Members, func(member *Node) bool { return phaseOf(member) == Error }) {
		return false
	}
	template := d.Template(node)
	gathersOutputs := (node.Type == TypeSteps || node.Type == TypeDAG) && template != nil && template.Outputs.Any()
	return !gathersOutputs || template.outputsReadParameters()
}

// withInline returns the Workflow's templates, its defaults, and the templates inside those.
func (d *Definition) withInline() []*Template {
	templates := slices.Collect(maps.Values(d.declared))
	if d.defaults != nil {
		templates = append(templates, d.defaults)
	}
	for at := 0; at < len(templates); at++ {
		for _, step := range templates[at].calls {
			if step.Inline != nil {
				templates = append(templates, step.Inline)
			}
		}
	}
	return templates
}

// choices returns the fields that say which of the template's steps are due, and for which items.
func (t *Template) choices() (fields []string) {
	if t.DAG != nil {
		fields = append(fields, t.DAG.Target)
	}
	for _, step := range t.calls {
		fields = append(fields, step.When, step.WithParam)
		if sequence := step.WithSequence; sequence != nil {
			fields = append(fields, string(sequence.Count), string(sequence.Start), string(sequence.End), string(sequence.Format))
		}
		for _, item := range step.WithItems {
			fields = append(fields, string(item))
		}
	}
	return fields
}

func (t *Template) outputsReadParameters() bool {
	var declared struct {
		Outputs struct {
			Parameters jsontext.Value `json:"parameters"`
		} `json:"outputs"`
	}
	return unmarshal([]byte(t.JSON), &declared) != nil || parameterScope.Match(declared.Outputs.Parameters)
}

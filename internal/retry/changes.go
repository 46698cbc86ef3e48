package retry

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wfmend/wfmend/internal/argo"
)

// changes follows the parameters that get new values through the templates' inputs.
type changes struct {
	definition *argo.Definition
	// values has every parameter of the Workflow as the retry will see it, and changed names the new ones.
	values  map[string]string
	changed []string
	// inputs has, by Node.Index, the changed parameters that each input of the node's template comes from.
	inputs []map[string][]string
	// mentioned spares reading a template or a list again for each item of a loop.
	mentioned map[*argo.Template][]reference
	lists     map[*argo.Step][]reference
}

// reference is a mention of a parameter. One without a name means all of the Workflow's.
type reference struct{ scope, name string }

var (
	// parameterMention also knows how an expression writes a name with a hyphen.
	parameterMention = regexp.MustCompile(`(workflow|inputs)\.parameters(?:\.([-\w]+)|\[\\?['"]([-\w]+))?`)
	parameterTag     = regexp.MustCompile(`\{\{\s*(workflow|inputs)\.parameters\.([-\w]+)\s*\}\}`)
)

func references(text string) (found []reference) {
	for _, match := range parameterMention.FindAllStringSubmatch(text, -1) {
		found = append(found, reference{match[1], match[2] + match[3]})
	}
	return found
}

func traceChanges(in Input, definition *argo.Definition, spec *spec) (*changes, error) {
	c := &changes{
		definition: definition, values: spec.parameters(), inputs: make([]map[string][]string, len(in.Graph.Nodes)),
		mentioned: map[*argo.Template][]reference{}, lists: map[*argo.Step][]reference{},
	}
	for _, name := range slices.Sorted(maps.Keys(in.Parameters)) {
		old, exists := c.values[name]
		if !exists {
			return nil, fmt.Errorf("-p: it has no parameter %q, but only %q", name, slices.Sorted(maps.Keys(c.values)))
		}
		if old != in.Parameters[name] {
			c.values[name], c.changed = in.Parameters[name], append(c.changed, name)
		}
	}
	if len(c.changed) == 0 {
		return c, nil
	}
	for _, node := range in.Graph.Nodes {
		c.inputs[node.Index] = c.changedInputs(node)
	}
	return c, nil
}

func (c *changes) changedInputs(node *argo.Node) map[string][]string {
	inputs := map[string][]string{}
	if node.Boundary == nil && node.Call().Role == argo.RoleRoot {
		for _, name := range c.changed {
			inputs[name] = []string{name}
		}
	}
	step := c.definition.Step(node)
	if step == nil {
		return inputs
	}
	for _, argument := range parametersIn(step.Arguments) {
		origins := c.origins(references(string(argument.Value)), node.Boundary)
		if strings.Contains(string(argument.Value), "item") {
			origins = append(origins, c.origins(c.list(step), node.Boundary)...)
		}
		inputs[argument.Name] = origins
	}
	return inputs
}

func parametersIn(arguments jsontext.Value) []parameter {
	var holder struct {
		Parameters []parameter `json:"parameters"`
	}
	_ = json.Unmarshal(arguments, &holder) // A step without arguments has none.
	return holder.Parameters
}

// origins names the changed parameters behind references that stand in a node's template.
func (c *changes) origins(references []reference, node *argo.Node) (names []string) {
	for _, each := range references {
		switch {
		case each.scope == "inputs" && node != nil:
			names = append(names, c.inputs[node.Index][each.name]...)
		case each.scope == "inputs":
		case each.name == "" || each.name == "json":
			names = append(names, c.changed...)
		case slices.Contains(c.changed, each.name):
			names = append(names, each.name)
		}
	}
	return names
}

func (c *changes) list(step *argo.Step) []reference {
	if _, known := c.lists[step]; !known {
		c.lists[step] = references(fmt.Sprintf("%s %s %v", step.WithParam, step.WithItems, step.WithSequence))
	}
	return c.lists[step]
}

// usedBy names the changed parameters that went into a step, or into the `when` of it or of a step around it.
func (c *changes) usedBy(node *argo.Node) (names []string) {
	if len(c.changed) == 0 {
		return nil
	}
	if template := c.definition.Template(node); template != nil && (!node.Phase.LeftOut() || node.Copied()) {
		if _, known := c.mentioned[template]; !known {
			c.mentioned[template] = references(template.JSON)
		}
		names = c.origins(c.mentioned[template], node)
		for _, origins := range c.inputs[node.Index] {
			names = append(names, origins...)
		}
	}
	for around := node; around != nil; around = around.Boundary {
		if step := c.definition.Step(around); step != nil {
			names = append(names, c.origins(slices.Concat(references(step.When), c.list(step)), around.Boundary)...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// changesList reports a loop, or an item of one, whose list comes from a changed parameter.
func (c *changes) changesList(node *argo.Node) bool {
	step := c.definition.Step(node)
	return len(c.changed) > 0 && step != nil && len(c.origins(c.list(step), node.Boundary)) > 0
}

// reshapes reports a group that Argo may fill with other members than it has. A DAG's target is known if it
// names the Workflow's parameters, but not if it goes through an input.
func (c *changes) reshapes(group *argo.Node) bool {
	if len(c.changed) == 0 {
		return false
	}
	if template := c.definition.Template(group); group.Type == argo.TypeDAG && template != nil && template.DAG != nil {
		return strings.Contains(template.DAG.Target, "inputs.") && len(c.origins(references(template.DAG.Target), group)) > 0
	}
	return group.Type == argo.TypeTaskGroup && c.changesList(group)
}

// fill replaces the parameters in a text of a node's template.
func (c *changes) fill(text string, node *argo.Node) string {
	return parameterTag.ReplaceAllStringFunc(text, func(tag string) string {
		match := parameterTag.FindStringSubmatch(tag)
		if value, known := c.values[match[2]]; known && match[1] == "workflow" {
			return value
		}
		for _, input := range parametersIn(node.Inputs) {
			if match[1] == "inputs" && input.Name == match[2] {
				return input.text()
			}
		}
		return tag
	})
}

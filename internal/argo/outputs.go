package argo

import (
	"bytes"
	"slices"
)

// Outputs are those that a template declares or a node has.
type Outputs struct {
	ExitCode   ExitCode `json:"exitCode"`
	Result     content  `json:"result"`
	Parameters []Output `json:"parameters"`
	Artifacts  []Output `json:"artifacts"`
}

// Output is one parameter or artifact.
type Output struct {
	Name     string `json:"name"`
	Optional bool   `json:"optional"`
	// Value is not set for a parameter whose file the executor could not read. It reports the name anyway.
	Value content `json:"value"`
	// Deleted reports an artifact that Argo has removed from its store.
	Deleted bool `json:"deleted"`
}

// present says whether a field is set, without keeping its content.
type present bool

func (p *present) UnmarshalJSON(text []byte) error {
	*p = string(text) != "null"
	return nil
}

// content keeps of an output's value only what a loop over it needs.
type content struct {
	set, isList bool
	items       int32
}

func (c *content) UnmarshalJSON(raw []byte) error {
	c.set = string(raw) != "null"
	var text string
	if bytes.HasPrefix(raw, []byte(`"[`)) && unmarshal(raw, &text) == nil {
		list := listLength(text)
		c.isList, c.items = list.known, int32(list.count) //nolint:gosec // All of a Workflow's nodes take at most 64 MiB.
	}
	return nil
}

// Items gives the length of the list that the output holds, if it is one.
func (o Outputs) Items(reference OutputReference) (count int, known bool) {
	var value content
	if reference.Kind == "result" {
		value = o.Result
	}
	for _, parameter := range o.Parameters {
		if reference.Kind == "parameters" && parameter.Name == reference.Name {
			value = parameter.Value
		}
	}
	return int(value.items), value.isList
}

// Any reports whether a template declares an output.
func (o Outputs) Any() bool { return len(o.Parameters)+len(o.Artifacts) > 0 }

// CoveredBy reports whether a node has every output that its template declares.
func (o Outputs) CoveredBy(actual Outputs) bool {
	withValue := slices.DeleteFunc(slices.Clone(actual.Parameters), func(output Output) bool { return !output.Value.set })
	return covered(o.Parameters, withValue) && covered(o.Artifacts, actual.Artifacts)
}

func covered(declared, actual []Output) bool {
	names := make(map[string]bool, len(actual))
	for _, output := range actual {
		names[output.Name] = true
	}
	return !slices.ContainsFunc(declared, func(output Output) bool { return !output.Optional && !names[output.Name] })
}

// Provides reports whether the node has what a step refers to.
func (n *Node) Provides(reference OutputReference) bool {
	if reference.Kind == "ip" {
		return n.PodIP != ""
	}
	return n.Outputs.Has(reference)
}

// Has reports whether these outputs include the one that a step refers to.
func (o Outputs) Has(reference OutputReference) bool {
	wanted := []Output{{Name: reference.Name}}
	switch reference.Kind {
	case "parameters":
		return Outputs{Parameters: wanted}.CoveredBy(o)
	case "artifacts":
		return Outputs{Artifacts: wanted}.CoveredBy(o)
	case "exitCode":
		return o.ExitCode.scalar != ""
	case "result":
		return o.Result.set
	}
	return true // It is no output, so these cannot lack it.
}

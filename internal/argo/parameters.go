package argo

import (
	"fmt"
	"hash/crc32"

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

// ParameterChecksum changes whenever `argo retry -p` gives a parameter another value. It is "" for a spec that cannot be read.
func (w *Workflow) ParameterChecksum() string {
	var spec struct {
		Arguments arguments `json:"arguments"`
	}
	if unmarshal(w.Spec, &spec) != nil {
		return ""
	}
	text := fmt.Appendf(nil, "%q", spec.Arguments.values()) // This sorts the names.
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE(text))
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

// ParametersChooseSteps reports a Workflow in which `argo retry -p` can change which steps are due.
func (d *Definition) ParametersChooseSteps() bool {
	return len(d.parameters) > 0 && d.declaresStep((*Step).goesByParameters)
}

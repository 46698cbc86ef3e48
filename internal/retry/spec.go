package retry

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wfmend/wfmend/internal/argo"
)

// spec has what a retry reads or edits of a Workflow's spec, and of the one that Argo stored from its template.
type spec struct {
	own, stored specFields
}

type specFields struct {
	Arguments struct {
		Parameters []parameter `json:"parameters"`
	} `json:"arguments"`
	Deadline *int64 `json:"activeDeadlineSeconds"`
	Claims   []struct {
		Metadata struct {
			Name string `json:"name"`
		} `json:"metadata"`
	} `json:"volumeClaimTemplates"`
	PodGC   *struct{} `json:"podGC"`
	Suspend bool      `json:"suspend"`
}

// parameter keeps all its fields, since a patch replaces the whole list.
type parameter struct {
	Name      string                    `json:"name"`
	Value     jsontext.Value            `json:"value,omitzero"`
	ValueFrom jsontext.Value            `json:"valueFrom,omitzero"`
	Others    map[string]jsontext.Value `json:",embed"` //nolint:staticcheck // The linter does not know this option of the JSON library.
}

// text is the value as Argo fills it in.
func (p parameter) text() string {
	var text string
	if err := json.Unmarshal(p.Value, &text); err != nil {
		return string(p.Value)
	}
	return text
}

func readSpec(workflow *argo.Workflow) (*spec, error) {
	s := &spec{}
	for fields, raw := range map[*specFields]jsontext.Value{&s.own: workflow.Spec, &s.stored: workflow.Status.StoredSpec} {
		if len(raw) == 0 {
			continue
		}
		if err := json.Unmarshal(raw, fields); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *spec) parameters() map[string]string {
	values := map[string]string{}
	for _, each := range slices.Concat(s.own.Arguments.Parameters, s.stored.Arguments.Parameters) {
		values[each.Name] = each.text()
	}
	return values
}

func (s *spec) volumes() (names []string) {
	for _, claim := range slices.Concat(s.own.Claims, s.stored.Claims) {
		names = append(names, claim.Metadata.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// withValues returns the parameters with these values set, and the others as they were.
func (f *specFields) withValues(values map[string]string) ([]parameter, error) {
	parameters := slices.Clone(f.Arguments.Parameters)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value, err := json.Marshal(values[name])
		if err != nil {
			return nil, err
		}
		at := slices.IndexFunc(parameters, func(each parameter) bool { return each.Name == name })
		if at < 0 {
			at, parameters = len(parameters), append(parameters, parameter{Name: name})
		}
		parameters[at].Value, parameters[at].ValueFrom = value, nil
	}
	return parameters, nil
}

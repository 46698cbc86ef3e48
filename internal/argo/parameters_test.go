package argo

import (
	"fmt"
	"testing"
)

func withSpec(t *testing.T, spec string) *Workflow {
	t.Helper()
	workflow, err := DecodeWorkflow(fmt.Appendf(nil, `{"apiVersion":"argoproj.io/v1alpha1","kind":"Workflow","metadata":{"name":"w"},"spec":%s}`, spec))
	if err != nil {
		t.Fatal(err)
	}
	return workflow
}

func TestWhereParametersChooseSteps(t *testing.T) {
	const (
		byOutput = `{"name":"a","steps":[[{"name":"x","when":"{{steps.cfg.outputs.parameters.env}} == prod"}]]}`
		fromFile = `{"name":"cfg","outputs":{"parameters":[{"name":"env","valueFrom":{"path":"/env"}}],"artifacts":[{"path":"{{workflow.name}}"}]}}`
		passesOn = `{"name":"cfg","outputs":{"parameters":[{"name":"env","valueFrom":{"parameter":"inputs.parameters.env"}}]}}`
	)
	for templates, want := range map[string]bool{
		`{"name":"a","steps":[[{"name":"x","when":"1 == 2","arguments":{"parameters":[{"value":"{{workflow.parameters.env}}"}]}}]]}`: false,
		`{"name":"a","steps":[[{"name":"x","when":"{{workflow.parameters.env}} == prod"}]]}`:                                         true,
		`{"name":"a","steps":[[{"name":"x","withItems":["{{inputs.parameters.env}}"]}]]}`:                                            true,
		`{"name":"a","steps":[[{"name":"x","withSequence":{"count":2,"format":"{{workflow.parameters.env}}%d"}}]]}`:                  true,
		`{"name":"a","dag":{"target":"{{workflow.parameters.env}}","tasks":[{"name":"x"}]}}`:                                         true,
		`{"name":"a","steps":[[{"name":"x","inline":{"steps":[[{"name":"y","withParam":"{{workflow.parameters.env}}"}]]}}]]}`:        true,
		byOutput + "," + fromFile: false,
		byOutput + "," + passesOn: true,
		`{"name":"a","steps":[[{"name":"x","withItems":[1]}]]},` + passesOn: false,
	} {
		workflow := withSpec(t, `{"arguments":{"parameters":[{"name":"env","value":"dev"}]},"templates":[`+templates+`]}`)
		definition, err := NewDefinition(workflow, &Graph{})
		if err != nil {
			t.Fatal(err)
		}
		if got := definition.ParametersChooseSteps(); got != want {
			t.Errorf("got %t for %s", got, templates)
		}
	}
}

func TestTheChecksumOfParametersGoesByTheirValuesAlone(t *testing.T) {
	checksum := func(parameters string) string {
		sum, _ := withSpec(t, `{"arguments":{"parameters":[`+parameters+`]}}`).Checksums()
		return sum
	}
	original := checksum(`{"name":"a","value":"1"},{"name":"b","value":"2"}`)
	for parameters, same := range map[string]bool{
		`{"value":"2","name":"b"},{"name":"a","value":"1","description":"first"}`: true,
		`{"name":"a","value":"2"},{"name":"b","value":"1"}`:                       false,
		`{"name":"a","value":1},{"name":"b","value":2}`:                           true,
		`{"name":"a","value":1},{"name":"b","value":3}`:                           false,
		`{"name":"a","value":"1"}`:                                                false,
	} {
		if got := checksum(parameters); (got == original) != same {
			t.Errorf("got %s beside %s for %s", got, original, parameters)
		}
	}
}

package argo

import "testing"

// define gives the template of a Workflow whose spec has these fields too.
func define(t *testing.T, fields string) (*Definition, *Template) {
	t.Helper()
	graph, err := NewGraph([]byte(`{"wf":{"id":"wf","name":"wf","type":"Steps","templateName":"main"}}`))
	if err != nil {
		t.Fatal(err)
	}
	spec := `{` + fields + `,"templates":[{"name":"main","steps":[[{"name":"claim","template":"work"}]]},{"name":"work"}]}`
	definition, err := NewDefinition(&Workflow{Spec: []byte(spec)}, graph)
	if err != nil {
		t.Fatal(err)
	}
	return definition, definition.Template(graph.Nodes[0])
}

func TestAStepMayBeReadOutsideItsTemplate(t *testing.T) {
	for fields, want := range map[string]bool{
		`"volumes":[{"persistentVolumeClaim":{"claimName":"{{steps.claim.outputs.parameters.name}}"}}]`:                true,
		`"volumes":[{"persistentVolumeClaim":{"claimName":"{{steps.other.outputs.parameters.name}}"}}]`:                false,
		`"templateDefaults":{"outputs":{"parameters":[{"valueFrom":{"parameter":"{{steps.claim.outputs.result}}"}}]}}`: true,
		`"arguments":{"parameters":[{"name":"a","value":"{{=$env['steps'].claim.status}}"}]}`:                          true,
		`"arguments":{"parameters":[{"name":"a","value":"{{steps.{{workflow.parameters.b}}.status}}"}]}`:               true,
		`"arguments":{"parameters":[{"name":"a","value":"{{='claim' in steps and true}}"}]}`:                           true,
		`"arguments":{"parameters":[{"name":"a","value":"all the steps"}]}`:                                            false,
		`"templateDefaults":{"outputs":{"parameters":[{"valueFrom":{"parameter":"steps.claim.status"}}]}}`:             true,
		`"templateDefaults":{"outputs":{"parameters":[{"valueFrom":{"parameter":"{{steps.other.status}}"}}]}}`:         false,
		`"templateDefaults":{"outputs":{"parameters":[{"valueFrom":{"newField":"steps.claim.status"}}]}}`:              true,
		`"volumes":null`: false,
	} {
		if _, template := define(t, fields); template.MayRead("claim") != want {
			t.Errorf("with %s, the step may be read: %t", fields, !want)
		}
	}
}

func TestTheDefaultsMayMakeOutputsGlobal(t *testing.T) {
	for fields, want := range map[string]bool{
		`"templateDefaults":{"outputs":{"parameters":[{"name":"a","globalName":"b"}]}}`: true,
		`"templateDefaults":{"outputs":{"parameters":[{"name":"a"}]}}`:                  false,
	} {
		if definition, _ := define(t, fields); definition.GlobalOutputs != want {
			t.Errorf("with %s, there are global outputs: %t", fields, !want)
		}
	}
}

func TestTheOutcomeMayBeReadAnywhereInTheSpec(t *testing.T) {
	type reads struct{ failures, status bool }
	for value, want := range map[string]reads{
		`{{=workflow.failures contains 'migrate'}}`:        {failures: true},
		`{{=workflow?.failures}}`:                          {failures: true, status: true},
		`{{=workflow\n  .status}}`:                         {status: true},
		`{{=workflow['status']}}`:                          {failures: true, status: true},
		`{{=toJson(workflow)}}`:                            {failures: true, status: true},
		`{{workflow.{{inputs.parameters.field}}}}`:         {failures: true, status: true},
		`{{workflow.name}} {{inputs.parameters.workflow}}`: {},
		`count the workflow failures [all]`:                {},
	} {
		definition, _ := define(t, `"arguments":{"parameters":[{"name":"a","value":"`+value+`"}]}`)
		if got := (reads{definition.ReadsFailures(), definition.ReadsStatus()}); got != want {
			t.Errorf("%s reads %+v, want %+v", value, got, want)
		}
	}
}

package argo

import "testing"

func unsupported(definition *Definition) string {
	return definition.Unsupported(&Graph{Nodes: []*Node{{Name: "wf"}}})
}

func TestOnlyListedFieldsAreSupported(t *testing.T) {
	const builtName, hook = "a name that is put together at run time", "a hook other than its exit handler"
	for fields, want := range map[string]string{
		`"podGC":{"strategy":"OnPodSuccess"}`:                                                              "",
		`"hooks":{"up":{"expression":"workflow.status == 'Running'"}}`:                                     hook,
		`"templateDefaults":{"steps":[[{"inline":{"dag":{"tasks":[{"onExit":"a"}]}}}]]}`:                   hook,
		`"templateDefaults":{"steps":[[{"when":"{{workflow.status}} == Running"}]]}`:                       "`workflow.status` outside its exit handler",
		`"templateDefaults":{"steps":[[{"when":"{{lastRetry.status}} == Failed"}]]}`:                       `"lastRetry.status"`,
		`"podSpecPatch":"{{=lastRetry.exitCode == '137' ? 'more' : 'less'}}"`:                              "",
		`"templateDefaults":{"timeout":"1h"}`:                                                              "a default `timeout`",
		`"retryStrategy":{"retryPolicy":"OnTransientError"}`:                                               "the policy OnTransientError",
		`"retryStrategy":{"expression":"lastRetry.message contains 'x'"}`:                                  `"lastRetry.message"`,
		`"activeDeadlineSeconds":60`:                                                                       `the field "activeDeadlineSeconds"`,
		`"parallelism":1`:                                                                                  `the field "parallelism"`,
		`"arguments":{"parameters":[{"name":"a","valueFrom":{"configMapKeyRef":{"name":"b","key":"c"}}}]}`: "a parameter from a ConfigMap",
		`"rerunPolicy":"Always"`:                                                                           `the field "rerunPolicy"`,
		`"templateDefaults":{"memoize":{"key":"k","maxAge":"1h"}}`:                                         "memoization",
		`"templateDefaults":{"memoize":{"key":"k"}}`:                                                       "memoization",
		`"templateDefaults":{"outputs":{"artifacts":[{"globalName":"a"}]}}`:                                `the field "globalName"`,
		`"hooks":{"exit":{"expression":"float(workflow.duration) > 60"}}`:                                  `"workflow.duration"`,
		`"retryStrategy":{"expression":"asInt(lastRetry.duration) < 60"}`:                                  `"lastRetry.duration"`,
		`"retryStrategy":{"expression":"asInt(lastRetry.exitCode) > 1"}`:                                   `"lastRetry.exitCode"`,
		`"hooks":{"exit":{"templateRef":{"name":"{{workflow.parameters.library}}","template":"a"}}}`:       builtName,
		`"hooks":{"exit":{"templateRef":{"name":"library","template":"a"}}}`:                               "a template that Argo has not stored in it",
		`"metrics":{"prometheus":[{"gauge":{"value":"{{workflow.duration}}"}}]}`:                           "",
		`"templateDefaults":{"container":{"args":["took {{workflow.duration}} {{ .Values }}"]}}`:           "",
		`"templateDefaults":{"container":{"args":["{{workflow.failures}}"]}}`:                              "`workflow.failures`, or a variable that may be it",
		`"templateDefaults":{"steps":[[{"withItems":[{"script":"{{workflow.duration}}"}]}]]}`:              `"workflow.duration"`,
	} {
		if definition, _ := define(t, fields); unsupported(definition) != want {
			t.Errorf("with %s, got %q, want %q", fields, unsupported(definition), want)
		}
	}
}

func TestOnlyListedVariablesAndFunctionsAreSupported(t *testing.T) {
	for value, want := range map[string]string{
		`{{inputs.parameters.duration}} {{item.now}} now`:              "",
		`{{ tasks.build-2.outputs.parameters.tag }}`:                   "",
		`{{=tasks['build-2'].exitCode == 'not now' ? -1.5 : retries}}`: "",
		`{{=sprig.trim(inputs.parameters.a) in ['x', \"y\"]}}`:         "",
		`{{tasks.name}} {{tasks.name.outputs.result}}`:                 "",
		`{{tasks.name.finishedAt}}`:                                    `"tasks.name.finishedAt"`,
		`{{tasks.build.status}}`:                                       `"tasks.build.status"`,
		`{{tasks.build.finishedAt}}`:                                   `"tasks.build.finishedAt"`,
		`{{=toJson(tasks.build)}}`:                                     `"tasks.build"`,
		`{{=tasks[inputs.parameters.step].status}}`:                    `"tasks"`,
		`{{=1+now().Hour()}}`:                                          `"now"`,
		`{{=sprig.randInt(0, 2)}}`:                                     `"sprig.randInt"`,
		`{{=$env['workflow']}}`:                                        `"$env.workflow"`,
		`{{workflow.aNewVariable}}`:                                    `"workflow.aNewVariable"`,
		`{{steps.{{item}}.status}}`:                                    "a name that is put together at run time",
	} {
		definition, _ := define(t, `"arguments":{"parameters":[{"name":"a","value":"`+value+`"}]}`)
		if got := unsupported(definition); got != want {
			t.Errorf("with %s, got %q, want %q", value, got, want)
		}
	}
}

func TestOnlyARetryStrategyThatArgoCanSurelyEvaluateIsSupported(t *testing.T) {
	for fields, want := range map[string]bool{
		`"retryStrategy":{}`: true,
		`"retryStrategy":{"limit":2,"retryPolicy":"Always"}`:                                    true,
		`"retryStrategy":{"backoff":{"duration":"5","factor":2,"cap":"1m","maxDuration":"1h"}}`: true,
		`"templateDefaults":{"retryStrategy":{"limit":"3","backoff":{"duration":"1m30s"}}}`:     true,
		`"retryStrategy":{"limit":"{{workflow.parameters.tries}}"}`:                             false,
		`"retryStrategy":{"retryPolicy":"always"}`:                                              false,
		`"retryStrategy":{"expression":"asInt(lastRetry.exitCode) > 1"}`:                        false,
		`"retryStrategy":{"backoff":{}}`:                                                        false,
		`"retryStrategy":{"backoff":{"duration":"1d"}}`:                                         false,
		`"retryStrategy":{"backoff":{"duration":"1s","factor":"1.5"}}`:                          false,
		`"retryStrategy":{"backoff":{"duration":"1s","cap":"1d"}}`:                              false,
		`"retryStrategy":{"backoff":{"duration":"1s","maxDuration":"1d"}}`:                      false,
	} {
		graph, err := NewGraph([]byte(`{"wf":{"id":"wf","name":"wf","type":"Retry","templateName":"main"}}`))
		if err != nil {
			t.Fatal(err)
		}
		definition, err := NewDefinition(&Workflow{Spec: []byte(`{` + fields + `,"templates":[{"name":"main"}]}`)}, graph)
		if err != nil {
			t.Fatal(err)
		}
		if got := definition.Unsupported(graph); (got == "") != want {
			t.Errorf("with %s, got %q, want it to be supported: %t", fields, got, want)
		}
	}
}

func TestALoopIsSupportedOnlyIfNothingReadsItsOutputs(t *testing.T) {
	for when, want := range map[string]string{
		"{{tasks.one.outputs.result}}":  "",
		"{{tasks.many.outputs.result}}": "the outputs of a loop",
	} {
		graph, err := NewGraph([]byte(`{"wf":{"id":"wf","name":"wf","type":"DAG","templateName":"main"},
			"1":{"id":"1","name":"wf.one","type":"Pod","boundaryID":"wf"},
			"2":{"id":"2","name":"wf.many","type":"TaskGroup","boundaryID":"wf"}}`))
		if err != nil {
			t.Fatal(err)
		}
		tasks := `{"name":"one","template":"pod"},{"name":"many","template":"pod","withItems":[1]},{"name":"last","template":"pod","when":"` + when + `"}`
		definition, err := NewDefinition(&Workflow{Spec: []byte(`{"templates":[{"name":"pod"},{"name":"main","dag":{"tasks":[` + tasks + `]}}]}`)}, graph)
		if err != nil {
			t.Fatal(err)
		}
		if got := definition.Unsupported(graph); got != want {
			t.Errorf("with %s, got %q, want %q", when, got, want)
		}
	}
}

package scenario

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

const seeds = 400

func encode(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestASeedFixesItsScenario(t *testing.T) {
	specs := map[string]bool{}
	for seed := range uint64(seeds) {
		s := Generate(seed, 0.5)
		if diff := cmp.Diff(s, Generate(seed, 0.5)); diff != "" {
			t.Fatalf("seed %d gave two scenarios:\n%s", seed, diff)
		}
		specs[encode(t, s.Spec)] = true
	}
	if len(specs) != seeds {
		t.Errorf("%d seeds gave only %d Workflows", seeds, len(specs))
	}
}

func TestTheShareOfRetriesChangesOnlyWhoRetries(t *testing.T) {
	for seed := range uint64(seeds) {
		byArgo, byWfmend := Generate(seed, 0), Generate(seed, 1)
		if diff := cmp.Diff(byArgo.Spec, byWfmend.Spec); diff != "" || len(byArgo.Actions) != len(byWfmend.Actions) {
			t.Fatalf("seed %d has the actions %v and %v, and differs in:\n%s", seed, byArgo.Actions, byWfmend.Actions, diff)
		}
		if actions := encode(t, byWfmend.Actions); strings.Contains(actions, ArgoRetry) {
			t.Errorf("seed %d still has %s", seed, actions)
		}
		first := slices.IndexFunc(byArgo.Actions, func(action Action) bool { return StartsRun(action.Command) })
		if first >= 0 && strings.HasPrefix(byArgo.Actions[first].Command, WfmendRetry) {
			t.Errorf("seed %d starts with %s", seed, WfmendRetry)
		}
	}
}

func TestSeedsCoverWhatTheDocsList(t *testing.T) {
	var all strings.Builder
	for seed := range uint64(seeds) {
		s := Generate(seed, 0.5)
		all.WriteString(encode(t, s) + encode(t, s.Workflow(s.Name)))
	}
	for _, want := range []string{
		`"steps":`, `"dag":`, `"withItems":`, `"withParam":`, `"when":`, `"continueOn":`, `"depends":`, `"dependencies":`, `"target":`,
		`"retryStrategy":`, `"backoff":`, `"failFast":true`, `"hooks":`, `"onExit":`, `"outputs":{`, `"podGC":`, `"templateRef":`,
		`"mutexes":`, `"suspend":`, `"parallelism":`, `"memoize":`, `"activeDeadlineSeconds":`, `"daemon":true`,
		`"script":`, `"containerSet":`, `"sidecars":`, `"restartPolicy":"Always"`, `"clockAhead":2`, `"clockAhead":-2`,
		`"failure":"exit"`, `"failure":"executor"`, `"failure":"vanish"`, `"failure":"eviction"`, `"failure":"overrun"`, `"failure":"sidecar"`,
		`"padding"`, `"restartOperator":true`, `"alsoHung":true`,
		ArgoRetry, ArgoResubmit, WfmendRetry, "argo stop", "argo terminate", " -p ", "--from", "--restart-successful",
	} {
		if !strings.Contains(all.String(), want) {
			t.Errorf("none of %d seeds has %s", seeds, want)
		}
	}
}

// Argo would refuse a Workflow that breaks one of these rules, and its seed would test nothing.
func TestScenariosAreValid(t *testing.T) {
	all, err := Traps()
	if err != nil || len(all) == 0 {
		t.Fatalf("got %d traps and %v", len(all), err)
	}
	for seed := range uint64(seeds) {
		all = append(all, Generate(seed, 0.5))
	}
	for _, s := range all {
		called := []string{s.Spec.Entrypoint}
		for _, template := range s.Workflow(s.Name).Spec.Templates {
			kinds := []bool{
				template.Steps != nil, template.DAG != nil, template.Suspend != nil,
				template.Container != nil, template.Script != nil, template.ContainerSet != nil,
			}
			if template.Pod != nil || len(slices.DeleteFunc(kinds, func(is bool) bool { return !is })) != 1 {
				t.Errorf("%s: %s is not of exactly one of Argo's kinds", s.Name, template.Name)
			}
			steps := slices.Concat(template.Steps...)
			if template.DAG != nil {
				steps = template.DAG.Tasks
				checkDAG(t, s.Name, template.DAG)
			}
			for _, step := range steps {
				called = append(called, step.Template+step.TemplateRef.Template)
			}
		}
		for _, name := range called {
			if s.Template(name).Name == "" {
				t.Errorf("%s has no template %q", s.Name, name)
			}
		}
	}
}

func checkDAG(t *testing.T, name string, dag *DAG) {
	t.Helper()
	byExpression := slices.ContainsFunc(dag.Tasks, func(task *Step) bool { return task.Depends != "" })
	var earlier []string
	for _, task := range dag.Tasks {
		if byExpression && (task.ContinueOn != nil || task.Dependencies != nil) {
			t.Errorf("%s: %s mixes the two kinds of dependencies", name, task.Name)
		}
		for _, need := range task.Dependencies {
			if !slices.Contains(earlier, need) {
				t.Errorf("%s: %s needs %s, which does not come before it", name, task.Name, need)
			}
		}
		earlier = append(earlier, task.Name)
	}
}

func TestASavedScenarioReadsBackTheSame(t *testing.T) {
	for seed := range uint64(seeds / 10) {
		want := Generate(seed, 0.5)
		text, err := yaml.Marshal(want)
		if err != nil {
			t.Fatal(err)
		}
		got, err := Parse(text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatalf("seed %d: %v\n%s", seed, err, diff)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"{}":                                    "name",
		"name: ../elsewhere":                    "name",
		"{name: a, spec: {volumes: []}}":        "volumes",
		"{name: a, actions: [{command: argo}]}": "verb",
		"{name: a, actions: [{command: kubectl delete}]}": "argo or wfmend",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error about %q", text, err, want)
		}
	}
}

func TestPodFails(t *testing.T) {
	narrow := Pod{Failure: Exits, Runs: []int{0, 1}, Tries: []int{0}, Items: []int{2}}
	for _, test := range []struct {
		pod            Pod
		run, try, item int
		want           bool
	}{
		{Pod{}, 0, 0, 0, false},
		{Pod{Failure: Evicted}, 3, 2, 1, true},
		{narrow, 1, 0, 2, true},
		{narrow, 2, 0, 2, false},
		{narrow, 1, 1, 2, false},
		{narrow, 1, 0, 0, false},
	} {
		if got := test.pod.Fails(test.run, test.try, test.item); got != test.want {
			t.Errorf("%+v: got %t", test, got)
		}
	}
}

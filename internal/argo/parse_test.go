package argo

import (
	"fmt"
	"strings"
	"testing"
)

func FuzzParseExit(f *testing.F) {
	for message, want := range map[string]Exit{
		"main: Error (exit code 143)":              {"main", "Error", 143},
		"OOMKilled (exit code 137)":                {"", "OOMKilled", 137},
		"side-1: Error (exit code 1): oh\nno":      {"side-1", "Error", 1},
		"evicted: main: Error (exit code 143)":     {},
		"main: Error (exit code 143); and more":    {},
		"main: Error (exit code 9999999999999999)": {},
		"": {},
	} {
		if got, ok := ParseExit(message); got != want || ok != (want != Exit{}) {
			f.Errorf("%q: got %v, want %v", message, got, want)
		}
		f.Add(message)
	}
	f.Fuzz(func(t *testing.T, message string) {
		exit, ok := ParseExit(message)
		start := strings.TrimPrefix(exit.Container+": "+exit.Reason+" (exit code ", ": ")
		if ok && (!strings.HasPrefix(message, start) || exit.Code < 0) {
			t.Errorf("%q gave %v", message, exit)
		}
	})
}

// decide evaluates a `depends` over the tasks a, b and c. It is nil for one that cannot be used.
func decide(depends string, phases map[string]Phase) *Decision {
	dag := &DAG{Tasks: []Step{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "the task", Depends: depends}}}
	dag.Tasks[2].ContinueOn.Failed = true
	if !dag.plan() {
		return nil
	}
	return dag.Decide(dag.Task("the task"), func(name string) Phase { return phases[name] })
}

// FuzzDepends holds the shortcut, Decision.If, to a whole evaluation.
func FuzzDepends(f *testing.F) {
	for depends, want := range map[string]Truth{
		"": Yes, "a": Yes, "c": Yes, "b": Maybe, "a.Failed": No, "!a.Failed": Yes, "!!a": Yes, "c.Errored": No,
		"a || a.Failed && b": Yes, "(a || a.Failed) && b": Maybe, "b && c.Succeeded": No, "!(b ||\n a)": No,
		"a.Daemoned": Maybe, "a.AllFailed": No, "c.AllFailed": Maybe,
	} {
		if got := decide(depends, map[string]Phase{"a": Succeeded, "c": Failed}).Runs(); got != want {
			f.Errorf("%q: got %d, want %d", depends, got, want)
		}
		f.Add(depends)
	}
	for _, depends := range []string{"a && b.Failed9", "a b", "(a", "a)", "a &&", "a & b", "a // b", "nobody", strings.Repeat("!", 99) + "a"} {
		if decide(depends, nil) != nil {
			f.Errorf("%q was accepted", depends)
		}
		f.Add(depends)
	}
	f.Fuzz(func(t *testing.T, depends string) {
		decision := decide(depends, map[string]Phase{"a": Skipped, "b": Failed})
		if decision == nil {
			return
		}
		for _, name := range []string{"a", "b", "c"} {
			for _, phase := range []Phase{Succeeded, Failed, Error, ""} {
				phases := map[string]Phase{"a": Skipped, "b": Failed}
				phases[name] = phase
				if got, want := decision.If(name, phase), decide(depends, phases).Runs(); got != want {
					t.Errorf("%q with %s %s: got %d, want %d", depends, name, phase, got, want)
				}
			}
		}
	})
}

func TestItems(t *testing.T) {
	for text, want := range map[string]string{
		`{"withItems":[1,{}]}`: "2 true", `{"withParam":"[1,2,3]"}`: "3 true", `{"withParam":"[\"{{x}}\"]"}`: "1 false",
		`{"withSequence":{"count":4}}`: "4 true", `{"withSequence":{"count":"{{n}}"}}`: "0 false",
		`{"withSequence":{"start":"5","end":3}}`: "3 true", `{"withSequence":{"start":"{{n}}","end":3}}`: "4 false",
	} {
		var step Step
		if err := unmarshal([]byte(text), &step); err != nil || fmt.Sprint(step.Items()) != want {
			t.Errorf("%s: got %s, error %v", text, fmt.Sprint(step.Items()), err)
		}
	}
}

// With two tries at each level, this would never end.
func TestDeepInlineTemplatesWithUnquotedNames(t *testing.T) {
	text := strings.Repeat(`{"steps":[[{"inline":`, 100) + "{}" + strings.Repeat(`}]],"name":1}`, 100)
	var template Template
	if err := template.UnmarshalJSON([]byte(text)); err != nil || template.Steps[0][0].Inline.Name != "1" {
		t.Errorf("got %v, error %v", template, err)
	}
}

func TestTooManyNodes(t *testing.T) {
	raw := []byte(`{"":{}`)
	for i := range MaxNodes {
		raw = fmt.Appendf(raw, `,"%d":{}`, i)
	}
	if _, err := NewGraph(append(raw, '}')); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("got %v", err)
	}
}

package argo

import "testing"

func TestOnlyTheStatusOfItsOwnStepDecidesAHook(t *testing.T) {
	for expression, want := range map[string]Truth{
		`tasks.a.status == "Failed"`:                                 Yes,
		`steps["a"].status == 'Failed' || steps.a.status == "Error"`: Yes,
		`tasks.a.status == "Failed" || tasks.b.status == "Error"`:    Yes,
		`tasks.a.status == "Running"`:                                No,
		`tasks.other.status == "Failed"`:                             Maybe,
		`!(false || tasks.a.status == "Failed" || false)`:            Maybe,
	} {
		if got := (Hook{Expression: expression}).FiresAt("a", Failed); got != want {
			t.Errorf("%s: got %v, want %v", expression, got, want)
		}
	}
}

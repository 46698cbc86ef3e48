package argo

import "testing"

func TestAHookSurelyFiresOnlyOnItsOwnStepsStatus(t *testing.T) {
	for expression, want := range map[string]bool{
		`tasks.a.status == "Failed"`:                                 true,
		`steps["a"].status == 'Failed' || steps.a.status == "Error"`: true,
		`tasks.a.status == "Running"`:                                false,
		`tasks.other.status == "Failed"`:                             false,
		`!(false || tasks.a.status == "Failed" || false)`:            false,
	} {
		if got := (Hook{Expression: expression}).FiresAt("a", Failed); got != want {
			t.Errorf("%s surely fires once the step has failed: %t", expression, got)
		}
	}
}

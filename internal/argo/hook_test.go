package argo

import "testing"

func TestAHookIsRuledOutOnlyByItsOwnStepsStatus(t *testing.T) {
	for expression, want := range map[string]bool{
		`tasks.a.status == "Failed"`:                                 false,
		`steps["a"].status == 'Failed' || steps.a.status == "Error"`: false,
		`tasks.a.status == "Failed" || tasks.a.status == "Running"`:  true,
		`tasks.other.status == "Failed"`:                             true,
		`tasks.a.status != "Succeeded"`:                              true,
	} {
		if got := (Hook{Expression: expression}).MayFireAt("a", Running); got != want {
			t.Errorf("%s may fire while the step runs: %t", expression, got)
		}
	}
}

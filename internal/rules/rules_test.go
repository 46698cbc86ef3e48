package rules_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/internal/rules"
)

func TestEveryRuleHasAPolicyFieldAndEveryFieldARule(t *testing.T) {
	var names []v1alpha1.Rule
	for _, rule := range rules.All() {
		names = append(names, rule.Name)
	}
	fields := reflect.TypeFor[v1alpha1.RuleActions]().NumField()
	if !slices.Equal(names, v1alpha1.Rules()) || fields != len(names) {
		t.Fatalf("the rules are %v, the policy lists %v, and it has %d fields", names, v1alpha1.Rules(), fields)
	}
	for i, name := range names {
		var actions v1alpha1.RuleActions
		reflect.ValueOf(&actions).Elem().Field(i).SetString(string(v1alpha1.ActionOff))
		if actions.For(name) != v1alpha1.ActionOff {
			t.Errorf("%s does not follow its field", name)
		}
	}
}

func TestARuleThatIsOffCostsNothing(t *testing.T) {
	c := mt.Load("daemon-sigterm")
	c.Policy = c.Policy.Without(v1alpha1.RuleDaemonTeardown)
	c.Merge(`{"spec":{"templates":"these cannot be decoded"}}`)
	if r, err := c.Judge(); err != nil || len(r.Findings)+len(c.PodReads) > 0 {
		t.Errorf("got %v, %d reads and the error %v", mt.Says(r), len(c.PodReads), err)
	}
}

func TestAHealthyWorkflowCostsNoRequest(t *testing.T) {
	for _, name := range []string{"v3.5.15/daemon-exit1-on-term-plain", "failure-handled-by-depends", "retry-plain", "daemon-no-podgc", "waiting-suspend"} {
		c := mt.Load(name)
		r := mt.Must(c.Judge())
		requested := slices.ContainsFunc(c.PodReads, func(nodes []*argo.Node) bool { return nodes == nil || len(nodes) > 0 })
		if requested || len(r.Findings) > 0 {
			t.Errorf("%s: read %v, and found %v", name, c.PodReads, mt.Says(r))
		}
	}
}

func TestATimestampInTheFutureGivesAWarning(t *testing.T) {
	c := mt.Load("daemon-failfast-hang")
	c.Node(".job")["finishedAt"] = "2200-01-01T00:00:00Z"
	if warnings := mt.Must(c.Judge()).Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], `"job"`) {
		t.Errorf("got %q", warnings)
	}
}

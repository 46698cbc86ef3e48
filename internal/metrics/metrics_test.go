package metrics

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/rules"
)

func TestTheIndexSumsWhatIsOpenNow(t *testing.T) {
	held := rules.Finding{Rule: v1alpha1.RuleDaemonTeardown, Verdict: v1alpha1.VerdictHold, Reason: v1alpha1.ReasonDiedFirst}
	kind := Kind{held.Rule, held.Verdict, held.Reason}
	a, b := types.NamespacedName{Namespace: "team", Name: "a"}, types.NamespacedName{Namespace: "team", Name: "b"}
	changed := false
	index := NewIndex(func(namespace string) { changed = namespace == "team" })
	for _, step := range []struct {
		name    string
		do      func()
		want    Totals
		changed bool
	}{
		{"a healthy one", func() { index.Set(a, Summary{}) }, Totals{1, 0, map[Kind]int{}}, false},
		{"two findings", func() { index.Set(b, Summarize([]rules.Finding{held, held})) }, Totals{2, 0, map[Kind]int{kind: 2}}, true},
		{"one is left", func() { index.Set(b, Summarize([]rules.Finding{held})) }, Totals{2, 0, map[Kind]int{kind: 1}}, true},
		{"unreadable", func() { index.Set(b, Summary{Unreadable: true}) }, Totals{1, 1, map[Kind]int{kind: 0}}, true},
		{"deleted", func() { index.Delete(b) }, Totals{1, 0, map[Kind]int{kind: 0}}, true},
		{"deleted again", func() { index.Delete(b) }, Totals{1, 0, map[Kind]int{kind: 0}}, false},
		{"opted out", func() { index.DeleteNamespace("team"); index.Delete(a) }, Totals{}, false},
	} {
		changed = false
		step.do()
		if diff := cmp.Diff(step.want, index.Totals("team")); diff != "" || changed != step.changed {
			t.Errorf("%s: told of a change: %t\n%s", step.name, changed, diff)
		}
	}
}

func TestANamespacesCountersOutliveItsOptOutForAWhile(t *testing.T) {
	clock := clocktesting.NewFakePassiveClock(time.Now())
	counters, registry := NewCounters(clock), prometheus.NewPedanticRegistry()
	registry.MustRegister(counters)
	namespacesAfter := func(d time.Duration) map[string]bool {
		clock.SetTime(clock.Now().Add(d))
		families, err := registry.Gather()
		if err != nil {
			t.Fatal(err)
		}
		namespaces := map[string]bool{}
		for _, family := range families {
			for _, series := range family.GetMetric() {
				if labels := series.GetLabel(); len(labels) > 0 {
					namespaces[labels[0].GetValue()] = true
				}
			}
		}
		return namespaces
	}
	for _, namespace := range []string{"gone", "back"} {
		counters.OptIn(namespace)
		if first, second := counters.OptOut(namespace), counters.OptOut(namespace); !first || second {
			t.Errorf("opting out twice gave %t and %t", first, second)
		}
	}
	counters.OptIn("back")
	got := []map[string]bool{namespacesAfter(counterLifetime - time.Second), namespacesAfter(time.Second)}
	if diff := cmp.Diff([]map[string]bool{{"gone": true, "back": true}, {"back": true}}, got); diff != "" {
		t.Error(diff)
	}
}

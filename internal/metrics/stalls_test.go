package metrics

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/rules"
)

func TestANamedStallKeepsItsPlaceUntilItEnds(t *testing.T) {
	index := NewIndex(func(string) {})
	key := func(name string) types.NamespacedName { return types.NamespacedName{Namespace: "noisy", Name: name} }
	stalled := func(reason v1alpha1.Reason) Summary {
		return Summarize([]rules.Finding{{Rule: v1alpha1.RuleBlockingGroup}, {Rule: v1alpha1.RuleStalled, Reason: reason}})
	}
	var all []Stall
	for i := MaxNamedStalls + 3; i > 0; i-- {
		all = append(all, Stall{Workflow: fmt.Sprint("w", i)})
		index.Set(key(fmt.Sprint("w", i)), stalled(""))
	}
	index.Set(types.NamespacedName{Namespace: "quiet", Name: "only"}, stalled(""))
	check := func(when, namespace string, want []Stall) {
		t.Helper()
		if diff := cmp.Diff(want, index.NamedStalls(namespace)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", when, diff)
		}
	}
	check("past the limit", "noisy", all[:MaxNamedStalls])
	check("beside a namespace at its limit", "quiet", []Stall{{Workflow: "only"}})

	all[0].Reason = v1alpha1.ReasonMissingOutput
	index.Set(key(all[0].Workflow), stalled(all[0].Reason))
	check("judged again", "noisy", all[:MaxNamedStalls])

	index.Set(key(all[0].Workflow), Summary{})
	index.Delete(key(all[1].Workflow))
	check("one freed and one deleted", "noisy", all[2:MaxNamedStalls+2])
}

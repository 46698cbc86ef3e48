//go:build database

package database_test

import (
	"fmt"
	"testing"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/database"
	"github.com/wfmend/wfmend/internal/nodestore"
	"github.com/wfmend/wfmend/test/harness"
)

// Each Workflow has a namespace of its own, since those of one namespace would take turns anyway.
func TestLargeWorkflowsAreRepairedWithin400MiB(t *testing.T) {
	type size struct{ nodes, mebibytes int }
	limits := size{argo.MaxNodes, nodestore.MaxBytes >> 20}
	for name, mix := range map[string]struct{ compressed, offloaded []size }{
		"many": {
			compressed: []size{{30_000, 59}, {30_000, 59}, {30_000, 59}, {30_000, 59}, {145_000, 59}},
			offloaded:  []size{{100_000, 40}, {100_000, 40}},
		},
		"at the limits": {compressed: []size{limits, {10_000, 3}}, offloaded: []size{limits, {10_000, 3}}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, servers[0], newSchema)
			for i, s := range mix.compressed {
				cluster.Namespace(t, v1alpha1.ModeRepair).Put(harness.LargeCompressed(t, fmt.Sprint("large-", i), s.nodes, s.mebibytes))
			}
			for i, s := range mix.offloaded {
				workflow, nodes := harness.Large(t, fmt.Sprint("large-", i), s.nodes, s.mebibytes)
				r.putOffloaded(cluster.Namespace(t, v1alpha1.ModeRepair), workflow, string(nodes))
			}
			operator := cluster.StartOperator(t, harness.OperatorOptions{
				WithoutRace: true, Env: []string{database.URLVariable + "=" + r.url(operatorUser), "GOMEMLIMIT=512MiB"},
			})
			for done := range len(mix.compressed) + len(mix.offloaded) {
				harness.Eventually(t, "the next repair", func() bool { return operator.Metric("wfmend_repairs_total") > float64(done) })
			}
			peak := harness.PeakMiB(operator.Process)
			t.Logf("the peak was %.0f MiB", peak)
			if peak == 0 || peak > 400 {
				t.Errorf("want a peak of at most 400 MiB")
			}
		})
	}
}

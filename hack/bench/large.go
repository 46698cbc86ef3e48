package main

import (
	"fmt"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/test/harness"
)

// measureLarge repairs four compressed Workflows of 59 MiB and one of 145,000 nodes, under the bundle's
// memory limit. Each has a namespace of its own, since those of one namespace would take turns anyway.
func (b *bench) measureLarge() {
	const mebibytes, target = 59, 400
	nodes := []int{30_000, 30_000, 30_000, 30_000, 145_000}
	for i, count := range nodes {
		b.cluster.Namespace(b.t, v1alpha1.ModeRepair).Put(harness.LargeCompressed(b.t, fmt.Sprint("large-", i), count, mebibytes))
	}
	operator := b.cluster.StartOperator(b.t, harness.OperatorOptions{Env: []string{"GOMEMLIMIT=512MiB"}})
	defer operator.Kill()
	b.await(operator, len(nodes), "wfmend_repairs_total")
	row("peak memory, five large Workflows / the bound", b.peak(operator), target, "MiB", "<= 1")
}

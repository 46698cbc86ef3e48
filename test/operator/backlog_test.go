package operator_test

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wfmend/wfmend/test/harness"
)

// addBacklog creates this many faulty Workflows, and a healthy one for every third.
func (r *rig) addBacklog(batch string, count int) {
	faulty, sound := fresh(stoppedDaemon, ""), fresh(healthy, "")
	for i := range count {
		r.Put(named(faulty, fmt.Sprint("faulty-", batch, i)))
		if i%3 == 0 {
			r.Put(named(sound, fmt.Sprint("healthy-", batch, i)))
		}
	}
}

func isFaulty(workflow unstructured.Unstructured) bool {
	return strings.HasPrefix(workflow.GetName(), "faulty")
}

// unrepaired goes by the generation, which counts the writes to a status.
func (r *rig) unrepaired() (count int) {
	for _, workflow := range r.list() {
		if isFaulty(workflow) && workflow.GetGeneration() == 1 {
			count++
		}
	}
	return count
}

// awaitDrained checks that every faulty Workflow is repaired exactly once, and no healthy one written.
func (r *rig) awaitDrained() {
	r.t.Helper()
	harness.Eventually(r.t, "the backlog to drain", func() bool { return r.unrepaired() == 0 })
	r.settle()
	for _, workflow := range r.list() {
		repairs := harness.Ledger(r.t, &workflow).Repairs
		once := workflow.GetGeneration() == 2 && len(repairs) == 1 && repairs[0].Count == 1 && harness.Node(&workflow, ".db")["phase"] == "Succeeded"
		if isFaulty(workflow) && !once || !isFaulty(workflow) && (workflow.GetGeneration() != 1 || len(repairs) > 0) {
			r.t.Errorf("%s is at generation %d, with the repairs %v", workflow.GetName(), workflow.GetGeneration(), repairs)
		}
	}
}

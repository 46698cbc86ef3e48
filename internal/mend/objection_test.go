package mend_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/wfmend/wfmend/internal/mend/mendtest"
)

func TestAnOpenNodeDoesNotTurnGreenOnceItsFailedPodIsGone(t *testing.T) {
	const node = "[0].group(2)[0].fan(0:0)"
	load := func() *mendtest.Case {
		c := mendtest.Load("retry-loop-last-item")
		c.Node(node)["taskResultSynced"] = true
		return c
	}
	says := func(c *mendtest.Case) string { return mendtest.Says(mendtest.Must(c.Judge()))[node] }
	unseen, seen := load(), load()
	seen.Pod(node).Phase, seen.Pod(node).Failure = corev1.PodFailed, "Evicted"
	withPod := says(seen)
	unseen.Evidence, seen.Evidence = nil, nil
	if got := [...]string{says(unseen), withPod, says(seen), says(seen)}; got != [...]string{"Succeeded", "Failed", "pod-unknown", "pod-unknown"} {
		t.Errorf("without a pod, with a failed one, and twice after it went: %v", got)
	}
}

package controllers

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/internal/argo"
)

func TestOtherPodsPushOutNeitherDaemonsNorExistingPods(t *testing.T) {
	memory := newPodMemory()
	memory.deleted(&argo.Pod{WorkflowUID: "long", NodeID: "daemon"}, true)
	memory.deleted(&argo.Pod{WorkflowUID: "long", NodeID: "step"}, false)
	memory.deleted(&argo.Pod{WorkflowUID: "long", NodeID: "again"}, false)
	memory.saw(&argo.Pod{WorkflowUID: "long", NodeID: "again"})
	for i := range 2 * maxDeletedPods {
		memory.deleted(&argo.Pod{WorkflowUID: types.UID(fmt.Sprint(i)), NodeID: "step"}, false)
	}
	if pods := memory.of("long"); len(pods) != 2 || pods["daemon"].Pod == nil || pods["again"].Pod == nil {
		t.Errorf("kept %v, want the daemon and the pod that exists", pods)
	}
	memory.forget("long")
	if len(memory.byWorkflow) != maxDeletedPods || memory.others.Len() != maxDeletedPods || memory.daemons.Len() != 0 {
		t.Errorf("kept %d Workflows, %d other pods and %d daemons", len(memory.byWorkflow), memory.others.Len(), memory.daemons.Len())
	}
}

package recordings

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wfmend/wfmend/api/v1alpha1"
)

// WithProof gives a Workflow the ledger that the operator leaves once it has seen Argo stop each Failed daemon, for
// tests that need something to repair and have no pods.
func WithProof(workflow *unstructured.Unstructured) *unstructured.Unstructured {
	ledger := v1alpha1.Ledger{Version: v1alpha1.LedgerVersion}
	nodes, _, _ := unstructured.NestedMap(workflow.Object, "status", "nodes")
	for id, value := range nodes {
		if node := value.(map[string]any); node["podIP"] != nil && node["phase"] == "Failed" {
			ledger.Stops = append(ledger.Stops, v1alpha1.Stop{Node: id, NodeStartedAt: must(time.Parse(time.RFC3339, node["startedAt"].(string)))})
		}
	}
	if len(ledger.Stops) > 0 {
		annotations := workflow.GetAnnotations()
		annotations[v1alpha1.LedgerAnnotation] = must(ledger.Encode())
		workflow.SetAnnotations(annotations)
	}
	return workflow
}

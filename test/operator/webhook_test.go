package operator_test

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/test/harness"
)

const mutateUpdates = `
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: %[1]s}
webhooks:
- name: annotations.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {url: %[2]q, caBundle: %[3]s}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
  rules: [{apiGroups: [argoproj.io], apiVersions: ["*"], operations: [UPDATE], resources: [workflows]}]
`

func stripLedger(w http.ResponseWriter, request *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(request.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
	var object metav1.PartialObjectMetadata
	if json.Unmarshal(review.Request.Object.Raw, &object) == nil && object.Annotations[v1alpha1.LedgerAnnotation] != "" {
		path := "/metadata/annotations/" + strings.ReplaceAll(v1alpha1.LedgerAnnotation, "/", "~1")
		review.Response.Patch, review.Response.PatchType = fmt.Appendf(nil, `[{"op":"remove","path":%q}]`, path), new(admissionv1.PatchTypeJSONPatch)
	}
	_ = json.NewEncoder(w).Encode(review) // The API server reports a broken reply.
}

// stripLedgers installs a webhook, and waits until it applies to the Workflow of this name.
func (r *rig) stripLedgers(name string) (remove func()) {
	server := httptest.NewTLSServer(http.HandlerFunc(stripLedger))
	r.t.Cleanup(server.Close)
	authority, err := json.Marshal(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	harness.Must(r.t, err)
	webhook := fmt.Sprintf(mutateUpdates, r.Name, server.URL, authority)
	cluster.Apply(r.t, webhook)
	harness.Eventually(r.t, "the webhook to apply", func() bool {
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"{}"}}}`, v1alpha1.LedgerAnnotation)
		patched, err := r.Workflows.Patch(context.Background(), name, types.MergePatchType, patch, metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
		return err == nil && patched.GetAnnotations()[v1alpha1.LedgerAnnotation] == ""
	})
	return func() {
		_, err := cluster.Kubectl(webhook, "delete", "-f", "-")
		harness.Must(r.t, err)
	}
}

func (r *rig) awaitDroppedLedgers(count float64) {
	harness.Eventually(r.t, "the errors", func() bool {
		return r.Metric("wfmend_repair_errors_total", r.Label(), `reason="ledger-dropped"`) > count
	})
}

func TestNothingIsRepairedWhileAWebhookStripsTheLedger(t *testing.T) {
	const backlog = 9
	r := newRig(t, v1alpha1.ModeRepair)
	r.addBacklog("", backlog)
	remove := r.stripLedgers("faulty-0")
	r.start()
	r.awaitDroppedLedgers(2 * backlog)
	equal(t, "unrepaired", r.unrepaired(), backlog)
	equal(t, "said why", strings.Contains(r.Log(), "an admission webhook removes"), true)

	other := newRig(t, v1alpha1.ModeRepair)
	other.addBacklog("", 3)
	r.AwaitMetric(3, "wfmend_repairs_total", other.Label())
	remove()
	r.AwaitMetric(backlog, "wfmend_repairs_total", r.Label())
}

func TestAWebhookThatBeginsToStripTheLedgerCostsOneRecord(t *testing.T) {
	const backlog = 9
	r := newRig(t, v1alpha1.ModeRepair)
	r.addBacklog("", 1)
	r.start()
	r.AwaitMetric(1, "wfmend_repairs_total", r.Label())
	r.stripLedgers("faulty-0")
	r.addBacklog("first-", 1)
	r.awaitDroppedLedgers(0)
	r.addBacklog("later-", backlog)
	r.awaitDroppedLedgers(2 * backlog)
	equal(t, "unrepaired", r.unrepaired(), backlog)
	equal(t, "said so", strings.Contains(r.Log(), "stored, but cannot be undone: an admission webhook removes"), true)
	equal(t, "logged the earlier values", strings.Count(r.Log(), `"before":{"phase":"Failed"`), 2)
}

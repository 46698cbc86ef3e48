package install

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/wfmend/wfmend/internal/argo"
)

const (
	specPatch  = `{"spec":{"shutdown":"Terminate"}}`
	nodesPatch = `{"metadata":{"annotations":{"wfmend.io/repairs":"{}"}},"status":{"nodes":{"db":{"phase":"Succeeded"}},"progress":"2/2"}}`
)

func archiving(value string) string {
	return `{"metadata":{"labels":{"` + argo.ArchivingLabel + `":` + value + `}}}`
}

// patches are made by the operator, in a namespace labelled repair. Those without a refusal are allowed.
var patches = []struct{ name, workflow, patch, refusal string }{
	{"a repair", "full", nodesPatch, ""},
	{"a repair without labels, annotations or status", "bare", nodesPatch, ""},
	{"compressed nodes", "full", `{"status":{"nodes":null,"compressedNodes":"H4sI"}}`, ""},
	{"offloaded nodes", "full", `{"status":{"nodes":null,"offloadNodeStatusVersion":"fnv:1"}}`, ""},
	{"the sums", "full", `{"status":{"progress":null,"resourcesDuration":{"cpu":1}}}`, ""},
	{"archiving again", "full", archiving(`"Pending"`), ""},

	{"spec field added", "full", specPatch, "the spec"},
	{"spec changed deep down", "full", `{"spec":{"templates":[{"name":"main","image":"other"}]}}`, "the spec"},
	{"spec removed", "full", `{"spec":null}`, "the spec"},
	{"spec added", "bare", specPatch, "the spec"},
	{"spec changed beside a repair", "full", `{"spec":{"entrypoint":"other"},"status":{"progress":"2/2"}}`, "the spec"},

	{"phase changed", "full", `{"status":{"phase":"Running"}}`, "no status"},
	{"status field added", "full", `{"status":{"message":"x"}}`, "no status"},
	{"status field removed", "full", `{"status":{"startedAt":null}}`, "no status"},
	{"status removed", "full", `{"status":null}`, "no status"},
	{"status added", "bare", `{"status":{"phase":"Failed"}}`, "no status"},
	{"stored template changed", "full", `{"status":{"storedTemplates":{"main":{"image":"other"}}}}`, "no status"},
	{"stored spec added", "full", `{"status":{"storedWorkflowTemplateSpec":{"entrypoint":"other"}}}`, "no status"},
	{"volume claim added", "full", `{"status":{"persistentVolumeClaims":[{"name":"data"}]}}`, "no status"},

	{"finalizer added", "bare", `{"metadata":{"finalizers":["example.com/new"]}}`, "other metadata"},
	{"finalizer removed", "full", `{"metadata":{"finalizers":null}}`, "other metadata"},
	{"owner added", "full", `{"metadata":{"ownerReferences":[{"apiVersion":"v1","kind":"Pod","name":"x","uid":"1"}]}}`, "other metadata"},

	{"annotation added", "bare", `{"metadata":{"annotations":{"note":""}}}`, "no annotation"},
	{"annotation changed", "full", `{"metadata":{"annotations":{"note":"other"}}}`, "no annotation"},
	{"annotations removed", "full", `{"metadata":{"annotations":null}}`, "no annotation"},

	{"label added", "bare", `{"metadata":{"labels":{"new":""}}}`, "no label"},
	{"label changed", "full", `{"metadata":{"labels":{"workflows.argoproj.io/completed":"false"}}}`, "no label"},
	{"labels removed", "full", `{"metadata":{"labels":null}}`, "no label"},
	{"archiving started", "bare", archiving(`"Pending"`), "no label"},
	{"archiving from another value", "persisted", archiving(`"Pending"`), "no label"},
	{"archiving declared done", "pending", archiving(`"Archived"`), "no label"},
	{"archiving to another value", "full", archiving(`"Persisted"`), "no label"},
	{"archiving removed", "full", archiving("null"), "no label"},
}

func TestAdmissionPolicy(t *testing.T) {
	for flavour, crd := range map[string]string{"schemaless": schemalessCRD, "typed": typedCRD} {
		t.Run(flavour, func(t *testing.T) {
			c := startCluster(t)
			c.apply(t, read(t, bundle)) // Before Argo's CRD.
			c.addWorkflowCRD(t, crd)
			c.addWorkflows(t, "repaired", "repair")
			c.awaitConfinement(t, operator, "repaired")

			for _, p := range patches {
				t.Run(p.name, func(t *testing.T) {
					err := c.patch(operator, "repaired", p.workflow, p.patch)
					if p.refusal != "" {
						err = refusal(err, p.refusal)
					}
					if err != nil {
						t.Error(err)
					}
				})
			}
			t.Run("other namespaces", func(t *testing.T) { checkOtherNamespaces(t, c) })
			t.Run("other users", func(t *testing.T) { checkOtherUsers(t, c) })
			t.Run("a large Workflow", func(t *testing.T) { checkLargeWorkflow(t, c) })
		})
	}
}

func checkOtherNamespaces(t *testing.T, c cluster) {
	for namespace, mode := range map[string]string{"observed": "observe", "unlabelled": "", "misspelt": "Repair"} {
		c.addWorkflows(t, namespace, mode)
		if err := refusal(c.patch(operator, namespace, "full", nodesPatch), "only in namespaces labelled"); err != nil {
			t.Errorf("%s: %v", namespace, err)
		}
	}
}

// A wildcard covers the marker too, and must not get its holder confined.
func checkOtherUsers(t *testing.T, c cluster) {
	c.kubectl(t, "create", "clusterrole", "argo", "--verb=get,update,patch", "--resource=workflows.argoproj.io")
	c.kubectl(t, "create", "clusterrolebinding", "argo", "--clusterrole=argo", "--serviceaccount=argo:argo")
	c.kubectl(t, "create", "clusterrolebinding", "root", "--clusterrole=cluster-admin", "--user=root")
	c.kubectl(t, "create", "rolebinding", "owner", "-n", "repaired", "--clusterrole=cluster-admin", "--user=owner")
	for _, user := range []string{"system:serviceaccount:argo:argo", "root", "owner"} {
		eventually(t, func() error { return c.patch(user, "repaired", "full", specPatch) })
	}
}

// CEL has a budget for each request, which must not depend on a Workflow's size.
func checkLargeWorkflow(t *testing.T, c cluster) {
	nodes, results, stored := map[string]any{}, map[string]bool{}, map[string]any{}
	var templates []any
	for i := range 5000 {
		id := fmt.Sprint("node-", i)
		nodes[id], results[id] = map[string]string{"phase": "Succeeded", "message": strings.Repeat("x", 60)}, true
		stored[id], templates = map[string]string{"image": "busybox"}, append(templates, map[string]string{"name": id})
	}
	workflow, err := json.Marshal(map[string]any{
		"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow",
		"metadata": map[string]any{"name": "large", "annotations": map[string]string{"note": strings.Repeat("x", 200_000)}},
		"spec":     map[string]any{"templates": templates},
		"status":   map[string]any{"nodes": nodes, "taskResultsCompletionStatus": results, "storedTemplates": stored},
	})
	if err != nil || len(workflow) < 1_000_000 {
		t.Fatalf("the Workflow has %d bytes, want a megabyte: %v", len(workflow), err)
	}
	if _, err := c.try(string(workflow), "create", "-n", "repaired", "-f-"); err != nil {
		t.Fatal(err)
	}
	if err := c.patch(operator, "repaired", "large", nodesPatch); err != nil {
		t.Error(err)
	}
	const oneTemplate = `{"status":{"storedTemplates":{"node-4999":{"image":"other"}}}}`
	if err := refusal(c.patch(operator, "repaired", "large", oneTemplate), "no status"); err != nil {
		t.Error(err)
	}
}

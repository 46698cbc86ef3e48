package install

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/test/harness"
)

const (
	specPatch  = `{"spec":{"shutdown":"Terminate"}}`
	nodesPatch = `{"metadata":{"annotations":{"wfmend.io/repairs":"{}"}},"status":{"nodes":{"db":{"phase":"Succeeded"}},"progress":"2/2"}}`

	ledgerPatch   = `{"metadata":{"annotations":{"wfmend.io/repairs":"{\"version\":1}"}}}`
	compressPatch = `{"status":{"nodes":null,"compressedNodes":"H4sI"}}`

	// checkedNodes is the most nodes that the policy checks one by one.
	checkedNodes = 500
)

// everyNodeValue sets each field of NodeValues, so that a new one must be added to the policy too.
func everyNodeValue() string {
	var fields []string
	for field := range reflect.TypeFor[v1alpha1.NodeValues]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		value := `"2026-01-01T00:00:00Z"`
		if field.Type.Kind() == reflect.Map {
			value = `{"cpu":1}`
		}
		fields = append(fields, fmt.Sprintf("%q:%s", name, value))
	}
	return `{"status":{"nodes":{"db":{` + strings.Join(fields, ",") + `}}}}`
}

func archiving(value string) string {
	return `{"metadata":{"labels":{"` + argo.ArchivingLabel + `":` + value + `}}}`
}

// patches are made by the operator, in a namespace labelled repair. Those without a refusal are allowed.
var patches = []struct{ name, workflow, patch, refusal string }{
	{"a repair", "full", nodesPatch, ""},
	{"every field that a repair sets", "full", everyNodeValue(), ""},
	{"a node's message and the progress removed", "full", `{"status":{"nodes":{"db":{"message":null}},"progress":null}}`, ""},
	{"the ledger alone, on a running Workflow", "running", ledgerPatch, ""},
	{"the ledger alone, without labels, annotations or status", "bare", ledgerPatch, ""},
	{"compressed nodes", "compressed", `{"status":{"compressedNodes":"H4sIAAAA"}}`, ""},
	{"offloaded nodes", "offloaded", `{"status":{"offloadNodeStatusVersion":"fnv:2"}}`, ""},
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
	{"the Workflow's resources changed", "full", `{"status":{"resourcesDuration":{"cpu":1}}}`, "no status"},

	{"node added", "full", `{"status":{"nodes":{"new":{"phase":"Succeeded"}}}}`, "add or remove nodes"},
	{"first node added", "bare", nodesPatch, "add or remove nodes"},
	{"node removed", "full", `{"status":{"nodes":{"db":null}}}`, "add or remove nodes"},
	{"node replaced", "full", `{"status":{"nodes":{"db":null,"new":{"phase":"Succeeded"}}}}`, "add or remove nodes"},
	{"node's output changed", "full", `{"status":{"nodes":{"db":{"outputs":{"result":"other"}}}}}`, "nothing in a node"},
	{"node's outputs removed", "full", `{"status":{"nodes":{"db":{"outputs":null}}}}`, "nothing in a node"},
	{"edge added", "full", `{"status":{"nodes":{"db":{"children":["db"]}}}}`, "nothing in a node"},
	{"a few nodes compressed", "full", compressPatch, "where the nodes are stored"},
	{"nodes offloaded", "full", `{"status":{"offloadNodeStatusVersion":"fnv:1"}}`, "where the nodes are stored"},
	{"compressed nodes removed", "compressed", `{"status":{"compressedNodes":null}}`, "where the nodes are stored"},
	{"inline nodes put over compressed ones", "compressed", nodesPatch, "add or remove nodes"},

	{"finalizer added", "bare", `{"metadata":{"finalizers":["example.com/new"]}}`, "other metadata"},
	{"finalizer removed", "full", `{"metadata":{"finalizers":null}}`, "other metadata"},
	{"owner added", "full", `{"metadata":{"ownerReferences":[{"apiVersion":"v1","kind":"Pod","name":"x","uid":"1"}]}}`, "other metadata"},

	{"annotation added", "bare", `{"metadata":{"annotations":{"note":""}}}`, "no annotation"},
	{"annotation changed", "full", `{"metadata":{"annotations":{"note":"other"}}}`, "no annotation"},
	{"annotations removed", "full", `{"metadata":{"annotations":null}}`, "no annotation"},
	{"ledger removed", "running", `{"metadata":{"annotations":{"wfmend.io/repairs":null}}}`, "no annotation"},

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
			t.Run("the most nodes that are checked", func(t *testing.T) { checkMostNodes(t, c) })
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
	nodes["db"] = map[string]string{"phase": "Failed"}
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
	for _, patch := range []string{nodesPatch, compressPatch} {
		if err := c.patch(operator, "repaired", "large", patch); err != nil {
			t.Error(err)
		}
	}
	const oneTemplate = `{"status":{"storedTemplates":{"node-4999":{"image":"other"}}}}`
	if err := refusal(c.patch(operator, "repaired", "large", oneTemplate), "no status"); err != nil {
		t.Error(err)
	}
}

// The costliest repair changes every node, and each has more fields than any release of Argo sets.
func checkMostNodes(t *testing.T, c cluster) {
	nodes, repairs := map[string]any{}, map[string]any{}
	for i := range checkedNodes {
		node := map[string]string{"phase": "Running"}
		for field := range 30 {
			node[fmt.Sprint("field", field)] = strings.Repeat("x", 40)
		}
		id := fmt.Sprint("node-", i)
		nodes[id], repairs[id] = node, map[string]string{"phase": "Failed"}
	}
	workflow, err := json.Marshal(map[string]any{
		"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow",
		"metadata": map[string]string{"name": "most"}, "status": map[string]any{"nodes": nodes},
	})
	harness.Must(t, err)
	_, err = c.try(string(workflow), "create", "--validate=false", "-n", "repaired", "-f-")
	harness.Must(t, err)
	patch, err := json.Marshal(map[string]any{"status": map[string]any{"nodes": repairs}})
	harness.Must(t, err)

	if err := c.patch(operator, "repaired", "most", string(patch)); err != nil {
		t.Error(err)
	}
	const lastOutput = `{"status":{"nodes":{"node-499":{"outputs":{"result":"other"}}}}}`
	for patch, want := range map[string]string{lastOutput: "nothing in a node", compressPatch: "where the nodes are stored"} {
		if err := refusal(c.patch(operator, "repaired", "most", patch), want); err != nil {
			t.Error(err)
		}
	}
}

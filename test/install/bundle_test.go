package install

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestPolicyComesBeforeRights(t *testing.T) {
	for name, manifests := range map[string]string{
		"bundle":          read(t, bundle),
		"ha":              kustomize(t, config+"overlays/ha"),
		"database":        kustomize(t, config+"overlays/database"),
		"archive-cronjob": kustomize(t, config+"overlays/archive-cronjob"),
	} {
		var kinds []string
		for _, object := range parse(t, manifests) {
			kinds = append(kinds, object.GetKind())
		}
		before := kinds[:slices.Index(kinds, "ClusterRoleBinding")]
		if !slices.Contains(before, "ValidatingAdmissionPolicy") || !slices.Contains(before, "ValidatingAdmissionPolicyBinding") {
			t.Errorf("%s grants rights after only %v", name, before)
		}
	}
}

func TestEveryFormMayOnlyListTaskResults(t *testing.T) {
	for name, manifests := range map[string]string{
		"bundle":           read(t, bundle),
		"namespaced":       kustomize(t, config+"overlays/namespaced"),
		"chart":            mustRender(t, "{}"),
		"namespaced chart": mustRender(t, "namespaced: {enabled: true}"),
	} {
		var verbs []string
		for _, role := range ofKind[rbacv1.Role](t, manifests, "Role", "ClusterRole") {
			for _, rule := range role.Rules {
				if slices.Contains(rule.APIGroups, "argoproj.io") && slices.Contains(rule.Resources, "workflowtaskresults") {
					verbs = append(verbs, rule.Verbs...)
				}
			}
		}
		if !slices.Equal(verbs, []string{"list"}) {
			t.Errorf("%s grants %v on WorkflowTaskResults, want list", name, verbs)
		}
	}
}

func TestBundle(t *testing.T) {
	c := startCluster(t)
	c.addWorkflowCRD(t, schemalessCRD)
	c.addWorkflows(t, "team", "repair")
	c.apply(t, read(t, bundle))
	c.awaitConfinement(t, operator, "team")

	t.Run("applying it again changes nothing", func(t *testing.T) {
		versions := func() string {
			return c.kubectl(t, "get", "-f", bundle, "-o", "custom-columns=KIND:.kind,NAME:.metadata.name,VERSION:.metadata.resourceVersion")
		}
		c.awaitCRDs(t)
		before := versions()
		c.kubectl(t, "diff", "-f", bundle)
		c.apply(t, read(t, bundle))
		if diff := cmp.Diff(before, versions()); diff != "" {
			t.Error(diff)
		}
	})
	t.Run("the admission policy spells out its defaults", func(t *testing.T) {
		for _, object := range parse(t, read(t, bundle)) {
			if kind := object.GetKind(); strings.HasPrefix(kind, "ValidatingAdmission") {
				stored := parse(t, c.kubectl(t, "get", kind, object.GetName(), "-o", "yaml"))[0]
				if diff := cmp.Diff(object.Object["spec"], stored.Object["spec"]); diff != "" {
					t.Errorf("%s (-applied +stored):\n%s", kind, diff)
				}
			}
		}
	})
	t.Run("its pod is restricted", func(t *testing.T) { checkPodSecurity(t, c) })
	t.Run("the operator has no further rights", func(t *testing.T) {
		for _, request := range []string{
			"create workflows.argoproj.io", "delete workflows.argoproj.io", "update workflows.argoproj.io",
			"get secrets", "create pods", "delete pods", "get pods --subresource=log", "patch namespaces",
			"patch repairpolicies.wfmend.io", "update leases.coordination.k8s.io",
		} {
			if c.can(t, operator, "team", strings.Fields(request)...) {
				t.Errorf("it may %s", request)
			}
		}
	})
	t.Run("deleting it leaves Workflows usable", func(t *testing.T) {
		before := c.kubectl(t, "get", "workflows", "-n", "team", "-o", "yaml")
		c.kubectl(t, "delete", "-f", bundle, "--wait=false") // No controller here would finish the Namespace.
		if diff := cmp.Diff(before, c.kubectl(t, "get", "workflows", "-n", "team", "-o", "yaml")); diff != "" {
			t.Error(diff)
		}
		c.kubectl(t, "patch", "workflow", "full", "-n", "team", "--type=merge", "-p", specPatch)
		c.kubectl(t, "delete", "workflow", "bare", "-n", "team")
	})
}

// The level is enforced on pods only, so this makes one from the Deployment.
func checkPodSecurity(t *testing.T, c cluster) {
	deployment := parse(t, c.kubectl(t, "get", "deployment", "wfmend", "-n", "wfmend-system", "-o", "yaml"))[0]
	spec, _, _ := unstructured.NestedMap(deployment.Object, "spec", "template", "spec")
	create := func() error {
		pod, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "Pod", "metadata": map[string]string{"name": "x"}, "spec": spec})
		if err == nil {
			_, err = c.try(string(pod), "create", "-n", "wfmend-system", "--dry-run=server", "-f-")
		}
		return err
	}
	if err := create(); err != nil {
		t.Error(err)
	}
	delete(spec, "securityContext")
	if err := refusal(create(), `PodSecurity "restricted`); err != nil {
		t.Errorf("the namespace does not enforce the level: %v", err)
	}
}

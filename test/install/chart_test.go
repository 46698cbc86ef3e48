package install

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

const chart = config + "chart"

// chartArgs renders a release whose names are the bundle's.
func chartArgs(command, values string) []string {
	args := []string{command, "wfmend", chart, "--namespace=wfmend-system"}
	if command == "lint" {
		args = []string{command, chart, "--strict"}
	}
	return append(args, "--set", values)
}

// byName indexes objects, without the Namespace, which Helm leaves to its user.
func byName(t *testing.T, manifests string) map[string]any {
	t.Helper()
	objects := map[string]any{}
	for _, object := range parse(t, manifests) {
		if object.GetKind() == "Namespace" {
			continue
		}
		if object.GetNamespace() == "wfmend-system" {
			object.SetNamespace("") // The namespaced overlay names none.
		}
		objects[object.GetKind()+"/"+object.GetName()] = object.Object
	}
	return objects
}

var ignoreHelm = cmpopts.IgnoreMapEntries(func(key string, value any) bool {
	return key == "namespace" && value == "wfmend-system" ||
		slices.Contains([]string{
			"app.kubernetes.io/instance", "app.kubernetes.io/managed-by", "app.kubernetes.io/version",
			"helm.sh/chart", "helm.sh/resource-policy",
		}, key)
})

func TestChartMatchesKustomize(t *testing.T) {
	helm := tool(t, "helm")
	for values, manifests := range map[string]string{
		"replicas=1":                          read(t, bundle),
		"replicas=2":                          kustomize(t, config+"overlays/ha"),
		"database.secretName=wfmend-database": kustomize(t, config+"overlays/database"),
		"archive.enabled=true":                kustomize(t, "testdata/without-ceilings"),
		"namespaced.enabled=true":             kustomize(t, config+"overlays/namespaced"),
		"namespaced.enabled=true,namespaced.policies=true": kustomize(t, "testdata/tenant"),
		"monitoring.serviceMonitor.enabled=true,monitoring.prometheusRule.enabled=true,monitoring.dashboard.enabled=true": read(t, bundle) +
			"---\n" + kustomize(t, config+"monitoring"),
	} {
		t.Run(values, func(t *testing.T) {
			mustRun(t, helm, chartArgs("lint", values)...)
			want, got := byName(t, manifests), byName(t, mustRun(t, helm, chartArgs("template", values)...))
			if diff := cmp.Diff(want, got, ignoreHelm); diff != "" {
				t.Errorf("(-kustomize +chart):\n%s", diff)
			}
		})
	}
}

func TestChartInstallsUnderAnotherName(t *testing.T) {
	const account = "system:serviceaccount:platform:blue-wfmend"
	c := startCluster(t)
	c.addWorkflowCRD(t, schemalessCRD)
	c.addWorkflows(t, "team", "repair")
	helm := func(args ...string) {
		t.Helper()
		mustRun(t, tool(t, "helm"), append(args, "--namespace=platform", "--kubeconfig", c.Kubeconfig)...)
	}

	helm("install", "blue", chart, "--create-namespace")
	helm("upgrade", "blue", chart, "--set", "replicas=2,archive.enabled=true,database.secretName=url,metrics.certSecretName=tls,monitoring.dashboard.enabled=true")
	c.awaitConfinement(t, account, "team")
	if err := c.patch(account, "team", "full", nodesPatch); err != nil {
		t.Error(err)
	}
	helm("uninstall", "blue")
	c.kubectl(t, "get", "crd", "repairpolicies.wfmend.io")
}

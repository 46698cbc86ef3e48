package install

import (
	"maps"
	"slices"
	"strings"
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
		slices.Contains([]string{"app.kubernetes.io/instance", "app.kubernetes.io/managed-by", "helm.sh/resource-policy"}, key)
})

func TestChartMatchesKustomize(t *testing.T) {
	helm := tool(t, "helm")
	for values, manifests := range map[string]string{
		"replicas=1":                          read(t, bundle),
		"replicas=2":                          kustomize(t, config+"overlays/ha"),
		"database.secretName=wfmend-database": kustomize(t, config+"overlays/database"),
		"archive.enabled=true":                kustomize(t, config+"overlays/archive-cronjob"),
		"namespaced.enabled=true":             kustomize(t, config+"overlays/namespaced"),
		"namespaced.enabled=true,namespaced.policies=true": kustomize(t, "testdata/tenant"),
		"monitoring.serviceMonitor=true,monitoring.prometheusRule=true,monitoring.dashboard=true": read(t, bundle) +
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

func TestChartValues(t *testing.T) {
	helm := tool(t, "helm")
	for _, test := range []struct{ values, has, lacks string }{
		{"instanceID=blue", "--instance-id=blue", "--observe-only"},
		{"observeOnly=true,archive.enabled=true", "suspend: true", "--instance-id"},
		{"metrics.secure=false,monitoring.serviceMonitor=true", "port: http\n", "https\n"},
		{"metrics.secure=false", "--metrics-secure=false", "tokenreviews"},
		{"metrics.certSecretName=tls", "--metrics-cert-path=/etc/wfmend/metrics", "--database"},
		{"admissionPolicy.enabled=false", "kind: Deployment", "kind: ValidatingAdmissionPolicy"},
		{"crd.install=false", "kind: Deployment", "kind: CustomResourceDefinition"},
		{"namespaced.enabled=true,namespaced.mode=repair,namespaced.events=false", "--mode=repair", "events.k8s.io"},
	} {
		out := mustRun(t, helm, chartArgs("template", test.values)...)
		if !strings.Contains(out, test.has) || strings.Contains(out, test.lacks) {
			t.Errorf("%s: want %q and no %q in %v", test.values, test.has, test.lacks, slices.Sorted(maps.Keys(byName(t, out))))
		}
	}
	for values, want := range map[string]string{
		"namespaced.mode=Repair":                                           "observe or repair",
		"namespaced.enabled=true,archive.enabled=true":                     "cluster-wide",
		"archive.enabled=true,database.secretName=wfmend-archive-database": "must differ",
	} {
		_, err := run("", helm, chartArgs("template", values)...)
		if err := refusal(err, want); err != nil {
			t.Errorf("%s: %v", values, err)
		}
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
	helm("upgrade", "blue", chart, "--set", "replicas=2,archive.enabled=true,database.secretName=url,metrics.certSecretName=tls")
	c.awaitConfinement(t, account, "team")
	if err := c.patch(account, "team", "full", nodesPatch); err != nil {
		t.Error(err)
	}
	helm("uninstall", "blue")
	c.kubectl(t, "get", "crd", "repairpolicies.wfmend.io")
}

package install

import (
	"strings"
	"testing"
)

func TestRenamedInstall(t *testing.T) {
	c := startCluster(t)
	c.addWorkflowCRD(t, schemalessCRD)
	c.addWorkflows(t, "team", "repair")
	c.apply(t, kustomize(t, "testdata/renamed"))

	t.Run("the policy follows the new names", func(t *testing.T) {
		const renamed = "system:serviceaccount:platform:blue-wfmend"
		c.awaitConfinement(t, renamed, "team")
		if err := c.patch(renamed, "team", "full", nodesPatch); err != nil {
			t.Error(err)
		}
	})
	t.Run("the policy follows a binding made by hand", func(t *testing.T) {
		c.kubectl(t, "create", "rolebinding", "other", "-n", "team", "--clusterrole=blue-wfmend", "--serviceaccount=tools:other")
		c.awaitConfinement(t, "system:serviceaccount:tools:other", "team")
	})
	t.Run("the CronJob only reads", func(t *testing.T) {
		for request, want := range map[string]bool{
			"list namespaces": true, "get workflows.argoproj.io": true, "get repairpolicies.wfmend.io": true,
			"patch workflows.argoproj.io": false, "create events.events.k8s.io": false, "get secrets": false,
		} {
			if got := c.can(t, "system:serviceaccount:platform:blue-wfmend-archive", "team", strings.Fields(request)...); got != want {
				t.Errorf("may %s: %t, want %t", request, got, want)
			}
		}
	})
	t.Run("each mounts only its own Secret", func(t *testing.T) {
		secrets := c.kubectl(t, "get", "deployment,cronjob", "-n", "platform", "-o", "jsonpath={range .items[*]}{.kind}={..secretName} {end}")
		if want := "Deployment=wfmend-database CronJob=wfmend-archive-database "; secrets != want {
			t.Errorf("got %q, want %q", secrets, want)
		}
	})
}

// taskResultsRole is YAML because `kubectl create` knows only the resources that the cluster has.
const taskResultsRole = `apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: results}
rules: [{apiGroups: [argoproj.io], resources: [workflowtaskresults], verbs: [list]}]`

func TestNamespacedInstall(t *testing.T) {
	const account = "system:serviceaccount:team:wfmend"
	c := startCluster(t)
	c.addWorkflowCRD(t, schemalessCRD)
	c.addWorkflows(t, "team", "")
	c.kubectl(t, "label", "namespace", "team", "pod-security.kubernetes.io/warn=restricted")
	// No controller aggregates `admin` here, so its parts are bound, with what Argo adds and the Events API.
	c.kubectl(t, "create", "clusterrole", "argo", "--verb=get,list,watch,patch", "--resource=workflows.argoproj.io")
	c.apply(t, taskResultsRole)
	c.kubectl(t, "create", "clusterrole", "events", "--verb=create", "--resource=events.events.k8s.io")
	for _, role := range []string{"system:aggregate-to-admin", "system:aggregate-to-edit", "system:aggregate-to-view", "argo", "results", "events"} {
		c.kubectl(t, "create", "rolebinding", role, "-n", "team", "--clusterrole", role, "--user=tenant")
	}

	c.apply(t, kustomize(t, config+"overlays/namespaced"), "-n", "team", "--as=tenant")
	eventually(t, func() error { return c.patch(account, "team", "full", nodesPatch) })
	for _, request := range []string{"watch pods", "watch workflows.argoproj.io", "create events.events.k8s.io", "update leases.coordination.k8s.io"} {
		if !c.can(t, account, "team", strings.Fields(request)...) || c.can(t, account, "default", strings.Fields(request)...) {
			t.Errorf("it must %s in its own namespace, and only there", request)
		}
	}

	c.kubectl(t, "apply", "-k", config+"crd")
	c.awaitCRDs(t)
	c.apply(t, kustomize(t, "testdata/tenant"), "-n", "team")
	for _, request := range []string{"watch repairpolicies.wfmend.io", "patch repairpolicies.wfmend.io --subresource=status"} {
		if !c.can(t, account, "team", strings.Fields(request)...) {
			t.Errorf("with the component for policies it may not %s", request)
		}
	}
}

func TestRenamedMonitoring(t *testing.T) {
	manifests := kustomize(t, "testdata/monitoring")
	for _, want := range []string{
		"kubernetes.io/service-account.name: blue-wfmend-scraper\n",
		"key: token\n        name: blue-wfmend-scraper\n",
		"runbook_url: https://wiki.example.com/wfmend/metrics.md#wfmenddown\n",
	} {
		if !strings.Contains(manifests, want) {
			t.Errorf("the manifests lack %q", want)
		}
	}
	if strings.Contains(manifests, "github.com") {
		t.Error("a runbook still has the default base")
	}
}

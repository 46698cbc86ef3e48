package cli_test

import (
	"strings"
	"testing"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/test/harness"
)

// It has a cluster of its own, since it looks at all of one.
func TestStatusFollowsAnInstallation(t *testing.T) {
	own, err := harness.Start(harness.Options{})
	harness.Must(t, err)
	t.Cleanup(func() { harness.Must(t, own.Stop()) })
	admin := shell{Namespace: own.Namespace(t, ""), t: t, program: harness.Binary(t), kubeconfig: own.Kubeconfig}
	kubectl := func(command string) {
		t.Helper()
		_, err := own.Kubectl("", strings.Fields(strings.TrimPrefix(command, "kubectl "))...)
		harness.Must(t, err)
	}
	eventually := func(s shell, text string) {
		t.Helper()
		harness.Eventually(t, text, func() bool {
			output, _ := s.command("status").Output()
			return strings.Contains(string(output), text)
		})
	}
	version := strings.ReplaceAll(strings.Fields(admin.run("version", 0))[1], "+", "_")

	// The bundle is applied, but this cluster starts no pods.
	admin.run("status", 2, "installed, but cannot start: no pod of it is ready", "No namespace has opted in", "Admission policy:  enforced")
	kubectl("delete deployment wfmend -n wfmend-system")
	admin.run("status", 2, "The operator is not installed")
	operator := own.StartOperator(t, harness.OperatorOptions{Args: []string{"--leader-elect", "--leader-election-namespace=wfmend-system"}})
	eventually(admin, "running, version "+version+", in wfmend-system")

	admin.SetMode("Repair")
	advice := "kubectl label namespace " + admin.Name + " wfmend.io/mode=repair --overwrite"
	admin.run("status", 2, "wfmend.io/mode=Repair is neither", advice)
	kubectl(advice)
	stalled, offloaded := admin.put("v4.1.2/nested-output-error-hang", "stuck"), admin.put(healthy, "big")
	admin.Patch("big", `{"status": {"nodes": null, "offloadNodeStatusVersion": "fnv:1"}}`)
	admin.run("status", 2, "1 stalled, 1 unreadable", "wfmend explain stuck -n "+admin.Name, "which the operator cannot read", "!No problems")
	kubectl("delete workflows -n " + admin.Name + " " + stalled.GetName() + " " + offloaded.GetName())
	admin.SetPolicy("{}")
	admin.run("status", 0, admin.Name+"   ", "repair", "valid", "No problems", "!Not checked", "!kube-system")
	admin.run("status -n kube-system", 2, "has not opted in", "!"+admin.Name)
	admin.run("status -o json", 0, `"running": true`, `"mode": "`+string(v1alpha1.ModeRepair)+`"`, `"problems": []`)

	kubectl("create serviceaccount tenant -n " + admin.Name)
	tenant := admin.using(own.KubeconfigFor(t, admin.Name, "tenant"))
	tenant.run("status", 0, "whether an operator runs", "Admission policy:  unknown", "other namespaces")
	kubectl("create rolebinding tenant --clusterrole wfmend-policy-viewer --serviceaccount " + admin.Name + ":tenant -n " + admin.Name)
	eventually(tenant, "heartbeat at")
	tenant.run("status", 0, "seen at work, version v", "repair")

	kubectl("delete validatingadmissionpolicybindings --all")
	admin.run("status", 2, "not enforced")
	kubectl("delete validatingadmissionpolicies --all")
	admin.run("status", 2, "The admission policy is missing")
	operator.Kill() // That leaves its Lease held, and its heartbeat fresh.
	admin.run("status", 2, "The operator has been removed", "not running")
	admin.run("status --token wrong --kubeconfig "+tenant.kubeconfig, 1, "log in again")
}

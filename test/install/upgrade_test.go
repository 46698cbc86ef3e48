package install

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

// releasedBundle is the install.yaml of the latest release.
const releasedBundle = "testdata/released/install.yaml"

// The steps are those of docs/upgrade.md.
func TestUpgradesKeepPoliciesAndSecrets(t *testing.T) {
	for name, upgrade := range map[string]func(*testing.T, cluster){
		"to the bundle": func(t *testing.T, c cluster) { c.apply(t, read(t, bundle)) },
		"to Helm": func(t *testing.T, c cluster) {
			c.kubectl(t, "-n", "wfmend-system", "delete", "deployment", "wfmend")
			mustRun(t, tool(t, "helm"), "install", "wfmend", chart, "-n", "wfmend-system",
				"--take-ownership", "--force-conflicts", "--kubeconfig", c.Kubeconfig)
			mustRun(t, tool(t, "helm"), "upgrade", "wfmend", chart, "-n", "wfmend-system", "--set=replicas=2", "--kubeconfig", c.Kubeconfig)
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := startCluster(t)
			c.apply(t, read(t, releasedBundle))
			c.addWorkflowCRD(t, schemalessCRD)
			c.addWorkflows(t, "team", "repair")
			c.apply(t, read(t, "../compatibility/testdata/repairpolicy.yaml"), "-n", "team")
			c.kubectl(t, "create", "secret", "generic", "wfmend-database", "-n", "wfmend-system", "--from-literal=url=postgres://")
			stored := func() string {
				return c.kubectl(t, "get", "repairpolicy", "default", "-n", "team", "-o", "yaml") +
					c.kubectl(t, "get", "secret", "wfmend-database", "-n", "wfmend-system", "-o", "yaml")
			}
			before := stored()

			upgrade(t, c)

			if diff := cmp.Diff(before, stored()); diff != "" {
				t.Error(diff)
			}
			// The admission policy is in force, and lets a repair through.
			eventually(t, func() error { return refusal(c.patch(operator, "team", "full", compressPatch), "where the nodes") })
			if err := c.patch(operator, "team", "full", nodesPatch); err != nil {
				t.Error(err)
			}
		})
	}
}

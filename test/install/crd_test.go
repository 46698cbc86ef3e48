package install

import (
	"fmt"
	"testing"
)

func TestRepairPolicyValidation(t *testing.T) {
	c := startCluster(t)
	c.kubectl(t, "apply", "-k", config+"crd")
	c.awaitCRDs(t)
	c.kubectl(t, "create", "--dry-run=server", "-f", config+"samples/repairpolicy.yaml")

	for _, test := range []struct{ name, spec, refusal string }{
		{"default", `{}`, ""},
		{"default", `{quietTimes: {blockingGroup: 10s, stalled: 1h30m}}`, ""},
		{"other", `{}`, "named default"},
		{"default", `{quietTimes: {blockingGroup: 9s}}`, "at least 10s"},
		{"default", `{quietTimes: {stalled: 0s}}`, "at least 10s"},
		{"default", `{quietTimes: {stalled: -5m}}`, "at least 10s"},
		{"default", `{quietTimes: {stalled: 1d}}`, "at least 10s"},
		{"default", `{quietTimes: {stalled: 99999999999h}}`, "at least 10s"},
		{"default", `{rules: {stalled: Off}}`, "spec.rules.stalled"},
		{"default", `{rules: {strandedGroup: repair}}`, "Unsupported value"},
		{"default", `{rules: {unknown: Repair}}`, "unknown field"},
		{"default", `{daemons: {exitCodes: []}}`, "at least 1 items"},
		{"default", `{daemons: {exitCodes: [256]}}`, "less than or equal to 255"},
		{"default", `{daemons: {exitCodes: [-1]}}`, "greater than or equal to 0"},
		{"default", `{daemons: {exitCodes: [1, 1]}}`, "Duplicate value"},
	} {
		policy := fmt.Sprintf("apiVersion: wfmend.io/v1alpha1\nkind: RepairPolicy\nmetadata: {name: %s}\nspec: %s", test.name, test.spec)
		_, err := c.try(policy, "create", "--dry-run=server", "-f-")
		if test.refusal != "" {
			err = refusal(err, test.refusal)
		}
		if err != nil {
			t.Errorf("%s %s: %v", test.name, test.spec, err)
		}
	}
}

//go:build e2e

// Package e2e runs real Workflows under the deployed image, on the cluster of the current kubeconfig.
// It drives kubectl and argo, as a user would. `make e2e` deploys the bundle first.
package e2e

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/wfmend/wfmend/api/v1alpha1"
)

const (
	operatorNamespace = "wfmend-system"
	// account and ownLabel are as in testdata/setup.yaml.
	account  = "wfmend-e2e"
	ownLabel = "wfmend.io/e2e=true"
	patience = 5 * time.Minute
)

var (
	// namespace is one that Argo's controller watches.
	namespace  = cmp.Or(os.Getenv("E2E_NAMESPACE"), "argo")
	argoBinary = cmp.Or(os.Getenv("E2E_ARGO"), "argo")
)

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.CommandContext(context.Background(), program, args...) // Cleanups run after the test's context has ended.
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func kubectl(t *testing.T, args ...string) string {
	t.Helper()
	return run(t, "kubectl", append([]string{"--namespace", namespace}, args...)...)
}

func argoCLI(t *testing.T, args ...string) string {
	t.Helper()
	return run(t, argoBinary, append(args, "--namespace", namespace)...)
}

func get[T any](t *testing.T, args ...string) T {
	t.Helper()
	var value T
	if err := json.Unmarshal([]byte(kubectl(t, append([]string{"get", "--output=json"}, args...)...)), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Second) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// argoRelease is that of the argo binary, which must match the controller: it does the retry itself.
func argoRelease(t *testing.T) *version.Version {
	t.Helper()
	release, err := version.ParseGeneric(strings.TrimPrefix(argoCLI(t, "version", "--short"), "argo: "))
	if err != nil {
		t.Fatal(err)
	}
	return release
}

// optIn uses `create` and a plain `label`, which fail rather than overwrite somebody's own settings.
func optIn(t *testing.T) {
	t.Helper()
	kubectl(t, "rollout", "status", "deployment/wfmend", "--namespace", operatorNamespace, "--timeout", patience.String())
	if found := kubectl(t, "get", "repairpolicies", "--output=name"); found != "" {
		t.Fatalf("the namespace %s already has %s; set E2E_NAMESPACE to another", namespace, found)
	}
	t.Cleanup(func() { kubectl(t, "delete", "--ignore-not-found", "--filename=testdata/setup.yaml") })
	kubectl(t, "create", "--filename=testdata/setup.yaml")
	kubectl(t, "label", "namespace", namespace, v1alpha1.ModeLabel+"=observe")
	t.Cleanup(func() { kubectl(t, "label", "namespace", namespace, v1alpha1.ModeLabel+"-") })
	awaitMode(t, v1alpha1.ModeObserve)
}

func setMode(t *testing.T, mode v1alpha1.Mode) {
	t.Helper()
	kubectl(t, "label", "--overwrite", "namespace", namespace, v1alpha1.ModeLabel+"="+string(mode))
	awaitMode(t, mode)
}

func awaitMode(t *testing.T, mode v1alpha1.Mode) {
	t.Helper()
	eventually(t, "the policy shows the mode "+string(mode), func() bool {
		return get[v1alpha1.RepairPolicy](t, "repairpolicy", v1alpha1.PolicyName).Status.Mode == mode
	})
}

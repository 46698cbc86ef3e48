// Package install tests what is under config/ on a real API server.
package install

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/wfmend/wfmend/test/harness"
)

const (
	config   = "../../config/"
	bundle   = config + "install.yaml"
	operator = "system:serviceaccount:wfmend-system:wfmend"

	schemalessCRD = "../harness/workflow-crd.yaml"
	typedCRD      = "testdata/typed.yaml"
)

// run returns a program's output, or an error with what it complained of.
func run(input, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	command := exec.CommandContext(context.Background(), program, args...)
	command.Stdin, command.Stderr = strings.NewReader(input), &stderr
	out, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s", filepath.Base(program), args[0], err, &stderr)
	}
	return string(out), err
}

func mustRun(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := run("", program, args...)
	if err != nil {
		t.Fatal(err, out)
	}
	return out
}

func tool(t *testing.T, name string) string {
	t.Helper()
	path, err := harness.Tool(name)
	harness.Must(t, err)
	return path
}

// kustomize is the one in kubectl, which is what users have.
func kustomize(t *testing.T, folder string) string {
	t.Helper()
	return mustRun(t, filepath.Join(tool(t, "control-plane"), "kubectl"), "kustomize", folder)
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	harness.Must(t, err)
	return string(text)
}

func parse(t *testing.T, manifests string) []*unstructured.Unstructured {
	t.Helper()
	var objects []*unstructured.Unstructured
	for decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(manifests), 4096); ; {
		var fields map[string]any
		if err := decoder.Decode(&fields); errors.Is(err, io.EOF) {
			return objects
		} else if err != nil {
			t.Fatal(err)
		}
		if fields != nil {
			objects = append(objects, &unstructured.Unstructured{Object: fields})
		}
	}
}

// ofKind decodes the objects of these kinds.
func ofKind[T any](t *testing.T, manifests string, kinds ...string) (objects []T) {
	t.Helper()
	for _, object := range parse(t, manifests) {
		if slices.Contains(kinds, object.GetKind()) {
			var typed T
			harness.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed))
			objects = append(objects, typed)
		}
	}
	return objects
}

// cluster starts with nothing installed, not even Argo's CRD.
type cluster struct{ *harness.Cluster }

func startCluster(t *testing.T) cluster {
	t.Helper()
	c, err := harness.Start(harness.Options{NoWorkflowCRD: true, NoBundle: true})
	harness.Must(t, err)
	t.Cleanup(func() { harness.Must(t, c.Stop()) })
	return cluster{c}
}

// try keeps warnings out of the output, unlike the harness.
func (c cluster) try(input string, args ...string) (string, error) {
	return run(input, c.KubectlPath(), append(args, "--kubeconfig", c.Kubeconfig, "--cache-dir", filepath.Join(c.Dir, "cache"))...)
}

func (c cluster) kubectl(t *testing.T, args ...string) string {
	t.Helper()
	out, err := c.try("", args...)
	if err != nil {
		t.Fatal(err, out)
	}
	return out
}

// apply also fails on warnings, which is how Pod Security objects to a Deployment or a CronJob.
func (c cluster) apply(t *testing.T, manifests string, args ...string) {
	t.Helper()
	if out, err := c.try(manifests, append([]string{"apply", "--warnings-as-errors", "-f-"}, args...)...); err != nil {
		t.Fatal(err, out)
	}
}

func (c cluster) can(t *testing.T, user, namespace string, request ...string) bool {
	t.Helper()
	out, err := c.try("", append([]string{"auth", "can-i", "--as", user, "-n", namespace}, request...)...)
	if err != nil && !strings.HasPrefix(out, "no") {
		t.Fatal(err)
	}
	return err == nil
}

// addWorkflows creates a namespace in this mode, or without one, that holds the Workflows of testdata.
func (c cluster) addWorkflows(t *testing.T, namespace, mode string) {
	t.Helper()
	c.kubectl(t, "create", "namespace", namespace)
	if mode != "" {
		c.kubectl(t, "label", "namespace", namespace, "wfmend.io/mode="+mode)
	}
	c.kubectl(t, "create", "-n", namespace, "-f", "testdata/workflow.yaml")
}

func (c cluster) addWorkflowCRD(t *testing.T, path string) {
	t.Helper()
	c.apply(t, read(t, path))
	c.awaitCRDs(t)
}

// awaitCRDs tries again because `kubectl wait` fails at once on a CRD that has no status yet.
func (c cluster) awaitCRDs(t *testing.T) {
	t.Helper()
	eventually(t, func() error {
		_, err := c.try("", "wait", "--for=condition=Established", "crd", "--all")
		return err
	})
}

// patch is a dry run, which passes admission like any other and leaves the Workflow for the next case.
func (c cluster) patch(user, namespace, workflow, patch string) error {
	_, err := c.try("", "patch", "workflow", workflow, "-n", namespace, "--as", user, "--dry-run=server", "--type=merge", "-p", patch)
	return err
}

// awaitConfinement waits for the API server to load the policy, which it does in the background.
func (c cluster) awaitConfinement(t *testing.T, user, namespace string) {
	t.Helper()
	eventually(t, func() error { return refusal(c.patch(user, namespace, "full", specPatch), "the spec") })
}

// refusal returns nil if err holds the wanted words.
func refusal(err error, want string) error {
	if err == nil {
		return fmt.Errorf("allowed, want a refusal with %q", want)
	}
	if !strings.Contains(err.Error(), want) {
		return fmt.Errorf("want a refusal with %q, got: %w", want, err)
	}
	return nil
}

// eventually fails with the last error, which says more than a description could.
func eventually(t *testing.T, check func() error) {
	t.Helper()
	deadline := time.Now().Add(2 * time.Minute)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(200 * time.Millisecond)
	}
}

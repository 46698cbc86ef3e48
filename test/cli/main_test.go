// Package cli_test runs the real binary's commands on a real API server.
package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wfmend/wfmend/test/harness"
	"github.com/wfmend/wfmend/test/recordings"
)

var cluster *harness.Cluster

func TestMain(m *testing.M) { os.Exit(harness.Main(m, &cluster, harness.Options{})) }

// Recordings.
const (
	stoppedDaemon = "v4.1.2/daemon-sigterm"
	oddExit       = "v4.1.2/daemon-exit1-on-term"
	diedFirst     = "v4.1.2/daemon-crash-last-moment"
	strandedGroup = "v4.1.2/retry-dag"
	hanging       = "v4.1.2/retry-hangs-dag"
	healthy       = "v4.1.2/retry-plain"
)

// Rules of a Role.
const (
	readWorkflows  = "{apiGroups: [argoproj.io], resources: [workflows], verbs: [get, list]}"
	readPods       = `{apiGroups: [""], resources: [pods], verbs: [get, list]}`
	readPolicies   = "{apiGroups: [wfmend.io], resources: [repairpolicies], verbs: [get]}"
	patchWorkflows = "{apiGroups: [argoproj.io], resources: [workflows], verbs: [patch]}"
	createEvents   = "{apiGroups: [events.k8s.io], resources: [events], verbs: [create]}"
)

// shell is a user at a prompt, in a namespace that has not opted in.
type shell struct {
	*harness.Namespace
	t                          *testing.T
	program, kubeconfig, stdin string
	env                        []string
}

// newShell grants exactly the rights that the manual lists for repair and undo.
func newShell(t *testing.T) shell {
	s := shell{Namespace: cluster.Namespace(t, ""), t: t, program: harness.Binary(t)}
	return s.as("writer", readWorkflows, readPods, readPolicies, patchWorkflows, createEvents)
}

func (s shell) as(account string, rules ...string) shell {
	cluster.Apply(s.t, fmt.Sprintf(`---
{apiVersion: v1, kind: ServiceAccount, metadata: %[1]s}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: %[1]s, rules: [%[2]s]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: %[1]s,
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %[3]s}, subjects: [{kind: ServiceAccount, name: %[3]s}]}
`, "{name: "+account+", namespace: "+s.Name+"}", strings.Join(rules, ", "), account))
	s.kubeconfig = cluster.KubeconfigFor(s.t, s.Name, account)
	harness.Eventually(s.t, "the Role to take effect", func() bool {
		_, err := cluster.Kubectl("", "auth", "can-i", "list", "workflows.argoproj.io", "-n", s.Name, "--as", "system:serviceaccount:"+s.Name+":"+account)
		return err == nil
	})
	return s
}

func (s shell) using(kubeconfig string) shell {
	s.kubeconfig = kubeconfig
	return s
}

func (s shell) typing(text string) shell {
	s.stdin = text
	return s
}

func (s shell) command(args string) *exec.Cmd {
	command := exec.CommandContext(s.t.Context(), s.program, strings.Fields(args)...)
	command.Env = append([]string{"KUBECONFIG=" + s.kubeconfig, "HOME=" + cluster.Dir}, s.env...)
	return command
}

// run checks the exit code, and that the output has each text, or lacks it if that starts with "!".
func (s shell) run(args string, code int, texts ...string) string {
	s.t.Helper()
	command := s.command(args)
	command.Stdin = strings.NewReader(s.stdin)
	output, err := command.CombinedOutput()
	if got := command.ProcessState.ExitCode(); got != code {
		s.t.Fatalf("%s: got exit code %d (%v), want %d:\n%s", args, got, err, code, output)
	}
	s.t.Logf("$ %s\n%.1500s", args, output)
	for _, text := range append(texts, "!\x1b") {
		if text, unwanted := strings.CutPrefix(text, "!"); strings.Contains(string(output), text) == unwanted {
			s.t.Errorf("%s: output has %q: %v", args, text, unwanted)
		}
	}
	return string(output)
}

// put stores a recording that last moved an hour ago, with the proof of its stopped daemons, and labels given as key=value.
func (s shell) put(recording, name string, labels ...string) *unstructured.Unstructured {
	workflow := recordings.WithProof(recordings.LoadAged(recording, time.Hour).Workflow())
	workflow.SetName(name)
	all := workflow.GetLabels()
	for _, label := range labels {
		key, value, _ := strings.Cut(label, "=")
		all[key] = value
	}
	workflow.SetLabels(all)
	return s.Put(workflow)
}

func (s shell) putWithPods(name string) string {
	recording := recordings.Load(name)
	workflow := s.Put(recording.Workflow())
	for _, pod := range recording.Pods() {
		s.PutPod(pod, workflow)
	}
	return workflow.GetName()
}

func (s shell) wantPhase(name, node, want string) {
	s.t.Helper()
	if got := harness.Node(s.Get(name), node)["phase"]; got != want {
		s.t.Errorf("%s%s is %v, want %s", name, node, got, want)
	}
}

func (s shell) wantUnwritten(workflows ...*unstructured.Unstructured) {
	s.t.Helper()
	for _, workflow := range workflows {
		if s.Get(workflow.GetName()).GetResourceVersion() != workflow.GetResourceVersion() {
			s.t.Errorf("%s was written", workflow.GetName())
		}
	}
}

package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wfmend/wfmend/test/harness"
)

func TestClusterErrorsAreOneLineOfAdvice(t *testing.T) {
	bare, err := harness.Start(harness.Options{NoWorkflowCRD: true, NoBundle: true})
	harness.Must(t, err)
	t.Cleanup(func() { harness.Must(t, bare.Stop()) })
	s := newShell(t)
	for flags, advice := range map[string]string{
		"--server https://" + harness.FreeAddress(t): "cannot reach the cluster",
		"--namespace default":                        "ask for that right",
		"--token wrong":                              "log in again",
		"--context absent":                           "check --kubeconfig and --context",
		"--kubeconfig " + os.DevNull:                 "no cluster is configured",
		"--kubeconfig " + bare.Kubeconfig:            "install Argo Workflows",
	} {
		for _, command := range []string{"scan -o json", "explain w", "repair --all", "undo w", "history", "failures w"} {
			if output := s.run(command+" "+flags, 1, advice); strings.Count(output, "\n") != 1 {
				t.Errorf("%s %s: want one line", command, flags)
			}
		}
	}
}

func TestCompletion(t *testing.T) {
	s := newShell(t)
	s.put(healthy, "nightly")
	s.run("completion bash", 0, "__start_wfmend")
	s.run("__complete explain n", 0, "nightly\n")
	s.run("__complete explain -f some.yaml n", 0, "!nightly")
	s.run("__complete scan --context t", 0, "test\n")
	s.run("__complete scan -o w", 0, "wide\n")
	s.run("__complete undo --rule d", 0, "daemon-teardown\n")
	s.using(cluster.Kubeconfig).run("__complete scan -n t", 0, s.Name+"\n")
}

func TestAsAKubectlPlugin(t *testing.T) {
	s, folder := newShell(t), t.TempDir()
	for _, name := range []string{"kubectl-wfmend", "kubectl_complete-wfmend"} {
		harness.Must(t, os.Symlink(s.program, filepath.Join(folder, name)))
	}
	s.program, s.env = cluster.KubectlPath(), []string{"PATH=" + folder}
	s.put(stoppedDaemon, "nightly")
	s.run("wfmend scan --context test --exit-code", 2, "nightly")
	s.run("wfmend scan --help", 0, "kubectl wfmend scan [NAME...]")
	s.run("wfmend version", 0, "wfmend v")
	s.run("__complete wfmend explain n", 0, "nightly\n")
}

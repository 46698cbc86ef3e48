package cli_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/test/harness"
)

// failingFromThirdPatch gives ten faulty Workflows, and a shell whose server fails in this way from the third patch on.
func failingFromThirdPatch(t *testing.T, fail http.HandlerFunc) (s shell, proxy *harness.Proxy) {
	s, proxy = newShell(t), cluster.Proxy(t)
	s.SetMode(v1alpha1.ModeRepair) // The proxy has the operator's account.
	for i := range 10 {
		s.put(strandedGroup, fmt.Sprint("w", i))
	}
	var patches atomic.Int64
	proxy.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPatch && !harness.IsDryRun(r) {
			patches.Add(1)
		}
		switch {
		case strings.Contains(r.URL.Path, "repairpolicies"):
			http.NotFound(w, r) // That account may only list them.
		case patches.Load() < 3:
			next.ServeHTTP(w, r)
		default:
			fail(w, r)
		}
	})
	return s, proxy
}

func TestABulkWriteStopsWhenTheServerFailsAndSaysWhatIsLeft(t *testing.T) {
	for name, fail := range map[string]http.HandlerFunc{
		"it hangs":     func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"it hangs up":  func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"it gives 503": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
	} {
		for _, verb := range []string{"repair", "undo"} {
			t.Run(verb+", "+name, func(t *testing.T) {
				s, proxy := failingFromThirdPatch(t, fail)
				if verb == "undo" {
					s.run("repair --all --yes", 0)
				}
				s.using(proxy.Kubeconfig).run(verb+" --all --yes --request-timeout 3s -n "+s.Name, 1,
					"2 nodes in 2 of 10 Workflows", "/w2: its patch got no answer, and may have been stored",
					"Stopped with 7 Workflows not tried: "+s.Name+"/w3", "and 2 more", "run the command again")
				if reads := proxy.Count("GET", "/workflows/w3"); reads != 0 {
					t.Errorf("the next Workflow was read %d times", reads)
				}
			})
		}
	}
}

func TestAnInterruptDoesNotWaitForAPatchThatHangs(t *testing.T) {
	s, proxy := failingFromThirdPatch(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	var output bytes.Buffer
	command := s.using(proxy.Kubeconfig).command("repair --all --yes -n " + s.Name)
	command.Stdout, command.Stderr = &output, &output
	harness.Must(t, command.Start())
	harness.Eventually(t, "the third patch", func() bool { return proxy.Count("PATCH", "/workflows/") == 3 })
	harness.Must(t, command.Process.Signal(os.Interrupt))
	_ = command.Wait() // The exit code is checked.
	for _, want := range []string{"Repaired 2 nodes", "/w2: its patch got no answer", "7 Workflows not tried", "interrupted"} {
		if code := command.ProcessState.ExitCode(); code != 130 || !strings.Contains(output.String(), want) {
			t.Errorf("got exit code %d, and want 130 and %q in:\n%s", code, want, &output)
		}
	}
}

package harness

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// OperatorOptions say how to run the operator.
type OperatorOptions struct {
	// Kubeconfig defaults to that of the bundle's ServiceAccount.
	Kubeconfig string
	// Args come after the harness's own, which serve plain metrics, and so override them.
	Args []string
	Env  []string
	// WithoutRace is for measuring memory, which the race detector multiplies.
	WithoutRace bool
}

// Operator is a running `wfmend run`.
type Operator struct {
	MetricsAddress, ProbeAddress string
	Process                      *os.Process

	t       T
	logFile string
	exited  chan struct{}
	exitErr error
}

// StartOperator runs the operator until the test ends, and waits until it is ready.
func (c *Cluster) StartOperator(t T, options OperatorOptions) *Operator {
	t.Helper()
	o := c.LaunchOperator(t, options)
	Eventually(t, "the operator to be ready", func() bool {
		if o.Exited() {
			t.Fatalf("the operator exited: %v", o.exitErr)
		}
		status, _ := get("http://" + o.ProbeAddress + "/readyz")
		return status == http.StatusOK
	})
	return o
}

// LaunchOperator is StartOperator without the wait.
func (c *Cluster) LaunchOperator(t T, options OperatorOptions) *Operator {
	t.Helper()
	binary := binary(t, raceEnabled && !options.WithoutRace)
	o := &Operator{
		MetricsAddress: FreeAddress(t), ProbeAddress: FreeAddress(t), t: t, exited: make(chan struct{}),
		logFile: filepath.Join(c.Dir, fmt.Sprintf("operator-%d.log", c.serial.Add(1))),
	}
	if options.Kubeconfig == "" {
		options.Kubeconfig = c.KubeconfigFor(t, "wfmend-system", "wfmend")
	}
	log, err := os.Create(o.logFile)
	Must(t, err)
	command := exec.CommandContext(context.Background(), binary, append([]string{
		"run", "--kubeconfig", options.Kubeconfig, "--metrics-secure=false",
		"--metrics-bind-address", o.MetricsAddress, "--health-probe-bind-address", o.ProbeAddress,
	}, options.Args...)...)
	command.Stdout, command.Stderr, command.Env = log, log, append(os.Environ(), options.Env...)
	Must(t, cmp.Or(command.Start(), log.Close()))
	o.Process = command.Process
	go func() {
		o.exitErr = command.Wait()
		close(o.exited)
	}()
	t.Cleanup(o.finish)
	return o
}

func (o *Operator) finish() {
	o.Kill()
	log := o.Log()
	if strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic") {
		o.t.Fatalf("the operator raced or panicked:\n%s", log)
	}
	if o.t.Failed() {
		o.t.Logf("the end of the operator's log:\n%s", log[max(0, len(log)-6000):])
	}
}

// Exited reports whether the process has ended.
func (o *Operator) Exited() bool {
	select {
	case <-o.exited:
		return true
	default:
		return false
	}
}

// Stop sends SIGTERM, and returns how the process ended.
func (o *Operator) Stop() error {
	_ = o.Process.Signal(syscall.SIGTERM) // It may have ended already.
	<-o.exited
	return o.exitErr
}

// Kill sends SIGKILL.
func (o *Operator) Kill() {
	_ = o.Process.Kill() // It may have ended already.
	<-o.exited
}

// Log returns all that the operator has logged.
func (o *Operator) Log() string {
	log, err := os.ReadFile(o.logFile)
	Must(o.t, err)
	return string(log)
}

// PeakMiB is the highest resident set of a process so far, or 0 once it has ended. It needs Linux.
func PeakMiB(process *os.Process) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	_, _ = fmt.Sscan(rest, &kib)
	return kib / 1024
}

// Label is the namespace's label in a metric.
func (n *Namespace) Label() string { return `namespace="` + n.Name + `"` }

// plainClient asks for no compression, which is most of what a scrape costs the operator.
var plainClient = &http.Client{Transport: &http.Transport{DisableCompression: true}}

// get returns the status 0 while nothing answers.
func get(url string) (status int, body string) {
	response, err := plainClient.Get(url) //nolint:noctx // It is our own process on loopback.
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close() //nolint:errcheck // It is only read.
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

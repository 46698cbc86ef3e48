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
	"strconv"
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
	binary := Binary(t)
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

// Series returns the lines of the plain metrics with this name and all these labels, each as `name="value"`.
func (o *Operator) Series(name string, labels ...string) (lines []string) {
	_, text := get("http://" + o.MetricsAddress + "/metrics")
	for line := range strings.Lines(text) {
		matches := strings.HasPrefix(line, name+"{") || strings.HasPrefix(line, name+" ")
		for _, label := range labels {
			matches = matches && strings.Contains(line, label)
		}
		if matches {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

// Metric sums the matching Series.
func (o *Operator) Metric(name string, labels ...string) (sum float64) {
	for _, line := range o.Series(name, labels...) {
		value, err := strconv.ParseFloat(line[strings.LastIndexByte(line, ' ')+1:], 64)
		Must(o.t, err)
		sum += value
	}
	return sum
}

// AwaitMetric waits until Metric has this value.
func (o *Operator) AwaitMetric(want float64, name string, labels ...string) {
	o.t.Helper()
	Eventually(o.t, fmt.Sprintf("%s%v to be %v", name, labels, want), func() bool { return o.Metric(name, labels...) == want })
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

// Package simulate plays scenarios on Argo's real controller, beside the real operator. It stands in for the
// kubelet and for Argo's executor, so it needs no container runtime.
package simulate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/wfmend/wfmend/test/explore/history"
	"github.com/wfmend/wfmend/test/harness"
)

// maxStarting holds new scenarios back while the machine is too busy for the ones that it has.
const maxStarting = 3

// Programs says what is tested.
type Programs struct {
	// ArgoBin is a folder with workflow-controller and argo, and ArgoCRDs one with the CRDs of the same release.
	ArgoBin, ArgoCRDs string
	Wfmend            string
}

// Cluster is a control plane on which scenarios can be played, many at a time.
type Cluster struct {
	*harness.Cluster
	programs Programs
	// core speaks protobuf, which costs the API server far less than JSON.
	core     kubernetes.Interface
	signals  *signals
	operator *process
	// starting has a slot for each controller that has yet to take up its Workflow.
	starting chan struct{}
}

// Options returns what the control plane must be started with. It keeps files in dir.
func Options(dir string) (harness.Options, error) {
	policy := filepath.Join(dir, "audit-policy.yaml")
	return harness.Options{NoWorkflowCRD: true, APIServerFlags: map[string]string{
		"audit-policy-file": policy, "audit-log-path": auditLog(dir),
		"audit-log-maxsize": "0", "enable-priority-and-fairness": "false",
	}}, os.WriteFile(policy, []byte(auditPolicy), 0o600)
}

func auditLog(dir string) string { return filepath.Join(dir, "audit.log") }

// Start installs Argo's CRDs and runs the operator, with the bundle's rights, until t ends. dir is that of Options.
func Start(t harness.T, controlPlane *harness.Cluster, dir string, programs Programs, logs string) *Cluster {
	config := rest.CopyConfig(controlPlane.Config)
	config.ContentType = "application/vnd.kubernetes.protobuf"
	c := &Cluster{Cluster: controlPlane, programs: programs, core: kubernetes.NewForConfigOrDie(config)}
	c.starting = make(chan struct{}, maxStarting)
	harness.Must(t, c.installCRDs())

	// With a copy, a build during a long run changes nothing.
	binary, err := os.ReadFile(programs.Wfmend)
	harness.Must(t, err)
	c.programs.Wfmend = filepath.Join(c.Dir, "wfmend")
	harness.Must(t, os.WriteFile(c.programs.Wfmend, binary, 0o700))

	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(cancel)
	c.signals, err = followSignals(ctx, auditLog(dir))
	harness.Must(t, err)
	c.operator, err = c.startOperator(filepath.Join(logs, "operator.log"), "--kubeconfig", c.KubeconfigFor(t, "wfmend-system", "wfmend"))
	harness.Must(t, err)
	t.Cleanup(c.operator.kill)
	return c
}

func (c *Cluster) installCRDs() error {
	files, err := filepath.Glob(filepath.Join(c.programs.ArgoCRDs, "argoproj.io_*.yaml"))
	if err != nil || len(files) == 0 {
		return errors.Join(err, fmt.Errorf("%s has no files named argoproj.io_*.yaml", c.programs.ArgoCRDs))
	}
	_, err = envtest.InstallCRDs(c.Config, envtest.CRDInstallOptions{Paths: files, MaxTime: runTime})
	return err
}

// Check fails if the operator has exited, after which no result would mean anything.
func (c *Cluster) Check() error {
	if c.operator.exited() {
		return fmt.Errorf("the operator has exited; see %s", c.operator.log)
	}
	return nil
}

// CheckArgo fails if Argo cannot run the simplest Workflow here. From then on, an exit is a scenario's doing.
func (c *Cluster) CheckArgo(ctx context.Context, logs string) error {
	h, err := c.Play(ctx, probe("probe"), logs, func(*history.History) []history.Twin { return nil })
	if err == nil && h.Events[len(h.Events)-1].Rest != history.Completed {
		return fmt.Errorf("the controller ran no Workflow; see its log in %s", logs)
	}
	return err
}

// ArgoRelease is what Argo's command line says of itself. A build without a version goes by its folder's name.
func (c *Cluster) ArgoRelease(ctx context.Context) (string, error) {
	output, err := c.command(ctx, "argo", "version", "--short").Output()
	release := strings.TrimSpace(strings.TrimPrefix(string(output), "argo:"))
	if strings.HasPrefix(release, "v0.0.0") {
		release = filepath.Base(c.programs.ArgoBin)
	}
	return release, err
}

package simulate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/wfmend/wfmend/test/explore/scenario"
)

// controllerEnvironment cuts Argo's waits short, so that a Workflow that is quiet for hangTime has no timer left.
var controllerEnvironment = []string{
	"LEADER_ELECTION_DISABLE=true",
	"DEFAULT_REQUEUE_TIME=" + requeueTime.String(),
	"RECENTLY_STARTED_POD_DURATION=2s",
	"RECENTLY_DELETED_POD_DURATION=4s",
	"TASK_RESULT_TIMEOUT_DURATION=6s",
}

const controllerConfig = `{metricsConfig: {enabled: false}, nodeEvents: {enabled: false}, podGCDeleteDelayDuration: 2s}`

// command inherits no environment, so that nothing can point a program at another cluster.
func (c *Cluster) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	path := filepath.Join(c.programs.ArgoBin, program)
	if program == "wfmend" {
		path = c.programs.Wfmend
	}
	command := exec.CommandContext(ctx, path, args...)
	command.Env = []string{
		"HOME=" + c.Dir, "KUBECONFIG=" + c.Kubeconfig, fmt.Sprint("MAX_WORKFLOW_SIZE=", scenario.SizeLimit),
		// Dozens of these run at once, and spare threads and early collections would cost more than their work.
		"GOMAXPROCS=1", "GOGC=300",
	}
	return command
}

func (c *Cluster) startController(namespace, log string) (*process, error) {
	command := c.command(context.Background(), "workflow-controller", "--kubeconfig", c.Kubeconfig, "--namespace", namespace,
		"--namespaced", "--executor-image", "simulated", "--loglevel", "warn", "--qps", "200", "--burst", "200",
		// One worker takes Workflows in order, which nudge relies on.
		"--workflow-workers", "1")
	command.Env = append(command.Env, controllerEnvironment...)
	return start(command, log)
}

func (c *Cluster) startOperator(log string, flags ...string) (*process, error) {
	args := append([]string{"run", "--metrics-bind-address", "0", "--health-probe-bind-address", "0"}, flags...)
	return start(c.command(context.Background(), "wfmend", args...), log)
}

type process struct {
	command *exec.Cmd
	log     string
	done    chan struct{}
}

// start runs a command in the background, and appends its output to a file.
func start(command *exec.Cmd, log string) (*process, error) {
	file, err := os.OpenFile(log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	command.Stdout, command.Stderr = file, file
	if err := errors.Join(command.Start(), file.Close()); err != nil {
		return nil, err
	}
	p := &process{command: command, log: log, done: make(chan struct{})}
	go func() {
		_ = command.Wait() // Its log says why it ended.
		close(p.done)
	}()
	return p, nil
}

func (p *process) exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (p *process) kill() {
	_ = p.command.Process.Kill() // It may have ended already.
	<-p.done
}

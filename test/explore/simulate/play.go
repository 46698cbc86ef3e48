package simulate

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/test/explore/history"
	"github.com/wfmend/wfmend/test/explore/scenario"
)

// maxFrees allows for one hang that hides another, such as one in the exit handler.
const maxFrees = 2

// Play runs a scenario to its end, and then the twins that its history calls for. Logs go into the folder logs.
func (c *Cluster) Play(ctx context.Context, s *scenario.Scenario, logs string, twins func(*history.History) []history.Twin) (*history.History, error) {
	playing, fail := context.WithCancelCause(ctx)
	n := &namespace{
		Cluster: c, name: s.Name, scenario: s, workflows: c.resource(s.Name, "workflows"),
		fail: fail, recorders: map[string]*recorder{},
	}
	h, err := n.play(playing, logs, twins)
	fail(nil)
	n.background.Wait()
	return h, errors.Join(err, n.empty(ctx))
}

func (n *namespace) play(ctx context.Context, logs string, twins func(*history.History) []history.Twin) (_ *history.History, err error) {
	n.starting <- struct{}{}
	started := sync.OnceFunc(func() { <-n.starting })
	defer started()
	if err := n.create(ctx); err != nil {
		return nil, err
	}
	if err := n.watch(ctx); err != nil {
		return nil, err
	}
	if n.controller, err = n.startController(n.name, filepath.Join(logs, "workflow-controller.log")); err != nil {
		return nil, err
	}
	defer n.controller.kill()

	main := &player{namespace: n, recorder: newRecorder(n.name, 0, nil), mended: true}
	if n.scenario.RestartOperator {
		n.inBackground(func() error { return main.restartOperator(ctx, filepath.Join(logs, "operator.log")) })
	}
	if err := main.begin(ctx); err != nil {
		return nil, err
	}
	started()
	if err := main.play(ctx); err != nil {
		return nil, err
	}
	h := &history.History{Scenario: n.scenario, Events: main.history()}
	if main.rest == history.ControllerExited {
		return h, nil
	}
	h.Twins = twins(h)
	var all errgroup.Group
	for i := range h.Twins {
		all.Go(func() error { return n.playTwin(ctx, &h.Twins[i]) })
	}
	return h, all.Wait()
}

func (n *namespace) playTwin(ctx context.Context, twin *history.Twin) error {
	name := fmt.Sprintf("%s-twin%d", twin.Kind, twin.Run)
	p := &player{namespace: n, recorder: newRecorder(name, twin.Run, twin.Fails)}
	if err := n.submit(ctx, unmended(n.scenario.Workflow(name)), p.recorder); err != nil {
		return err
	}
	if err := p.awaitRest(ctx); err != nil {
		return err
	}
	last := p.current()
	twin.Events = slices.DeleteFunc(p.history(), func(event history.Event) bool { return event.Object != nil && event.Workflow != last })
	return nil
}

func unmended(workflow *scenario.Manifest) *scenario.Manifest {
	workflow.Labels = map[string]string{v1alpha1.SkipLabel: "true"}
	return workflow
}

// player is the user of one Workflow.
type player struct {
	*namespace
	*recorder
	// mended says that the operator looks after the Workflow.
	mended bool
	// rest is empty while the Workflow may be moving.
	rest history.Rest
}

// begin returns once Argo has taken up the Workflow.
func (p *player) begin(ctx context.Context) error {
	if err := p.submit(ctx, p.scenario.Workflow(p.name), p.recorder); err != nil {
		return err
	}
	if err := p.catchUp(ctx); err != nil {
		return err
	}
	return p.restOn(p.await(ctx, func() bool { return p.current().Phase != "" }))
}

func (p *player) play(ctx context.Context) error {
	for _, action := range p.scenario.Actions {
		due, err := p.awaitTurn(ctx, action)
		if err == nil && due {
			err = p.execute(ctx, action.Command)
		}
		if err != nil {
			return err
		}
	}
	return p.awaitEnd(ctx)
}

// awaitTurn reports whether the action's moment has come, or never will.
func (p *player) awaitTurn(ctx context.Context, action scenario.Action) (bool, error) {
	switch {
	case action.During != "":
		return p.awaitStep(ctx, action.During)
	case action.AlsoHung:
		err := p.awaitRest(ctx)
		if err == nil && p.rest == history.Hung {
			err = sleep(ctx, retryQuietTime-p.quiet())
		}
		return p.rest == history.Completed || p.rest == history.Hung, err
	default:
		err := p.awaitEnd(ctx)
		return p.rest == history.Completed, err
	}
}

// awaitEnd frees the Workflow if the operator leaves it hanging.
func (p *player) awaitEnd(ctx context.Context) error {
	for frees := 0; ; frees++ {
		if err := p.awaitRest(ctx); err != nil || p.rest != history.Hung || frees == maxFrees {
			return err
		}
		if p.awaitsSidecar() {
			if err := sleep(ctx, sidecarQuietTime-p.quiet()); err != nil {
				return err
			}
		}
		if err := p.execute(ctx, scenario.WfmendFree); err != nil {
			return err
		}
	}
}

// execute runs a command, and records its writes between its start and its end. A refusal is no error.
func (p *player) execute(ctx context.Context, command string) error {
	before := p.current()
	words := strings.Fields(command)
	args := slices.Concat([]string{words[1], before.Name, "--namespace", p.name}, words[2:])
	if words[0] == "wfmend" {
		args = append(args, "--yes")
	}
	// The run's first pods can start before the command has ended.
	if scenario.StartsRun(command) {
		p.countRun(1)
	}
	p.record(history.Event{Type: history.CommandStarted, Command: command})
	limited, cancel := context.WithTimeout(ctx, runTime)
	defer cancel()
	output, refusal := p.command(limited, words[0], args...).CombinedOutput()
	if err := p.catchUp(ctx); err != nil {
		return err
	}
	if command == scenario.ArgoResubmit && refusal == nil {
		if err := p.await(ctx, func() bool { return p.current().Name != before.Name }); err != nil && !errors.Is(err, errControllerExited) {
			return err
		}
	}
	p.record(history.Event{Type: history.CommandEnded, Command: command, Output: string(output), Failed: refusal != nil})

	if scenario.StartsRun(command) && !p.current().StartsRun(before) {
		p.countRun(-1)
	}
	if refusal == nil || p.current() != before {
		p.rest = ""
		p.touch()
	}
	return nil
}

// restartOperator gives the namespace an operator of its own, and kills that at random until the context ends.
// It spares one that waits on a hang, or none would ever be freed.
func (p *player) restartOperator(ctx context.Context, log string) error {
	for ctx.Err() == nil {
		operator, err := p.startOperator(log, "--namespace", p.name, "--mode", string(v1alpha1.ModeRepair))
		if err != nil {
			return err
		}
		for spared := true; spared; {
			spared = sleep(ctx, jitter(2, 20)) == nil && p.quiet() > settleTime && !operator.exited()
		}
		if operator.exited() && ctx.Err() == nil {
			return errors.New("the operator has exited; see " + log)
		}
		operator.kill()
		_ = sleep(ctx, jitter(0, 4)) // The loop's condition sees the context end.
	}
	return nil
}

func isRunning(workflow *history.Workflow, step string) bool {
	for path, node := range workflow.Nodes {
		name, _, _ := strings.Cut(string(path[strings.LastIndex(string(path), ".")+1:]), "(")
		if name == step && node.Phase == history.Running {
			return !workflow.Completed
		}
	}
	return false
}

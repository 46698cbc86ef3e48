package simulate

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wfmend/wfmend/test/explore/history"
	"github.com/wfmend/wfmend/test/explore/scenario"
)

const (
	// requeueTime is how long Argo waits before it acts on a change.
	requeueTime = 2 * time.Second
	// settleTime lets the operator repair a completed Workflow, and Argo clean up its pods. Argo does that by name,
	// and would hit the pods that a retry starts in their place.
	settleTime = 4 * time.Second
	// hangTime is longer than any of Argo's timers here.
	hangTime = 9 * time.Second
	// operatorQuietTime is the policy's, and operatorTime is how much longer than Argo the operator is waited for.
	operatorQuietTime = 10 * time.Second
	operatorTime      = 12 * time.Second
	// retryQuietTime is longer than `wfmend retry` wants a running Workflow to have stood still.
	retryQuietTime = 33 * time.Second
	// sidecarQuietTime is longer than `wfmend free` spares a sidecar: its grace period, on a clock that is 20 s ahead.
	sidecarQuietTime = 53 * time.Second
	// runTime bounds each wait.
	runTime = 6 * time.Minute
)

var (
	errControllerExited = errors.New("the controller has exited")
	errTimedOut         = fmt.Errorf("gave up waiting after %s", runTime)
)

func (n *namespace) await(ctx context.Context, holds func() bool) error {
	for deadline := time.Now().Add(runTime); !holds(); {
		if n.controller.exited() {
			return errControllerExited
		}
		if time.Now().After(deadline) {
			return errTimedOut
		}
		if err := sleep(ctx, 200*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}

// awaitStep reports whether the step has come to run.
func (p *player) awaitStep(ctx context.Context, step string) (bool, error) {
	if p.rest != "" {
		return false, nil
	}
	err := p.await(ctx, func() bool {
		workflow := p.current()
		return isRunning(workflow, step) || workflow.Completed || p.quiet() > hangTime
	})
	return isRunning(p.current(), step), p.restOn(err)
}

// awaitRest returns once the Workflow has completed or hangs, and records that.
func (p *player) awaitRest(ctx context.Context) error {
	for p.rest == "" {
		rest, err := p.nextRest(ctx)
		if err != nil {
			return p.restOn(err)
		}
		if rest != "" {
			p.restAs(rest)
		}
	}
	return nil
}

// restOn passes on only the errors that are no result of the scenario.
func (p *player) restOn(err error) error {
	switch {
	case errors.Is(err, errTimedOut):
		p.restAs(history.TimedOut)
	case errors.Is(err, errControllerExited):
		p.restAs(history.ControllerExited)
	default:
		return err
	}
	return nil
}

func (p *player) restAs(rest history.Rest) {
	p.rest = rest
	p.record(history.Event{Type: history.Rested, Rest: rest})
}

// nextRest is empty if the Workflow has moved after all.
func (p *player) nextRest(ctx context.Context) (history.Rest, error) {
	err := p.await(ctx, func() bool {
		if p.current().Completed {
			return !p.mended || p.quiet() > settleTime
		}
		return p.quiet() > hangTime
	})
	if err != nil || p.current().Completed {
		return history.Completed, err
	}

	quietSince := time.Now().Add(-hangTime)
	moved := func() bool { return p.quiet() < time.Since(quietSince) }
	if err := p.nudge(ctx); err != nil {
		return "", err
	}
	patience := requeueTime
	if p.mended {
		patience = operatorTime
	}
	deadline := time.Now().Add(patience)
	if err := p.await(ctx, func() bool { return moved() || time.Now().After(deadline) }); err != nil || moved() {
		return "", err
	}
	if err := p.catchUp(ctx); err != nil || moved() {
		return "", err
	}
	return history.Hung, nil
}

// nudge has Argo look at the Workflow, as its periodic resync would. It then waits for Argo to run a newer one,
// so that a busy machine is not taken for a hang.
func (p *player) nudge(ctx context.Context) error {
	var patch metav1.PartialObjectMetadata
	patch.Annotations = map[string]string{"explore/nudged": time.Now().Format(time.RFC3339)}
	if err := p.workflows.patch(ctx, p.current().Name, patch); err != nil {
		return err
	}
	p.namespace.mu.Lock()
	p.probes++
	name := fmt.Sprint("probe", p.probes)
	p.namespace.mu.Unlock()

	recorder := newRecorder(name, 0, nil)
	if err := p.submit(ctx, probe(name).Workflow(name), recorder); err != nil {
		return err
	}
	return p.await(ctx, func() bool { return recorder.current().Completed })
}

// probe takes Argo two passes, and needs no pod.
func probe(name string) *scenario.Scenario {
	pause := &scenario.Template{Name: "pause", Suspend: &scenario.Wait{Duration: "1"}}
	return &scenario.Scenario{Name: name, Spec: scenario.Spec{Entrypoint: pause.Name, Templates: []*scenario.Template{pause}}}
}

// catchUp returns once the watch has shown each write to the Workflow so far.
func (p *player) catchUp(ctx context.Context) error {
	name := p.current().Name
	object, err := p.workflows.get(ctx, name)
	if err != nil {
		return err
	}
	stored, err := history.DecodeWorkflow(object)
	if err != nil {
		return err
	}
	for !p.hasSeen(stored.ResourceVersion) && p.current().Name == name {
		if err := sleep(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}

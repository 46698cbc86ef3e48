package simulate

import (
	"cmp"
	"context"
	"math/rand/v2"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wfmend/wfmend/test/explore/history"
	"github.com/wfmend/wfmend/test/explore/scenario"
)

// The exit codes of Argo's executor, and of a process after SIGKILL and SIGTERM.
const (
	executorFailed = 64
	killed         = 137
	terminated     = 143
)

// pod plays the life of one pod, as its kubelet and Argo's executor would report it.
type pod struct {
	cluster *Cluster
	object  *corev1.Pod
	script  scenario.Pod
	fails   bool
	// report records the pod's fate. Only the first call counts.
	report func(history.Fate)

	// signalled ends with Argo's SIGTERM or with the pod's deletion, and deleted only with that.
	signalled, deleted context.Context
	terminate, remove  context.CancelFunc
	// waiting says that it will not change again by itself.
	waiting atomic.Bool
	// onlySidecarRuns says that its work has ended, and its sidecar waits for Argo's signal.
	onlySidecarRuns atomic.Bool
	// gone says that its object is.
	gone   atomic.Bool
	status corev1.PodStatus
}

func newPod(cluster *Cluster, object *corev1.Pod, script scenario.Pod, fails bool) *pod {
	p := &pod{cluster: cluster, object: object, script: script, fails: fails}
	p.deleted, p.remove = context.WithCancel(context.Background())
	p.signalled, p.terminate = context.WithCancel(p.deleted)
	return p
}

func (p *pod) live(ctx context.Context) error {
	defer p.cluster.signals.subscribe(p)()
	defer context.AfterFunc(ctx, p.remove)()
	defer p.waiting.Store(true)
	err := p.run(ctx)
	p.report(history.PodRemoved)
	if err == nil {
		p.waiting.Store(true)
		<-p.deleted.Done()
		// The API server leaves it to the kubelet to remove a pod that had not ended.
		if !p.gone.Load() && ctx.Err() == nil {
			err = p.forceDelete(ctx)
		}
	}
	// These mean that the pod is gone, or that another has taken its name.
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) || apierrors.IsInvalid(err) {
		return nil
	}
	return err
}

func (p *pod) run(ctx context.Context) error {
	select {
	case <-p.deleted.Done():
		return nil
	case <-time.After(jitter(0.2, 0.9)):
	}
	p.startContainers()
	if err := p.reportResult(ctx, false, nil); err != nil {
		return err
	}
	if err := p.reportStatus(ctx); err != nil {
		return err
	}

	var deadline, finished <-chan time.Time
	if seconds := p.object.Spec.ActiveDeadlineSeconds; seconds != nil {
		deadline = time.After(time.Duration(*seconds) * time.Second)
	}
	endless := p.script.Daemon && !p.fails || p.fails && p.script.Failure == scenario.Overruns
	if !endless {
		finished = time.After(seconds(cmp.Or(p.script.Seconds, 1)))
	}
	p.waiting.Store(endless && deadline == nil)
	select {
	case <-p.signalled.Done():
		return p.stop(ctx)
	case <-deadline:
		return p.kill(ctx, "DeadlineExceeded", "Pod was active on the node longer than the specified deadline")
	case <-finished:
		return p.finish(ctx)
	}
}

// finish is the end of the pod's own work.
func (p *pod) finish(ctx context.Context) error {
	switch {
	case !p.fails:
		p.report(history.PodSucceeded)
		return p.exit(ctx, 0, 0)
	case p.script.Failure == scenario.ExecutorFails:
		p.report(history.PodErrored)
		return p.exit(ctx, 0, executorFailed)
	case p.script.Failure == scenario.Vanishes:
		p.report(history.PodLost)
		return p.forceDelete(ctx)
	case p.script.Failure == scenario.Evicted:
		return p.kill(ctx, "Evicted", "The node was low on resource: memory.")
	case p.script.Failure == scenario.SidecarDies && p.container(scenario.SidecarContainer) != nil:
		p.report(history.PodFailed)
		p.killSidecar()
		if err := p.reportStatus(ctx); err != nil {
			return err
		}
		p.awaitSignal()
		return p.stop(ctx)
	case p.script.Daemon:
		p.report(history.PodFailed)
		return p.exit(ctx, p.script.ExitCode, 0)
	default:
		// A twin may be told to fail a pod that the scenario does not.
		p.report(history.PodFailed)
		return p.exit(ctx, cmp.Or(p.script.ExitCode, 1), 0)
	}
}

// stop is the end after a SIGTERM.
func (p *pod) stop(ctx context.Context) error {
	p.waiting.Store(false)
	if p.deleted.Err() != nil {
		p.report(history.PodRemoved)
	}
	p.report(history.PodStopped)
	if !p.script.Daemon {
		return p.exit(ctx, terminated, 0)
	}
	if err := sleep(ctx, seconds(p.script.StopSeconds)); err != nil {
		return err
	}
	return p.exit(ctx, p.script.StopCode, 0)
}

// exit ends the main containers, then the executor, then a sidecar once Argo signals it, and then the pod.
func (p *pod) exit(ctx context.Context, code, executorCode int32) error {
	p.endContainer(scenario.MainContainer, code)
	if p.signalled.Err() != nil {
		p.endContainer(scenario.SecondContainer, code)
	}
	p.endContainer(scenario.SecondContainer, 0)
	if p.script.UploadSeconds > 0 {
		if err := cmp.Or(p.reportStatus(ctx), sleep(ctx, seconds(p.script.UploadSeconds))); err != nil {
			return err
		}
	}
	var outputs scenario.Parameters
	if p.script.Outputs {
		outputs = scenario.OutputParameters(executorCode == 0)
	}
	if err := p.reportResult(ctx, true, outputs.Parameters); err != nil {
		return err
	}
	p.endContainer(executorContainer, executorCode)

	sidecarRuns := p.script.Layout == scenario.Sidecar && p.container(scenario.SidecarContainer).State.Running != nil
	// A kubelet sometimes reports the end of the containers before that of the pod.
	if sidecarRuns || rand.N(4) == 0 {
		if err := p.reportStatus(ctx); err != nil {
			return err
		}
	}
	if sidecarRuns {
		p.onlySidecarRuns.Store(true)
		p.awaitSignal()
		p.onlySidecarRuns.Store(false)
	}
	p.endPod(terminated)
	if err := sleep(ctx, jitter(0.1, 0.7)); err != nil {
		return err
	}
	return p.reportStatus(ctx)
}

// kill is the kubelet's own doing, and leaves the executor no time to report.
func (p *pod) kill(ctx context.Context, reason, message string) error {
	p.report(history.PodLost)
	p.endPod(killed)
	p.status.Reason, p.status.Message = reason, message
	return p.reportStatus(ctx)
}

func (p *pod) awaitSignal() {
	p.waiting.Store(true)
	<-p.signalled.Done()
	p.waiting.Store(false)
}

func (p *pod) forceDelete(ctx context.Context) error {
	return p.cluster.core.CoreV1().Pods(p.object.Namespace).Delete(ctx, p.object.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(p.object.UID)),
	})
}

func seconds(count float64) time.Duration { return time.Duration(count * float64(time.Second)) }

func jitter(fromSeconds, toSeconds float64) time.Duration {
	return seconds(fromSeconds + rand.Float64()*(toSeconds-fromSeconds))
}

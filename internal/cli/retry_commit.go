package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientretry "k8s.io/client-go/util/retry"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/retry"
)

const (
	// deletionTimeout is four times a pod's default grace period.
	deletionTimeout    = 2 * time.Minute
	deletionPollPeriod = 500 * time.Millisecond
	parallelDeletions  = 8
)

var errChanged = errors.New("it has changed since the plan was made, so nothing was written; run the command again")

func isConflict(err error) bool { return errors.Is(err, mend.ErrConflict) }

// checkRights has the API server try each kind of write, so that none fails halfway for want of a right.
func (p *plannedRetry) checkRights(ctx context.Context) error {
	if p.resultsErr != nil {
		return p.resultsErr
	}
	if err := p.cluster.DryRunPatch(ctx, p.workflow, []byte("{}")); err != nil {
		return err
	}
	samples := retry.Leftovers{
		Pods:        p.leftovers.Pods[:min(1, len(p.leftovers.Pods))],
		TaskResults: p.leftovers.TaskResults[:min(1, len(p.leftovers.TaskResults))],
	}
	return p.delete(ctx, samples, metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}})
}

func (p *plannedRetry) delete(ctx context.Context, objects retry.Leftovers, options metav1.DeleteOptions) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelDeletions)
	for _, pod := range objects.Pods {
		group.Go(func() error {
			return p.cluster.Delete(ctx, corev1.SchemeGroupVersion.WithResource("pods"), p.workflow.Namespace, pod.Name, options)
		})
	}
	for _, result := range objects.TaskResults {
		group.Go(func() error {
			return p.cluster.Delete(ctx, argo.TaskResults, p.workflow.Namespace, result.NodeID, options)
		})
	}
	return group.Wait()
}

func (j *Job) commitRetry(ctx context.Context, planned *plannedRetry, options RetryOptions) error {
	if planned.plan != nil {
		sleep(ctx, planned.plan.NotBefore().Sub(j.Now()))
		err := clientretry.OnError(clientretry.DefaultRetry, isConflict, func() error { return j.writeRetry(ctx, planned, options) })
		if err != nil {
			return err
		}
	}
	if err := j.finishRetry(ctx, planned); err != nil {
		return fmt.Errorf("its retry is saved, but it stays suspended until you run this command again: %w", err)
	}
	return nil
}

// writeRetry plans again, since labels and the ledger change without bearing on the plan that was shown.
func (j *Job) writeRetry(ctx context.Context, shown *plannedRetry, options RetryOptions) error {
	found := shown.item
	var err error
	if found.raw, err = found.source.Reload(ctx, shown.workflow); err != nil {
		return err
	}
	current, err := j.planRetry(ctx, found, options)
	if err != nil {
		return fmt.Errorf("nothing was written: %w", err)
	}
	if current.plan == nil || !current.plan.Same(shown.plan) {
		return errChanged
	}
	command := v1alpha1.Command{
		Name: v1alpha1.CommandRetry, At: j.Now().UTC().Truncate(time.Second), Evidence: retryEvidence(current.plan, options),
	}
	patch, err := current.plan.Patch(ctx, current.nodes, command, !current.leftovers.Empty())
	if err != nil {
		return err
	}
	// An interrupt waits for this one write, so that the output tells what was done.
	ctx = context.WithoutCancel(ctx)
	_, err = found.source.Patch(ctx, current.workflow, patch)
	if errors.Is(err, mend.ErrLedgerDropped) && !errors.Is(err, mend.ErrRefused) {
		j.Terminal.Warn("Workflow %s was written, but `history` will not list that: %v", current.workflow.Key(), err)
	} else if err != nil {
		return err
	}
	if err := found.cluster.AnnounceCommand(ctx, current.workflow, command); err != nil {
		j.Terminal.Warn("Workflow %s was written, but its Event was not: %v", current.workflow.Key(), err)
	}
	return nil
}

// finishRetry deletes what the earlier run left over, and then lets Argo go on.
func (j *Job) finishRetry(ctx context.Context, planned *plannedRetry) error {
	for deadline := j.Now().Add(deletionTimeout); ; sleep(ctx, deletionPollPeriod) {
		left, err := j.clearAndResume(ctx, planned)
		switch {
		case err == nil && left.Empty():
			return nil
		case err != nil && !isConflict(err):
			return err
		case j.Now().Before(deadline):
			j.Terminal.progress("waiting for %s to be deleted", plural(len(left.Pods), "old pod"))
		case len(left.Pods) > 0:
			return fmt.Errorf("the old pod %s was not gone after %s", left.Pods[0].Name, deletionTimeout)
		default:
			return fmt.Errorf("it was not ready after %s", deletionTimeout)
		}
	}
}

// clearAndResume returns what it found left over, and resumes the Workflow if that is nothing. It lists the
// objects before it reads the Workflow, so that none can be of a run that someone else has resumed.
func (j *Job) clearAndResume(ctx context.Context, planned *plannedRetry) (left retry.Leftovers, err error) {
	objects, err := planned.objects(ctx)
	if err != nil {
		return left, err
	}
	raw, err := planned.source.Reload(ctx, planned.workflow)
	if err != nil {
		return left, err
	}
	current := &plannedRetry{item: planned.item}
	if current.workflow, err = argo.DecodeWorkflow(raw); err != nil || !retry.Paused(current.workflow) {
		return left, err
	}
	graph, err := j.loadGraph(ctx, current)
	if err != nil {
		return left, err
	}
	if left = objects.In(graph); !left.Empty() {
		return left, current.delete(ctx, left, metav1.DeleteOptions{})
	}
	patch, err := retry.Resume(current.workflow)
	if err != nil {
		return left, err
	}
	_, err = current.source.Patch(ctx, current.workflow, patch)
	return left, err
}

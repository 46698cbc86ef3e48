package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/nodestore"
	"github.com/wfmend/wfmend/internal/retry"
	"github.com/wfmend/wfmend/internal/rules"
)

// The outcomes of `retry`.
const (
	outcomeRetried    = "retried"
	outcomeWouldRetry = "would retry"
)

// RetryOptions are those of `wfmend retry`.
type RetryOptions struct {
	DryRun, Yes bool
	From        []string
	Parameters  map[string]string
}

// plannedRetry is one Workflow as it was read, with its plan.
type plannedRetry struct {
	item
	workflow *argo.Workflow
	nodes    nodestore.Nodes
	// plan is nil for a retry that was interrupted after its commit, and only needs finishing.
	plan      *retry.Plan
	leftovers retry.Leftovers
	// resultsErr is the refusal to list task results that may be left over.
	resultsErr error
}

// Retry plans a retry of each Workflow, asks once, and then carries them out.
func (j *Job) Retry(ctx context.Context, options RetryOptions) error {
	var plans []*plannedRetry
	out := newRetryReport(j.Terminal, j.Format, options)
	err := j.each(ctx, func(found item, metadata argo.Metadata) error {
		planned, err := j.planRetry(ctx, found, options)
		if err == nil && !options.DryRun {
			err = planned.checkRights(ctx)
		}
		if err != nil {
			j.noteProblem(metadata, found.origin, err)
			return nil
		}
		plans = append(plans, planned)
		out.preview(planned)
		return nil
	})
	if err != nil {
		return err
	}
	if len(plans) > 0 && !options.DryRun && !options.Yes {
		err = j.Terminal.confirm(ctx, "Retry "+plural(len(plans), "Workflow")+"?")
	}
	for _, planned := range plans {
		if err != nil {
			break
		}
		err = cmp.Or(j.carryOut(ctx, planned, options, out), ctx.Err())
	}
	return cmp.Or(out.close(j.problems), err, j.checkRetried())
}

// carryOut returns only errors that end the whole command.
func (j *Job) carryOut(ctx context.Context, planned *plannedRetry, options RetryOptions, out *retryReport) error {
	if options.DryRun {
		return out.done(planned, outcomeWouldRetry)
	}
	if err := j.commitRetry(ctx, planned, options); err != nil {
		if ctx.Err() == nil {
			j.noteProblem(planned.workflow.Metadata, planned.origin, err)
		}
		return nil
	}
	return out.done(planned, outcomeRetried)
}

func (j *Job) checkRetried() error {
	if err := j.checkFound(); err != nil && j.inCluster {
		return fmt.Errorf("%w; a run that is only in Argo's archive needs `argo archive retry UID`, with the uid from `argo archive list`", err)
	}
	if len(j.problems) > 0 {
		return errors.New(plural(len(j.problems), "Workflow") + " cannot be retried")
	}
	return j.checkFound()
}

func (j *Job) planRetry(ctx context.Context, found item, options RetryOptions) (*plannedRetry, error) {
	workflow, err := argo.DecodeWorkflow(slices.Clone(found.raw))
	if err != nil {
		return nil, err
	}
	if !workflow.DeletedAt().IsZero() {
		return nil, errors.New("it is being deleted")
	}
	planned := &plannedRetry{item: found, workflow: workflow}
	graph, err := j.loadGraph(ctx, planned)
	if err != nil {
		return nil, err
	}
	objects, err := planned.objects(ctx)
	if err != nil {
		return nil, err
	}
	if retry.Paused(workflow) {
		planned.leftovers = objects.In(graph)
		return planned, nil
	}
	judged, err := j.mender(&target{item: found}).Judge(ctx, found.raw, j.Policy, &mend.Memory{})
	if err != nil {
		return nil, err
	}
	in, err := retryInput(judged, rules.Snapshot{Workflow: workflow, Graph: graph, Pods: objects.Pods}, j.Now())
	if err != nil {
		return nil, err
	}
	in.AllPods = found.cluster != nil && !found.cluster.noPods
	in.From, in.Parameters = options.From, options.Parameters
	if found.cluster != nil {
		in.Claims, _ = found.cluster.Claims(ctx, workflow) // Without them, the plan goes by the Workflow's status.
	}
	if planned.plan, err = retry.New(in); err != nil {
		return nil, err
	}
	planned.leftovers = planned.plan.Leftovers(objects)
	return planned, nil
}

// retryInput adds what the findings and the ledger show of the runs so far.
func retryInput(judged *mend.Result, snapshot rules.Snapshot, now time.Time) (retry.Input, error) {
	ledger, err := judged.StoredLedger()
	if err != nil {
		return retry.Input{}, err
	}
	snapshot.Earlier = ledger.For(snapshot.Workflow.Run()).Earlier
	earlier, err := rules.JudgeEarlierRuns(snapshot, now)
	if err != nil {
		return retry.Input{}, err
	}
	return retry.Input{
		Workflow: snapshot.Workflow, Graph: snapshot.Graph, Pods: snapshot.Pods, Now: now,
		Past: earlier.Past, Proven: provenEndings(slices.Concat(earlier.Stranded, judged.Findings)),
	}, nil
}

func (j *Job) loadGraph(ctx context.Context, planned *plannedRetry) (graph *argo.Graph, err error) {
	if planned.nodes, err = nodestore.Load(ctx, planned.workflow, j.Offloads); err != nil {
		return nil, err
	}
	if graph, err = argo.NewGraph(planned.nodes.JSON()); err != nil {
		return nil, err
	}
	return graph, checkWhole(planned.workflow, graph)
}

// objects reads the Workflow's pods and task results.
func (p *plannedRetry) objects(ctx context.Context) (objects retry.Leftovers, err error) {
	if objects.Pods, _, err = p.source.Pods(ctx, p.workflow, nil); err != nil {
		return objects, err
	}
	objects.Pods = slices.DeleteFunc(objects.Pods, func(pod *argo.Pod) bool { return !pod.Of(p.workflow) })
	if p.cluster == nil || p.cluster.ReadOnly {
		return objects, nil
	}
	objects.TaskResults, err = p.cluster.TaskResults(ctx, p.workflow)
	objects.TaskResults = slices.DeleteFunc(objects.TaskResults, func(result *argo.TaskResult) bool { return !result.Of(p.workflow) })
	// Argo deletes a Workflow's task results when that completes, so its own retry needs no right to them.
	if apierrors.IsForbidden(err) && !p.workflow.Completed() && !retry.Paused(p.workflow) {
		p.resultsErr = err
	}
	if kindUnknown(err) || apierrors.IsForbidden(err) {
		return objects, nil
	}
	return objects, err
}

// provenEndings has the repairs of open nodes, without which the retry would repeat all that follows those.
func provenEndings(findings []rules.Finding) map[string]retry.Ending {
	endings := map[string]retry.Ending{}
	for _, finding := range findings {
		// On a running Workflow a repair can also be a decision to end it, which says nothing of the past.
		if why := finding.Proof(); why != "" && finding.Node.Phase.Open() && finding.Node.PartOf() != nil {
			endings[finding.Node.ID] = retry.Ending{Phase: finding.To, Why: why, StartedAt: finding.StartedAt, FinishedAt: finding.FinishedAt}
		}
	}
	return endings
}

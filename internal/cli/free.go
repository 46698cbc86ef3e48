package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/free"
	"github.com/wfmend/wfmend/internal/mend"
)

const (
	// Argo's controller takes up to 10 seconds to look at a Workflow that has changed, and until then a
	// healthy one can look stalled. A cause that is not proven gets longer.
	provenSettleTime   = 15 * time.Second
	unprovenSettleTime = 30 * time.Second
	// maxRounds allows for one hang behind another, and for one more in the exit handler.
	maxRounds = 3
)

// UnnamedCause stands in FreeOptions.Cause for the stalls that have no reason.
const UnnamedCause = "unknown"

// FreeOptions are those of `wfmend free`.
type FreeOptions struct {
	DryRun, Yes bool
	// Cause, if set, is the only one that is freed.
	Cause v1alpha1.Reason
	// Wait is how long Argo is given to react.
	Wait time.Duration
}

// hungWorkflow is one Workflow on its way through `free`. It holds no JSON, so that many stay small.
type hungWorkflow struct {
	*target
	// shown is the plan that the user was asked about.
	shown free.Summary
	// quietSince is that of the plan, and settlesAt the time from which it can be trusted.
	quietSince, settlesAt time.Time
	// written is the resourceVersion that the plan's write gave the Workflow.
	written string
}

// freer is one run of `free`.
type freer struct {
	*Job
	options FreeOptions
	out     *freeReport
}

// Free plans for each hung Workflow, asks, writes, and waits for Argo to react.
func (j *Job) Free(ctx context.Context, options FreeOptions) error {
	f := &freer{j, options, newFreeReport(j.Terminal, j.Format, options)}
	hung, err := f.find(ctx)
	for round := 1; err == nil && len(hung) > 0; round++ {
		hung, err = f.round(ctx, hung, round == maxRounds)
	}
	if err == nil && f.out.plans == 0 && len(j.problems)+len(j.notFound) == 0 {
		f.out.say("No Workflow to free was found%s.", j.where())
	}
	if err := cmp.Or(f.out.close(j.problems), err, j.checkFound()); err != nil || len(j.problems) == 0 {
		return err
	}
	return errors.New(plural(len(j.problems), "Workflow") + " could not be freed")
}

func (f *freer) find(ctx context.Context) (hung []*hungWorkflow, err error) {
	err = f.each(ctx, func(found item, metadata argo.Metadata) error {
		h := &hungWorkflow{target: &target{item: found}}
		h.metadata = argo.Metadata{Namespace: metadata.Namespace, Name: metadata.Name, UID: metadata.UID}
		h.memory.Earlier = slices.Clone(f.earlier[metadata.UID])
		switch wanted, err := f.consider(ctx, h, metadata); {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			f.noteProblem(metadata, found.origin, err)
		case wanted:
			hung = append(hung, h)
		}
		h.raw = nil
		return nil
	})
	return hung, err
}

// consider takes a named Workflow as it is. Any other must be one that `scan` shows as stalled.
func (f *freer) consider(ctx context.Context, h *hungWorkflow, metadata argo.Metadata) (wanted bool, err error) {
	named := len(f.Query.Names) > 0
	if named && !f.Policy.Covers(metadata.Labels) {
		return false, errors.New("it is labelled " + v1alpha1.SkipLabel + "=true")
	}
	if !named {
		result, err := f.judge(ctx, f.mender(h.target), h.target)
		if err != nil || !slices.ContainsFunc(result.Findings, isStall) {
			return false, err
		}
	}
	hang, err := f.diagnose(ctx, h)
	if err != nil {
		return false, err
	}
	if hang.Stall != nil && !f.hasCause(hang) {
		if named {
			return false, fmt.Errorf("its cause is %s, not %s", cmp.Or(hang.Stall.Reason, UnnamedCause), f.options.Cause)
		}
		return false, nil
	}
	plan, err := free.NewPlan(hang, f.Now())
	switch {
	case err != nil && hang.Workflow.Completed() && hang.Stall == nil:
		phase := hang.Workflow.Status.Phase
		return false, f.out.done(h, freeOutcome{word: outcomeEnded, phase: phase, text: fmt.Sprintf("has ended as %s already.", phase)})
	case err != nil && named:
		return false, err
	case err != nil:
		f.Terminal.Note("%s is left alone: %v.", metadata.Key(), err)
		return false, nil
	case !named && !plan.Stall.Proven && f.options.Cause == "":
		f.Terminal.Note("%s is left alone, since it may only be slow. To free it, name it, or pass --cause %s.",
			metadata.Key(), cmp.Or(plan.Stall.Reason, UnnamedCause))
		return false, nil
	case hang.ControllerMayBeDown() && f.options.Cause == "":
		return false, fmt.Errorf("a controller that is down would explain this hang, and Argo has started no Workflow since. If it is running, pass --cause %s",
			cmp.Or(plan.Stall.Reason, UnnamedCause))
	}
	h.adopt(hang, plan)
	return true, nil
}

func (f *freer) hasCause(hang *mend.Hang) bool {
	return f.options.Cause == "" || f.options.Cause == cmp.Or(hang.Stall.Reason, UnnamedCause)
}

func (h *hungWorkflow) adopt(hang *mend.Hang, plan *free.Plan) {
	h.shown, h.quietSince, h.settlesAt = plan.Summary(), hang.QuietSince, settlesAt(hang)
}

func settlesAt(hang *mend.Hang) time.Time {
	if hang.Stall != nil && !hang.Stall.Proven {
		return hang.QuietSince.Add(unprovenSettleTime)
	}
	return hang.QuietSince.Add(provenSettleTime)
}

// diagnose reads the Workflow anew, unless the list has just delivered it.
func (f *freer) diagnose(ctx context.Context, h *hungWorkflow) (hang *mend.Hang, err error) {
	raw := h.raw
	if raw == nil {
		if raw, err = h.source.Reload(ctx, &argo.Workflow{Metadata: h.metadata}); err != nil {
			return nil, err
		}
	}
	if hang, err = f.mender(h.target).Diagnose(ctx, raw, &h.memory); err != nil {
		return nil, err
	}
	return hang, checkWhole(hang.Workflow, hang.Graph)
}

// round frees the Workflows once, and returns those in which another hang lay behind the first.
func (f *freer) round(ctx context.Context, hung []*hungWorkflow, last bool) ([]*hungWorkflow, error) {
	for _, h := range hung {
		f.out.preview(h)
	}
	if f.options.DryRun {
		for _, h := range hung {
			if err := f.out.done(h, freeOutcome{word: outcomeWouldFree}); err != nil {
				return nil, err
			}
		}
		return nil, nil
	}
	if hung = f.keep(ctx, hung, f.checkRights); len(hung) > 0 && !f.options.Yes {
		if err := f.Terminal.confirm(ctx, "Free "+plural(len(hung), "Workflow")+"?"); err != nil {
			return nil, err
		}
	}
	return f.await(ctx, f.keep(ctx, hung, f.carryOut), last)
}

// keep returns the Workflows for which a step succeeds, and notes the others as problems.
func (f *freer) keep(ctx context.Context, hung []*hungWorkflow, step func(context.Context, *hungWorkflow) error) (kept []*hungWorkflow) {
	for _, h := range hung {
		if ctx.Err() != nil {
			break
		}
		if err := step(ctx, h); err == nil {
			kept = append(kept, h)
		} else if ctx.Err() == nil {
			f.noteProblem(h.metadata, h.origin, err)
		}
	}
	return kept
}

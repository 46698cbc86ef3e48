package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	clientretry "k8s.io/client-go/util/retry"

	"github.com/wfmend/wfmend/internal/free"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/stall"
)

const reactionPollPeriod = time.Second

var errMoved = errors.New("it has moved since the plan was made, so nothing was written")

// replan reads the Workflow again, and fails unless it still needs what was shown.
func (f *freer) replan(ctx context.Context, h *hungWorkflow) (*free.Plan, error) {
	hang, err := f.diagnose(ctx, h)
	if err != nil {
		return nil, err
	}
	plan, err := free.NewPlan(hang, f.Now())
	switch {
	case err != nil:
		return nil, fmt.Errorf("nothing was written: %w", err)
	case !hang.QuietSince.Equal(h.quietSince) || !plan.Summary().Same(h.shown):
		return nil, errMoved
	}
	return plan, nil
}

// checkRights has the API server try each write, so that none fails halfway for want of a right.
func (f *freer) checkRights(ctx context.Context, h *hungWorkflow) error {
	plan, err := f.replan(ctx, h)
	if err != nil {
		return err
	}
	if err := h.cluster.DryRunPatch(ctx, plan.Workflow(), []byte("{}")); err != nil {
		return fmt.Errorf("nothing was written: %w", err)
	}
	if err := plan.WriteOthers(ctx, h.cluster.Remedies(true)); err != nil {
		return fmt.Errorf("nothing was written: %w", err)
	}
	return nil
}

func (f *freer) carryOut(ctx context.Context, h *hungWorkflow) error {
	if pause := min(h.settlesAt.Sub(f.Now()), unprovenSettleTime); pause > 0 {
		f.Terminal.progress("%s has just moved; giving Argo %s to go on with it", h.metadata.Name, pause.Round(time.Second))
		sleep(ctx, pause)
	}
	return clientretry.OnError(clientretry.DefaultRetry, func(err error) bool { return errors.Is(err, mend.ErrConflict) }, func() error {
		plan, err := f.replan(ctx, h)
		if err != nil {
			return err
		}
		// An interrupt waits for one Workflow's writes, so that the output tells what was done.
		return f.writePlan(context.WithoutCancel(ctx), h, plan)
	})
}

func (f *freer) writePlan(ctx context.Context, h *hungWorkflow, plan *free.Plan) error {
	patch, err := plan.Patch(ctx)
	if err != nil {
		return err
	}
	h.written, err = h.source.Patch(ctx, plan.Workflow(), patch)
	if errors.Is(err, mend.ErrLedgerDropped) && !errors.Is(err, mend.ErrRefused) {
		f.warnOf(h.metadata, "", err.Error()) // The rest of the patch is stored, so the other writes must follow.
	} else if err != nil {
		return err
	}
	othersErr := plan.WriteOthers(ctx, h.cluster.Remedies(false))
	if err := h.cluster.AnnounceCommand(ctx, plan.Workflow(), plan.Command()); err != nil {
		f.Terminal.Warn("Workflow %s was written, but its Event was not: %v", h.metadata.Key(), err)
	}
	if othersErr != nil {
		return fmt.Errorf("it is only partly freed, so run `wfmend free %s` again: %w", nameAndNamespace(h.metadata.Name, h.metadata.Namespace), othersErr)
	}
	f.out.say("Freed %s.", h.metadata.Name)
	return nil
}

// await watches the Workflows until Argo has reacted to each. It returns those that have come to another hang.
func (f *freer) await(ctx context.Context, pending []*hungWorkflow, lastRound bool) (again []*hungWorkflow, err error) {
	deadline := f.Now().Add(f.options.Wait)
	for len(pending) > 0 && ctx.Err() == nil {
		overdue := !f.Now().Before(deadline)
		var still []*hungWorkflow
		for _, h := range pending {
			outcome, err := f.reaction(ctx, h, overdue)
			if err == nil && outcome.word != "" {
				err = f.out.done(h, outcome)
			}
			switch {
			case ctx.Err() != nil:
			case err != nil:
				f.noteProblem(h.metadata, h.origin, err)
			case outcome.word == "":
				still = append(still, h)
			case outcome.word == outcomeHangs && outcome.next != nil && !lastRound:
				h.adopt(outcome.hang, outcome.next)
				again = append(again, h)
			case outcome.word == outcomeHangs:
				f.noteProblem(h.metadata, h.origin, errors.New("it was written, but has not moved on; see that Argo's controller is running, and run `wfmend explain` again"))
			}
		}
		if pending = still; len(pending) > 0 {
			f.Terminal.progress("waiting for Argo to react to %s", plural(len(pending), "Workflow"))
			sleep(ctx, reactionPollPeriod)
		}
	}
	return again, ctx.Err()
}

// reaction gives an empty outcome while Argo may yet react.
func (f *freer) reaction(ctx context.Context, h *hungWorkflow, overdue bool) (freeOutcome, error) {
	if f.options.Wait == 0 {
		return freeOutcome{word: outcomeWritten}, nil
	}
	hang, err := f.diagnose(ctx, h)
	switch {
	case errors.Is(err, mend.ErrGone):
		return freeOutcome{word: outcomeDeleted, text: "is gone."}, nil
	case err != nil:
		return freeOutcome{}, fmt.Errorf("it was written, but could not be read again: %w", err)
	case hang.Stall != nil:
		return f.stillHung(h, hang, overdue), nil
	case hang.Workflow.Completed():
		return ended(h, hang), nil
	}
	// After an End only the exit handler can run, and the Workflow's outcome is worth waiting for.
	reacted := hang.Workflow.ResourceVersion != h.written && h.shown.Action != stall.End
	if !reacted && !overdue {
		return freeOutcome{}, nil
	}
	return freeOutcome{word: outcomeRunning, text: "is no longer stalled, and is waiting for " + free.WaitsFor(hang) + "."}, nil
}

func ended(h *hungWorkflow, hang *mend.Hang) freeOutcome {
	phase := hang.Workflow.Status.Phase
	outcome := freeOutcome{word: outcomeEnded, phase: phase, text: "has ended as " + string(phase) + "."}
	if phase.Bad() && h.shown.ThenRetry {
		outcome.text += " To run what is left: wfmend retry " + nameAndNamespace(h.metadata.Name, h.metadata.Namespace)
	}
	return outcome
}

// stillHung goes on to another plan only for a proven cause, since a controller that is slow looks like the others.
func (f *freer) stillHung(h *hungWorkflow, hang *mend.Hang, overdue bool) freeOutcome {
	outcome := freeOutcome{word: outcomeHangs, text: "is still stalled: " + hang.Stall.Evidence + ".", hang: hang}
	next, err := free.NewPlan(hang, f.Now())
	settled := f.Now().After(hang.QuietSince.Add(unprovenSettleTime))
	if err == nil && settled && hang.Stall.Proven && f.hasCause(hang) && !next.Summary().Same(h.shown) {
		outcome.text, outcome.next = "has come to another hang.", next
	} else if !overdue {
		return freeOutcome{}
	}
	return outcome
}

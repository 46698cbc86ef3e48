package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
)

const (
	// writeTimeout bounds all the requests for one Workflow. An API server gives up on a request after as long.
	writeTimeout   = time.Minute
	interruptGrace = 2 * time.Second
)

var errOutage = errors.New("the server has failed; once it is back, run the command again to do the rest")

// WriteOptions are common to repair and undo.
type WriteOptions struct {
	DryRun bool
	// Confirm asks before the first write.
	Confirm bool
	// PerSecond and MaxRearchives are lifted by zero.
	PerSecond     float64
	MaxRearchives int
}

// operation is what differs between repair and undo.
type operation struct {
	// As in "repair", "Repaired" and "repaired".
	verb, done, outcome string
	examine             examiner
	commit              examiner
	// rows lists a result, with this outcome on each row that is, or would be, written.
	rows func(result *mend.Result, outcome string) []Row
}

// planned is a Workflow to write. It holds no JSON, so the plan stays small.
type planned struct {
	*target
	workflow *argo.Workflow
}

// tally counts what was, or would be, written.
type tally struct {
	workflows, nodes int
	// objections are Workflows in which only the ledger changes.
	objections int
}

func (t *tally) add(nodes int) {
	if nodes == 0 {
		t.objections++
	} else {
		t.workflows, t.nodes = t.workflows+1, t.nodes+nodes
	}
}

func (t tally) summary(change, record string, seen int) string {
	text := fmt.Sprintf("%s %s in %d of %s.", change, plural(t.nodes, "node"), t.workflows, plural(seen, "Workflow"))
	if t.objections > 0 {
		text += fmt.Sprintf(" %s a pod's evidence against a repair in %s.", record, plural(t.objections, "Workflow"))
	}
	return text
}

func (j *Job) write(ctx context.Context, op operation, options WriteOptions) error {
	if j.files == nil {
		return j.planAndCommit(ctx, op, options, newReport(j.Terminal, j.Format))
	}
	options.Confirm = false
	listFormat := cmp.Or(j.Format, YAML)
	if options.DryRun || !listFormat.structured() {
		options.DryRun = true // No file is ever written, so a table alone must not claim a change.
		return j.planAndCommit(ctx, op, options, newReport(j.Terminal, j.Format))
	}
	// The changed Workflows are the output, so the table goes beside it.
	err := j.planAndCommit(ctx, op, options, newReport(j.Terminal.aside(), Table))
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return cmp.Or(j.files.printList(j.Terminal, listFormat), err)
}

// planAndCommit first plans everything, so that it can ask, and then reads each Workflow again to change it.
func (j *Job) planAndCommit(ctx context.Context, op operation, options WriteOptions, out *report) error {
	plan, counts, err := j.plan(ctx, op, options, out)
	if err != nil {
		out.flush()
		return err
	}
	summary := counts.summary("Would "+op.verb, "Would record", j.seen)
	if !options.DryRun {
		if options.Confirm && len(plan) > 0 {
			if err := j.Terminal.confirm(ctx, summary+" Go ahead?"); err != nil {
				if j.Format.structured() {
					_ = out.close("", ending{Problems: j.problems}) // The refusal is the error to report.
				}
				return err
			}
		}
		counts, err = j.commitAll(ctx, op, plan, newPace(options), out)
		summary = counts.summary(op.done, "Recorded", j.seen)
	}
	j.Terminal.endProgress()
	return cmp.Or(out.close(summary+j.remarks("could not be changed"), ending{Problems: j.problems}), err, j.checkWritten())
}

func (j *Job) plan(ctx context.Context, op operation, options WriteOptions, out *report) (plan []planned, counts tally, err error) {
	preview := newReport(j.Terminal.aside(), Table)
	defer preview.flush()
	err = j.walk(ctx, op.examine, func(t *target, result *mend.Result) error {
		if result.Excluded != "" && len(j.Query.Names) > 0 {
			j.Terminal.Warn("Workflow %s is left alone: %s", result.Workflow.Key(), result.Excluded)
		}
		if result.Change != nil {
			t.raw = nil
			identity := argo.Metadata{Namespace: result.Workflow.Namespace, Name: result.Workflow.Name, UID: result.Workflow.UID}
			plan = append(plan, planned{t, &argo.Workflow{Metadata: identity}})
			counts.add(len(result.Change.Entries))
		}
		if err := tooLarge(result); err != nil && !options.DryRun {
			j.noteProblem(result.Workflow.Metadata, t.origin, err)
		}
		switch {
		case options.DryRun || result.Change == nil:
			return out.addAll(op.rows(result, "would "+op.verb))
		case options.Confirm:
			j.Terminal.endProgress()
			return preview.addAll(op.rows(result, "would "+op.verb))
		}
		return nil
	})
	return plan, counts, err
}

// tooLarge makes an error of a hold for size, as when the server refuses the patch: a proven repair was
// asked for, and will never be made.
func tooLarge(result *mend.Result) error {
	for _, finding := range result.Findings {
		if finding.Reason == v1alpha1.ReasonTooLarge {
			return errors.New("its repairs are held: " + finding.Evidence[0])
		}
	}
	return nil
}

func (j *Job) commitAll(ctx context.Context, op operation, plan []planned, pace *pace, out *report) (counts tally, err error) {
	for i, p := range plan {
		j.Terminal.progress("%d of %d Workflows written", i, len(plan))
		result, err := j.commit(ctx, op, p, pace)
		if result != nil && (result.Patched || len(result.Written) > 0) {
			counts.add(len(result.Written))
		}
		switch {
		case err == nil:
			if err := out.addAll(op.rows(result, op.outcome)); err != nil {
				return counts, err
			}
		case p.memory.Unconfirmed():
			j.noteProblem(p.workflow.Metadata, p.origin, fmt.Errorf("its patch got no answer, and may have been stored: %v", advise(err))) //nolint:errorlint // It has its advice already.
		case ctx.Err() != nil:
			j.noteStop(plan[i:])
			return counts, ctx.Err()
		default:
			j.noteProblem(p.workflow.Metadata, p.origin, err)
		}
		if ctx.Err() != nil || isOutage(err) {
			j.noteStop(plan[i+1:])
			return counts, cmp.Or(ctx.Err(), errOutage)
		}
	}
	return counts, nil
}

func (j *Job) commit(ctx context.Context, op operation, p planned, pace *pace) (result *mend.Result, err error) {
	defer func() { p.raw = nil }()
	mender := j.mender(p.target)
	if j.files != nil {
		p.memory.ArchivedSince = time.Unix(0, 0) // No archiver can be at work on a file.
	} else if err := pace.wait(ctx, !p.memory.ArchivedSince.IsZero() && p.policy.Rearchive); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	// An interrupt waits a moment for this one write, so that the output tells what was done.
	writing, cancelWriting := mend.WithGrace(ctx, interruptGrace)
	defer cancelWriting()
	for settled := false; !settled; settled = result.Outcome != mend.Deferred {
		if result != nil {
			sleep(ctx, result.RetryAt.Sub(j.Now()))
		}
		if p.raw, err = p.source.Reload(ctx, p.workflow); err != nil {
			return nil, err
		}
		if result, err = op.commit(writing, mender, p.target); err != nil {
			return result, cmp.Or(ctx.Err(), err)
		}
	}
	if result.Patched && result.Rearchives() {
		pace.rearchived(p)
	}
	if p.cluster != nil && len(result.Written) > 0 {
		if err := p.cluster.AnnounceWritten(writing, result); err != nil {
			j.Terminal.Warn("Workflow %s was written, but its Event was not: %v", p.workflow.Key(), err)
		}
	}
	return result, nil
}

// checkWritten fails the run if any Workflow did. In files, one that cannot be read is only passed through.
func (j *Job) checkWritten() error {
	if len(j.problems) > 0 && (j.files == nil || j.refused) {
		return errors.New(plural(len(j.problems), "Workflow") + " could not be changed")
	}
	return j.checkJudged()
}

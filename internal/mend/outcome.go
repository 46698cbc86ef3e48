package mend

import "errors"

// Outcome says how a call to a Mender ended, so that no caller has to guess it from the error.
type Outcome int

const (
	// Judged means that the findings are complete, and that nothing was written.
	Judged Outcome = iota
	// Patched means that the change is stored.
	Patched
	// Deferred means that the write must wait until Result.RetryAt or, beside an error, for the Gate.
	Deferred
	// Gone means that the Workflow no longer exists.
	Gone
	// Unreadable means a fault in the Workflow itself. There are no findings.
	Unreadable
	// ReadFailed means that the Workflow, its nodes or its pods could not be read. There are no findings.
	ReadFailed
	// WriteFailed means that the findings stand, and that their change was refused or may not be stored.
	WriteFailed
)

// fail sets the outcome for an error, which is fallback unless the error says otherwise.
func (r *Result) fail(fallback Outcome, err error) error {
	switch {
	case err == nil:
	case errors.Is(err, ErrGone):
		r.Outcome = Gone
	case IsUnreadable(err):
		r.Outcome = Unreadable
	default:
		r.Outcome = fallback
	}
	return err
}

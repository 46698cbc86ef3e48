package rules

import (
	"slices"

	"github.com/wfmend/wfmend/internal/engine"
)

// atStandstill reports that another pass of Argo's controller would change nothing.
func atStandstill(in input) bool {
	pass := in.NextPass()
	// Argo acts on a stop, and on the end of a suspension, whatever is in the way.
	return in.Definition.Shutdown == "" && !in.Definition.Suspended && len(pass.Advances) == 0 &&
		!slices.ContainsFunc(pass.Starts, func(start engine.Start) bool { return !waitsForAbandonedOutput(in, start) })
}

// waitsForAbandonedOutput reports a step that cannot start because Argo looks for an output that it needs
// in the extra attempt that it made after the retry, and then abandoned.
func waitsForAbandonedOutput(in input, start engine.Start) bool {
	missing := start.LacksOutput(in.Graph)
	if missing == nil {
		return false
	}
	attempt := missing.Source.LastAttempt()
	return attempt != nil && attempt.Type.Group() && !attempt.ClosedByArgo()
}

package stall

import (
	"fmt"

	"github.com/wfmend/wfmend/api/v1alpha1"
)

// unlinkedTask finds a task that Argo did not link to the one before it, because that ended without
// naming its last steps. Argo finds a DAG's phase by following those links.
func unlinkedTask(in Input) *Stall {
	unlinked := in.NextPass().Unlinked
	if len(unlinked) == 0 {
		return nil
	}
	return toEnd(in, Stall{
		Reason:   v1alpha1.ReasonUnlinkedTask,
		Evidence: fmt.Sprintf("the task %q is not linked to the tasks before it, so Argo cannot work out how %q ended", unlinked[0].Label(), unlinked[0].Parent.Label()),
		Advice:   "Adding the link could hide a failure. " + endsIt,
	})
}

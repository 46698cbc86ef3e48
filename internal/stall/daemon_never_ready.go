package stall

import (
	"fmt"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/facts"
)

// daemonNeverReady finds a daemon of which one container ended before Argo saw them all ready. Nothing restarts that
// container, and the others run on, so the pod neither becomes ready nor ends.
func daemonNeverReady(in Input, wait facts.Wait) *Stall {
	if wait.Pod == nil || wait.Node == nil || len(wait.Pod.Ended) == 0 || workHasEnded(wait) {
		return nil
	}
	if template := in.Definition.Template(wait.Node); template == nil || !template.Daemon {
		return nil
	}
	return &Stall{
		Reason:   v1alpha1.ReasonDaemonBlocks,
		Evidence: fmt.Sprintf("the daemon %q can never become ready now that its container %q has ended", wait.Node.Label(), wait.Pod.Ended[0].Name),
		Advice:   "Read that container's log first. " + endsWithDaemons,
		Remedy:   Remedy{Action: End},
		Proven:   true, Since: wait.Pod.LastEnd(),
	}
}

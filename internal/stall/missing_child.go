package stall

import "fmt"

// missingChild finds a link to a node that does not exist, as after failFast or a memoized resubmit. Argo
// takes that node for one that is still running. It has no reason of its own.
func missingChild(in Input) *Stall {
	pass := in.NextPass()
	if len(pass.Stuck) == 0 || len(pass.Dangling) == 0 {
		return nil
	}
	absent := "Argo never created"
	if in.Workflow.Resubmitted() {
		absent = "`argo resubmit --memoized` left out"
	}
	return toEnd(in, Stall{
		Evidence: fmt.Sprintf("%q links to a step that %s, and %q waits for that step", pass.Dangling[0].Label(), absent, pass.Stuck[0].Label()),
		Advice:   "Removing the link could hide a failure. " + endsIt,
	})
}

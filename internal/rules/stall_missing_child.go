package rules

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// missingChild finds a link to a node that Argo never created, as when failFast ends a template between the
// two. Argo takes that node for one that is still running. It has no reason of its own.
func missingChild(in input) *stall {
	pass := in.NextPass()
	if len(pass.Stuck) == 0 || len(pass.Dangling) == 0 {
		return nil
	}
	found := &stall{
		evidence: fmt.Sprintf("%q links to a step that Argo never created, and %q waits for that step", pass.Dangling[0].Label(), pass.Stuck[0].Label()),
		advice:   adviseStop(in, "The link cannot be removed safely here."),
	}
	// Outside a replaced attempt, the link may be all that keeps Argo from overlooking the template's failure.
	mayHideFailure := slices.ContainsFunc(pass.Dangling, func(node *argo.Node) bool { return !inReplacedAttempt(in, node) })
	if mayHideFailure || !in.Workflow.NodesAreInline() {
		return found
	}
	var operations []operation
	for _, node := range pass.Dangling {
		// Each removal shifts the links after it.
		for at, child := range slices.Backward(node.Children) {
			if in.Graph.ByID[child] == nil {
				path := nodePath(node, "children/"+strconv.Itoa(at))
				operations = append(operations, operation{"test", path, child}, operation{Op: "remove", Path: path})
			}
		}
	}
	found.advice = v1alpha1.Advice{
		Text:    "Remove the link. The step that it names does not run, and Argo ends the DAG with the phase that its tasks give it.",
		Command: patchCommand(in.Workflow, operations...),
	}
	return found
}

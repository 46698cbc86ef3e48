package retry

import (
	"fmt"

	"github.com/wfmend/wfmend/internal/argo"
)

// Cause is why a step runs in the retry.
type Cause string

// The causes.
const (
	Failed        Cause = "failed"
	Interrupted   Cause = "interrupted"
	Unfinished    Cause = "unfinished"
	Missing       Cause = "missing"
	Due           Cause = "due"
	Outdated      Cause = "outdated"
	Named         Cause = "from"
	Follows       Cause = "follows"
	StartsOver    Cause = "starts-over"
	Daemon        Cause = "daemon"
	MissingOutput Cause = "missing-output"
	NewList       Cause = "new-parameter"
	FailFast      Cause = "fail-fast"
	Unlinked      Cause = "unlinked"
	Hook          Cause = "hook"
	ExitHandler   Cause = "exit-handler"
)

var sentences = map[Cause]string{
	Failed:      "it failed",
	Interrupted: "it was stopped before it could end",
	Unfinished:  "it never ended",
	Missing:     "it has yet to run",
	Due:         "it was omitted, but its dependencies are now met",
	Outdated:    "it was decided before an earlier retry ran again what it follows",
	Named:       "--from names it",
	Follows:     "it follows a step that runs again",
	StartsOver:  "the template around it has to start over",
	Daemon:      "it is a daemon, which the repeated work may use",
	NewList:     "a new parameter changes its loop or its DAG's target",
	FailFast:    "failFast would end its template over a failure that is kept",
	Unlinked:    "Argo has lost its link to it",
	Hook:        "it is a hook, and its condition is checked again",
	ExitHandler: "it is the exit handler",
}

// Reason is a Cause, with the other step that it is about.
type Reason struct {
	Cause Cause
	Step  string
}

func (r Reason) String() string {
	switch {
	case r.Cause == Follows && r.Step != "":
		return fmt.Sprintf("it follows %q", r.Step)
	case r.Cause == MissingOutput:
		return fmt.Sprintf("it failed, and %q needs its output", r.Step)
	}
	return sentences[r.Cause]
}

func follows(node *argo.Node) Reason {
	return Reason{Cause: Follows, Step: stepAround(node).Call().Step}
}

// inheritedReason is for a node that is removed with its parent.
func (p *planner) inheritedReason(node *argo.Node) Reason {
	switch reason := p.reasons[node.Parent.Index]; {
	case node.Role == argo.RoleHook && reason.Cause != ExitHandler:
		return Reason{Cause: Hook}
	case reason.Cause == Failed || reason.Cause == Interrupted || reason.Cause == Unfinished:
		return Reason{Cause: StartsOver}
	default:
		return reason
	}
}

// ownReason is for a node that runs again for what it is itself.
func (p *planner) ownReason(node *argo.Node) Reason {
	switch {
	case p.named[node.Index]:
		return Reason{Cause: Named}
	case p.changes.reshapes(node):
		return Reason{Cause: NewList}
	case p.isDaemon(node) && !p.phase(node).Bad():
		return Reason{Cause: Daemon}
	case p.interrupted(node):
		return Reason{Cause: Interrupted}
	case p.phase(node).Bad():
		return Reason{Cause: Failed}
	case p.outdated[node.Index]:
		return Reason{Cause: Outdated}
	}
	return Reason{Cause: Unfinished}
}

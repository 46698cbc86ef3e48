package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
)

// readsTrue holds for a node of which a template reads nothing, or only what it would read in a first run.
func (d inspection) readsTrue(node *argo.Node) string { return d.misleads(node, d.past) }

func (s *State) misleads(node *argo.Node, past Past) string {
	switch {
	case node.Parent == nil && s.definition.GlobalOutputs:
		return "it has global outputs, which a retry keeps from steps that it deletes"
	case past.StoppedDaemons[node]:
		return fmt.Sprintf("the daemon %q is no longer running, although the template around it goes on", node.Label())
	case s.unfulfilled(node) || !s.mayBeRead(node):
		return ""
	case node.Type == argo.TypeRetry && s.endsOnWrongAttempt(node):
		return fmt.Sprintf("what follows %q would read an attempt that Argo made by mistake", node.Label())
	case (node.Type == argo.TypeSteps || node.Type == argo.TypeDAG) && s.phase(node).Bad() && node.Outputs.Any():
		return fmt.Sprintf("%q has failed, and still has the outputs of an earlier run", node.Label())
	}
	return ""
}

// mayBeRead is false for the root and for hooks, which no template can name.
func (s *State) mayBeRead(node *argo.Node) bool {
	call := node.Call()
	if call.Boundary == nil || call.Role == argo.RoleHook {
		return false
	}
	template := s.definition.Template(call.Boundary)
	return template == nil || template.MayRead(call.Step)
}

// openTime is when a task that others read was open. A zero From means never.
type openTime struct{ From, Until time.Time }

func (t openTime) with(other openTime) openTime {
	return openTime{argo.Earliest(t.From, other.From), argo.Latest(t.Until, other.Until)}
}

func (t openTime) includes(moment time.Time) bool {
	return !t.From.IsZero() && !moment.Before(t.From) && moment.Before(t.Until)
}

// markEarlyReaders marks, by Node.Index, the tasks that began while one that they may read was open. Argo waits only for
// the tasks that one needs directly, but lets it read all those before them, which a retry can have reopened.
func (s *State) markEarlyReaders(group *argo.Node, early []bool) {
	template := s.definition.Template(group)
	if group.Type != argo.TypeDAG || template == nil {
		return
	}
	// upTo has, for each task, when it or any before it was open.
	upTo, before := map[*argo.Node]openTime{}, map[*argo.Node]openTime{}
	s.eachInOrder(group, func(need, task *argo.Node) {
		if _, known := upTo[need]; !known {
			upTo[need] = before[need].with(readWhileOpen(need, template))
		}
		before[task] = before[task].with(upTo[need])
		early[task.Index] = early[task.Index] || before[task].includes(task.StartedAt)
	})
}

// endOfTime is later than any timestamp.
var endOfTime = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)

// readWhileOpen leaves out a template of which only the outputs are read, since a retry keeps those. It does not leave
// out a loop, because Argo gathers only the outputs of the items that have succeeded.
func readWhileOpen(task *argo.Node, template *argo.Template) openTime {
	switch {
	case !task.Type.Group() || task.Daemoned:
		return openTime{}
	case !template.MayReadStatus(task.Step) && (task.Type != argo.TypeTaskGroup || !template.MayRead(task.Step)):
		return openTime{}
	case task.Phase.Open() || task.Type == argo.TypeTaskGroup && slices.ContainsFunc(task.Members, isOpen):
		return openTime{task.StartedAt, endOfTime}
	}
	return openTime{task.StartedAt, task.FinishedAt}
}

func isOpen(node *argo.Node) bool { return node.Phase.Open() }

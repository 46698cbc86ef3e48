package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
)

// readsTrue holds for a node of which a template reads nothing, or only what it would read in a first run.
func (d inspection) readsTrue(node *argo.Node) string {
	hasOutputs := (node.Type == argo.TypeSteps || node.Type == argo.TypeDAG) && node.Outputs.Any()
	switch {
	case d.ranWithout(node):
		return fmt.Sprintf("a retry reopened the template around the daemon %q, and did not start that again", node.Label())
	case d.failures[node.Index].Cause == node && d.mayLackWork(node) && d.definition.ReadsFailures():
		return fmt.Sprintf("`workflow.failures` would lack what failed in %q", node.Label())
	case d.unfulfilled(node) || !d.mayBeRead(node):
		return ""
	case hasOutputs && d.phase(node).Bad():
		return fmt.Sprintf("%q has failed, and still has the outputs of an earlier run", node.Label())
	case (node.Phase.Open() || node.Repaired()) && d.showsOpenness(node):
		return fmt.Sprintf("its template may have read %q while the retry had that open", node.Label())
	}
	return ""
}

func (d inspection) ranWithout(daemon *argo.Node) bool {
	return daemon.WasDaemon() && daemon.Boundary != nil && daemon.StartedAt.Before(cmp.Or(d.past.Starts[daemon.Boundary], daemon.Boundary.StartedAt))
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
	if group.Type != argo.TypeDAG {
		return
	}
	// before has, for each task, when any of those before it was open.
	before := map[*argo.Node]openTime{}
	s.eachInOrder(group, func(need, task *argo.Node) {
		open := s.readWhileOpen(need)
		early[task.Index] = early[task.Index] || open.includes(task.StartedAt) || before[need].includes(task.StartedAt)
		if s.wasReset(need) {
			open.Until = open.Until.Add(time.Second) // Argo can close it in the second, or the pass, in which it was read.
		}
		before[task] = before[task].with(before[need]).with(open)
	})
}

// endOfTime is later than any timestamp.
var endOfTime = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)

// showsOpenness reports a group of which a template reads something that differs while it is open. A retry keeps a
// group's outputs, but Argo gathers those of a loop only from the items that have succeeded.
func (s *State) showsOpenness(group *argo.Node) bool {
	step, template := s.definition.Step(group), s.definition.Template(group.Call().Boundary)
	if !group.Type.Group() || step == nil || template == nil {
		return false
	}
	return template.MayReadStatus(step) || step.Loops() && template.MayRead(step.Name)
}

func (s *State) readWhileOpen(task *argo.Node) openTime {
	switch {
	case task.Daemoned || !s.showsOpenness(task):
		return openTime{}
	case task.Phase.Open() || task.Type == argo.TypeTaskGroup && slices.ContainsFunc(task.Members, isOpen):
		return openTime{task.StartedAt, endOfTime}
	}
	return openTime{task.StartedAt, task.FinishedAt}
}

func isOpen(node *argo.Node) bool { return node.Phase.Open() }

package facts

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wfmend/wfmend/internal/argo"
)

const lacksTemplate = "its template cannot be found, so its work cannot be counted"

// members works out a group's outcome from what is in it.
type members struct {
	graph      *argo.Graph
	definition *argo.Definition
	lineage    *Lineage
	// outcomes must have those of the group's members.
	outcomes Outcomes
	// blindDecisions has the `depends` of tasks, evaluated with no phase known.
	blindDecisions map[*argo.Task]*argo.Decision
}

// tally keeps the weightiest thing that a group's members say.
type tally struct {
	Outcome
	// excused is a member that failed, and was allowed to.
	excused *argo.Node
}

func (t *tally) excuse(member *argo.Node) {
	if t.excused == nil || StoppedByShutdown(member) {
		t.excused = member
	}
}

func (t *tally) add(o Outcome) {
	if weight(o) > weight(t.Outcome) {
		t.Outcome = o
	}
}

// weight puts an unknown pod above a failure: the groups around such a pod wait for it.
func weight(o Outcome) int {
	switch {
	case o.Doubt == PodUnknown:
		return 4
	case o.Phase.Bad():
		return 3
	case o.Doubt == Contradicted:
		return 2
	case o.lacksProof():
		return 1
	}
	return 0
}

// outcome holds what is in a group against what its template requires.
func (m *members) outcome(group *argo.Node) Outcome {
	if group.Memoization.Hit {
		return proven(argo.Succeeded, "its result came from the cache")
	}
	if m.lostSuccesses(group) {
		return contradicted("the retry deleted work in or after it that had succeeded, so what is missing may not have failed")
	}
	t := &tally{Outcome: proven(argo.Succeeded, "all its work is there and succeeded")}
	switch group.Type {
	case argo.TypeSteps:
		m.tallySteps(t, group)
	case argo.TypeStepGroup:
		m.tallyStepGroup(t, group)
	case argo.TypeDAG:
		m.tallyDAG(t, group)
	case argo.TypeTaskGroup:
		m.tallyLoop(t, group, m.definition.Step(group), group.MembersIn(argo.RoleItem), group.Label())
	default:
		m.tallyAttempts(t, group)
	}
	m.tallyExtras(t, group)
	m.tallyTemplate(t, group)
	// Argo hands a member's Error on through DAGs, loops and retries, but not through steps.
	if t.Phase == argo.Error && (group.Type == argo.TypeSteps || group.Type == argo.TypeStepGroup) {
		t.Phase = argo.Failed
	}
	return t.Outcome
}

// lostSuccesses reports that --restart-successful, or a stopped daemon's restart, emptied a group.
// Argo keeps the old progress of a group that has nothing left to count.
func (m *members) lostSuccesses(group *argo.Node) bool {
	progress, _ := argo.ParseProgress(group.Progress)
	onlyHooks := !slices.ContainsFunc(group.Members, func(member *argo.Node) bool { return !RunsOutside(member) })
	return (m.lineage.history[group.Index].firstStart.IsZero() || onlyHooks) && progress.Done > 0 && !m.abandoned(group)
}

// tallyExtras looks at what no template accounts for.
func (m *members) tallyExtras(t *tally, group *argo.Node) {
	if odd := m.oddAfter(group); odd != nil && t.Doubt != PodUnknown {
		// It may stand for work that seems missing, so not even a failure is proven.
		t.Outcome = oddMember(odd)
	}
	if group.Dangling {
		t.add(contradicted("it lists a member that does not exist"))
	}
	for _, member := range group.Members {
		o := m.memberOutcome(member)
		switch {
		case o.Doubt == PodUnknown:
			t.add(o)
		case member.Role == argo.RoleStray:
			// Required work may only seem missing, so not even a failure is proven.
			if t.Doubt != PodUnknown {
				t.Outcome = contradicted(fmt.Sprintf("%q lies in it under a name that fits no step", member.Label()))
			}
		case member.Role == argo.RoleHook && weight(o) > 0:
			t.add(lacksProof(fmt.Sprintf("its hook %q did not succeed", member.Label())))
		}
	}
}

// oddAfter finds an odd node among the group's members, or one without a place that follows them.
func (m *members) oddAfter(group *argo.Node) *argo.Node {
	for _, node := range append([]*argo.Node{group}, group.Members...) {
		if node.Odd() {
			return node
		}
		if at := slices.IndexFunc(node.Next, func(next *argo.Node) bool { return next.Odd() && next.Parent == nil }); at >= 0 {
			return node.Next[at]
		}
	}
	return nil
}

// tallyTemplate looks at the ways in which Argo fails a group although continueOn or depends excuse
// every failure in it, and at those that need no failure.
func (m *members) tallyTemplate(t *tally, group *argo.Node) {
	if t.excused != nil {
		if t.Phase == argo.Succeeded {
			t.Why = fmt.Sprintf("all its work is there, and the failure of %q in it is allowed", t.excused.Label())
		}
		if StoppedByShutdown(t.excused) {
			t.add(lacksProof(fmt.Sprintf("%q in it was cut short when the Workflow was stopped", t.excused.Label())))
		}
	}
	if failure := m.failsFast(group); failure != nil {
		t.add(lacksProof(fmt.Sprintf("%q did not succeed, and failFast overrides whatever allows that", failure.Label())))
	}
	template := m.definition.Template(group)
	// A group that waits for a lock, or is memoized, runs in phase Pending, in which a timeout fails it.
	if template != nil && bool(template.Timeout || template.PendingTimeout) && (bool(template.Locks || template.Memoized) || group.Phase == argo.Pending) {
		t.add(lacksProof("its work succeeded, but its template has a timeout that it may have passed"))
	}
	boundary := group.Type == argo.TypeSteps || group.Type == argo.TypeDAG
	if boundary && template != nil && !template.Outputs.CoveredBy(group.Outputs) {
		t.add(Outcome{Doubt: LacksOutputs, Why: "its work succeeded, but it lacks the outputs that it declares"})
	}
}

// failsFast returns a node over which Argo would fail this group because its template has failFast. Argo
// counts every attempt and hook, and fails the last step group along with the steps template.
func (m *members) failsFast(group *argo.Node) *argo.Node {
	boundary := group
	if group.Role == argo.RoleStepGroup {
		boundary = group.Parent
	}
	template := m.definition.Template(boundary)
	if template == nil || !template.FailFast || boundary.Type != argo.TypeSteps && boundary.Type != argo.TypeDAG {
		return nil
	}
	for at := group.Index + 1; at < group.End; at++ {
		node := m.graph.Nodes[at]
		if outcome := m.outcomes[at]; node.Boundary == boundary && (outcome.Phase.Bad() || outcome.Doubt != NoDoubt) {
			return node
		}
		if node.Boundary != boundary {
			at = node.End - 1
		}
	}
	return nil
}

// StoppedByShutdown reports a node that Argo failed because of `argo stop` or `argo terminate`.
func StoppedByShutdown(node *argo.Node) bool {
	return node.Phase.Bad() &&
		(strings.HasPrefix(node.Message, "workflow shutdown") || strings.HasPrefix(node.Message, "Stopped with strategy"))
}

// memberOutcome is a member's outcome, in the words of the group around it.
func (m *members) memberOutcome(member *argo.Node) Outcome {
	o := m.outcomes[member.Index]
	switch {
	case o.Doubt == PodUnknown:
		o.Why = fmt.Sprintf("it waits for %q, whose pod's outcome is unknown", member.Label())
	case o.Doubt != NoDoubt:
		o.Why = fmt.Sprintf("the outcome of %q in it is unproven", member.Label())
	case o.Phase.Bad():
		o.Why = fmt.Sprintf("%q in it ended as %s", member.Label(), o.Phase)
	}
	return o
}

// abandoned reports a group that this run started and Argo then left. No retry has deleted anything from
// it, so whatever it lacks never ran.
func (m *members) abandoned(group *argo.Node) bool {
	started := group.StartedAt.Sub(m.lineage.runStart)
	return m.lineage.Retried() && !m.lineage.Reopened(group) && (started > resetSlack || started >= 0 && m.lineage.WorkedThisRun(group))
}

// missing is what it means that a group lacks some of its work.
func (m *members) missing(group *argo.Node, what string, mayFail bool) Outcome {
	switch {
	case m.abandoned(group):
	case mayFail:
		return lacksProof(what + " is missing, and was allowed to fail")
	case m.lineage.Reopened(group):
		return proven(argo.Failed, what+" did not succeed: it never ran, or `argo retry` removed it")
	}
	return proven(argo.Failed, what+" never ran")
}

func (m *members) tallySteps(t *tally, steps *argo.Node) {
	for _, member := range steps.Members {
		if member.Role == argo.RoleStepGroup {
			t.add(m.memberOutcome(member))
		}
	}
	template := m.definition.Template(steps)
	if template == nil || len(template.Steps) == 0 {
		t.add(lacksProof(lacksTemplate))
		return
	}
	for number := range template.Steps {
		if m.graph.Member(steps, argo.RoleStepGroup, number) == nil {
			t.add(m.missing(steps, fmt.Sprintf("its step group %d", number+1), false))
		}
	}
}

func (m *members) tallyStepGroup(t *tally, group *argo.Node) {
	byStep := map[string][]*argo.Node{}
	for _, member := range group.Members {
		if member.Role != argo.RoleStep && member.Role != argo.RoleItem {
			continue
		}
		byStep[member.Step] = append(byStep[member.Step], member)
		if m.definition.Step(member) == nil {
			m.tallyUnplanned(t, member)
		}
	}
	steps, known := m.definition.Steps(group)
	if !known {
		t.add(lacksProof(lacksTemplate))
	}
	for i := range steps {
		m.tallyLoop(t, group, &steps[i], byStep[steps[i].Name], steps[i].Name)
	}
}

// tallyUnplanned counts a member whose step is not known, and with it whether it may fail.
func (m *members) tallyUnplanned(t *tally, member *argo.Node) {
	o := m.memberOutcome(member)
	if o.Phase.Bad() {
		o = contradicted(o.Why + ", and no template says whether it may")
	}
	t.add(o)
}

// tallyLoop counts the nodes of one step, looped or not. In a DAG, continueOn excuses the whole loop
// and not its items.
func (m *members) tallyLoop(t *tally, group *argo.Node, step *argo.Step, nodes []*argo.Node, name string) {
	excusable := group.Type == argo.TypeStepGroup
	mayFail := excusable && step.MayFail()
	for _, node := range nodes {
		switch o := m.memberOutcome(node); {
		case excusable && step.Excuses(o.Phase):
			t.excuse(node)
		case mayFail && o.unproven():
			t.add(lacksProof(o.Why))
		default:
			t.add(o)
		}
	}
	if len(nodes) == 0 {
		t.add(m.missing(group, "its step "+strconv.Quote(name), mayFail))
		return
	}
	if nodes[0].Role != argo.RoleItem {
		return
	}
	count, known := 0, false
	if step != nil {
		count, known = step.Items()
	}
	if step != nil && m.abandoned(group) {
		count, known = m.definition.CurrentItems(step)
	}
	if last := nodes[len(nodes)-1]; len(nodes) < max(count, last.Number+1) {
		t.add(m.missing(group, "an item of "+strconv.Quote(name), mayFail))
	} else if !known {
		t.add(lacksProof(fmt.Sprintf("the length of the loop %q is not known, so a failed item may be gone", name)))
	}
}

func (m *members) tallyAttempts(t *tally, retry *argo.Node) {
	all := retry.MembersIn(argo.RoleAttempt)
	if len(all) == 0 {
		t.add(m.missing(retry, "its first attempt", false))
		return
	}
	last := all[len(all)-1]
	o := m.memberOutcome(last)
	if o.Phase == argo.Succeeded {
		t.Why = "its last attempt succeeded"
		return
	}
	for _, attempt := range all[:len(all)-1] {
		// Argo repeats a success only by mistake, and then abandons the extra attempt.
		if m.outcomes[attempt.Index].Phase == argo.Succeeded && !ClosedByArgo(last) {
			o = lacksProof(fmt.Sprintf("%q succeeded, and was followed by another attempt", attempt.Label()))
		}
	}
	if len(all) > 1 && !ClosedByArgo(last) && m.definition.PastRetryLimit(last) && o.Phase.Bad() {
		// The attempt before the extra one is the one that counted.
		if counted := m.memberOutcome(all[len(all)-2]); counted.Doubt != NoDoubt {
			o = counted
		}
	}
	t.add(o)
}

package facts

import (
	"fmt"
	"strconv"

	"github.com/wfmend/wfmend/internal/argo"
)

const lacksTemplate = "its template cannot be resolved, so its work cannot be counted"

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
type tally struct{ Outcome }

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
	t := &tally{proven(argo.Succeeded, "all its work is there and succeeded")}
	switch group.Type {
	case argo.TypeSteps:
		m.tallySteps(t, group)
	case argo.TypeStepGroup:
		m.tallyStepGroup(t, group)
	case argo.TypeDAG:
		m.tallyDAG(t, group)
	case argo.TypeTaskGroup:
		m.tallyLoop(t, m.definition.Step(group), items(group), group.Label(), false)
	default:
		m.tallyAttempts(t, group)
	}
	m.tallyExtras(t, group)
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
	return m.lineage.history[group.Index].firstStart.IsZero() && progress.Done > 0
}

// tallyExtras looks at what no template accounts for.
func (m *members) tallyExtras(t *tally, group *argo.Node) {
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
	template := m.definition.Template(group)
	boundary := group.Type == argo.TypeSteps || group.Type == argo.TypeDAG
	if boundary && template != nil && !template.Outputs.CoveredBy(group.Outputs) {
		t.add(Outcome{Doubt: LacksOutputs, Why: "its work succeeded, but it lacks the outputs that it declares"})
	}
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

// missing work failed and was deleted by a retry, or never ran.
func missing(what string, mayFail bool) Outcome {
	if mayFail {
		return lacksProof(what + " is missing, and was allowed to fail")
	}
	return proven(argo.Failed, what+" is required and missing")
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
			t.add(missing(fmt.Sprintf("the step group [%d]", number), false))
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
		m.tallyLoop(t, &steps[i], byStep[steps[i].Name], steps[i].Name, true)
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

func items(group *argo.Node) []*argo.Node {
	var nodes []*argo.Node
	for _, member := range group.Members {
		if member.Role == argo.RoleItem {
			nodes = append(nodes, member)
		}
	}
	return nodes
}

// tallyLoop counts the nodes of one step, looped or not. In a DAG, continueOn excuses the whole loop
// and not its items.
func (m *members) tallyLoop(t *tally, step *argo.Step, nodes []*argo.Node, name string, excusable bool) {
	mayFail := excusable && step.MayFail()
	for _, node := range nodes {
		switch o := m.memberOutcome(node); {
		case excusable && step.Excuses(o.Phase):
		case mayFail && o.unproven():
			t.add(lacksProof(o.Why))
		default:
			t.add(o)
		}
	}
	if len(nodes) == 0 {
		t.add(missing(strconv.Quote(name), mayFail))
		return
	}
	if nodes[0].Role != argo.RoleItem {
		return
	}
	count, known := 0, false
	if step != nil {
		count, known = step.Items()
	}
	if last := nodes[len(nodes)-1]; len(nodes) < max(count, last.Number+1) {
		t.add(missing("an item of "+strconv.Quote(name), mayFail))
	} else if !known {
		t.add(lacksProof(fmt.Sprintf("the length of the loop %q is not known, so a failed item may be gone", name)))
	}
}

func (m *members) tallyAttempts(t *tally, retry *argo.Node) {
	all := attempts(retry)
	if len(all) == 0 {
		t.add(missing("an attempt", false))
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
	t.add(o)
}

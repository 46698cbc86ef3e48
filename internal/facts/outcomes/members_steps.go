package outcomes

import (
	"fmt"
	"strconv"

	"github.com/wfmend/wfmend/internal/argo"
)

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
		t.add(m.missingFirst(group, "its step "+strconv.Quote(name), mayFail, m.definition.AlwaysWorks(step)))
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
		t.add(m.missingFirst(group, "an item of "+strconv.Quote(name), mayFail, m.definition.AlwaysWorks(step)))
	} else if !known {
		t.lacksWork = true
		t.add(lacksProof(fmt.Sprintf("the length of the loop %q is not known, so a failed item may be gone", name)))
	}
}

func (m *members) tallyAttempts(t *tally, retry *argo.Node) {
	all := retry.MembersIn(argo.RoleAttempt)
	if len(all) == 0 {
		template := m.definition.Template(retry)
		t.add(m.missingFirst(retry, "its first attempt", false, template != nil && !template.HasSteps()))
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
		if m.outcomes[attempt.Index].Phase == argo.Succeeded && !last.ClosedByArgo() {
			o = lacksProof(fmt.Sprintf("%q succeeded, and was followed by another attempt", attempt.Label()))
		}
	}
	if len(all) > 1 && !last.ClosedByArgo() && m.definition.PastRetryLimit(last) && o.Phase.Bad() {
		// The attempt before the extra one is the one that counted.
		if counted := m.memberOutcome(all[len(all)-2]); counted.Doubt != NoDoubt {
			o = counted
		}
	}
	if o.Phase == argo.Failed && m.definition.BackoffMayErr(retry) {
		o = lacksProof(fmt.Sprintf("Argo makes %q an Error if it cannot read its backoff", retry.Label()))
	}
	t.add(o)
}

package rules

import (
	"fmt"
	"strconv"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

const (
	lacksOutputs  = "its work succeeded, but it lacks the outputs that it declares"
	lacksTemplate = "its template cannot be resolved, so its work cannot be counted"
)

// tally keeps the weightiest thing that a group's members say.
type tally struct{ outcome }

func (t *tally) add(o outcome) {
	if weight(o) > weight(t.outcome) {
		t.outcome = o
	}
}

// weight puts an unknown pod above a failure: the groups around such a pod wait for it.
func weight(o outcome) int {
	switch {
	case o.hold == v1alpha1.ReasonPodUnknown:
		return 4
	case o.phase.Bad():
		return 3
	case o.hold != "" && !o.incomplete:
		return 2
	case o.incomplete:
		return 1
	}
	return 0
}

// askMembers holds what is in a group against what its template requires.
func (q *inquiry) askMembers(group *argo.Node) outcome {
	if group.Memoization.Hit {
		return proven(argo.Succeeded, "its result came from the cache")
	}
	if q.lostSuccesses(group) {
		return unproven("the retry deleted work in or after it that had succeeded, so what is missing may not have failed")
	}
	t := &tally{proven(argo.Succeeded, "all its work is there and succeeded")}
	switch group.Type {
	case argo.TypeSteps:
		q.tallySteps(t, group)
	case argo.TypeStepGroup:
		q.tallyStepGroup(t, group)
	case argo.TypeDAG:
		q.tallyDAG(t, group)
	case argo.TypeTaskGroup:
		q.tallyLoop(t, q.definition.Step(group), items(group), group.Label(), false)
	default:
		q.tallyAttempts(t, group)
	}
	q.tallyOddities(t, group)
	// Argo hands a member's Error on through DAGs, loops and retries, but not through steps.
	if t.phase == argo.Error && (group.Type == argo.TypeSteps || group.Type == argo.TypeStepGroup) {
		t.phase = argo.Failed
	}
	return t.outcome
}

// lostSuccesses reports that --restart-successful, or a stopped daemon's restart, emptied a group.
// Argo keeps the old progress of a group that has nothing left to count.
func (q *inquiry) lostSuccesses(group *argo.Node) bool {
	progress, _ := argo.ParseProgress(group.Progress)
	return q.history[group.Index].firstStart.IsZero() && progress.Done > 0
}

// tallyOddities looks at what no template accounts for.
func (q *inquiry) tallyOddities(t *tally, group *argo.Node) {
	if group.Dangling {
		t.add(unproven("it lists a member that does not exist"))
	}
	for _, member := range group.Members {
		o := q.said(member)
		switch {
		case o.hold == v1alpha1.ReasonPodUnknown:
			t.add(o)
		case member.Role == argo.RoleStray:
			// Required work may only seem missing, so not even a failure is proven.
			if t.hold != v1alpha1.ReasonPodUnknown {
				t.outcome = unproven(fmt.Sprintf("%q lies in it under a name that fits no step", member.Label()))
			}
		case member.Role == argo.RoleHook && weight(o) > 0:
			t.add(incomplete(fmt.Sprintf("its hook %q did not succeed", member.Label())))
		}
	}
	template := q.definition.Template(group)
	boundary := group.Type == argo.TypeSteps || group.Type == argo.TypeDAG
	if boundary && template != nil && !template.Outputs.CoveredBy(group.Outputs) {
		t.add(incomplete(lacksOutputs))
	}
}

// said is a member's outcome, in the words of the group around it.
func (q *inquiry) said(member *argo.Node) outcome {
	o := q.outcomes[member.Index]
	switch {
	case o.hold == v1alpha1.ReasonPodUnknown:
		o.why = fmt.Sprintf("it waits for %q, whose pod's outcome is unknown", member.Label())
	case o.hold != "":
		o.why = fmt.Sprintf("the outcome of %q in it is unproven", member.Label())
	case o.phase.Bad():
		o.why = fmt.Sprintf("%q in it ended as %s", member.Label(), o.phase)
	}
	return o
}

// missing work failed and was deleted by a retry, or never ran.
func missing(what string, mayFail bool) outcome {
	if mayFail {
		return incomplete(what + " is missing, and was allowed to fail")
	}
	return proven(argo.Failed, what+" is required and missing")
}

func (q *inquiry) tallySteps(t *tally, steps *argo.Node) {
	for _, member := range steps.Members {
		if member.Role == argo.RoleStepGroup {
			t.add(q.said(member))
		}
	}
	template := q.definition.Template(steps)
	if template == nil || len(template.Steps) == 0 {
		t.add(incomplete(lacksTemplate))
		return
	}
	for number := range template.Steps {
		if q.Graph.Member(steps, argo.RoleStepGroup, number) == nil {
			t.add(missing(fmt.Sprintf("the step group [%d]", number), false))
		}
	}
}

func (q *inquiry) tallyStepGroup(t *tally, group *argo.Node) {
	byStep := map[string][]*argo.Node{}
	for _, member := range group.Members {
		if member.Role != argo.RoleStep && member.Role != argo.RoleItem {
			continue
		}
		byStep[member.Step] = append(byStep[member.Step], member)
		if q.definition.Step(member) == nil {
			q.tallyUnplanned(t, member)
		}
	}
	steps, known := q.definition.Steps(group)
	if !known {
		t.add(incomplete(lacksTemplate))
	}
	for i := range steps {
		q.tallyLoop(t, &steps[i], byStep[steps[i].Name], steps[i].Name, true)
	}
}

// tallyUnplanned counts a member whose step is not known, and with it whether it may fail.
func (q *inquiry) tallyUnplanned(t *tally, member *argo.Node) {
	o := q.said(member)
	if o.phase.Bad() {
		o = unproven(o.why + ", and no template says whether it may")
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
func (q *inquiry) tallyLoop(t *tally, step *argo.Step, nodes []*argo.Node, name string, excusable bool) {
	mayFail := excusable && step.MayFail()
	for _, node := range nodes {
		switch o := q.said(node); {
		case excusable && step.Excuses(o.phase):
		case mayFail && o.hold == v1alpha1.ReasonUnproven:
			t.add(incomplete(o.why))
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
		t.add(incomplete(fmt.Sprintf("the length of the loop %q is not known, so a failed item may be gone", name)))
	}
}

func (q *inquiry) tallyAttempts(t *tally, retry *argo.Node) {
	all := attempts(retry)
	if len(all) == 0 {
		t.add(missing("an attempt", false))
		return
	}
	last := all[len(all)-1]
	o := q.said(last)
	if o.phase == argo.Succeeded {
		t.why = "its last attempt succeeded"
		return
	}
	for _, attempt := range all[:len(all)-1] {
		// Argo repeats a success only by mistake, and then abandons the extra attempt.
		if q.outcomes[attempt.Index].phase == argo.Succeeded && !closedByArgo(last) {
			o = incomplete(fmt.Sprintf("%q succeeded, and was followed by another attempt", attempt.Label()))
		}
	}
	t.add(o)
}

package rules

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts"
)

// blockingGroup finds reopened groups that keep a running Workflow from finishing. A wrong close makes
// Argo skip real work, and quiet is no proof: with Argo's controller down just after a retry, every
// reset group is Running and quiet. So Argo must be seen to have gone past the group.
var blockingGroup = Rule{
	Name:    v1alpha1.RuleBlockingGroup,
	applies: func(s subject) bool { return s.runningPast(s.blocksAt()) },
	check:   checkBlockingGroups,
	needs:   allPods,
}

func checkBlockingGroups(in input) []Finding {
	if facts.Waiting(in.Snapshot, in.Definition) {
		return nil
	}
	passed := passedGroups(in)
	var findings []Finding
	for i := 0; i < len(in.Graph.Nodes); i++ {
		if group := in.Graph.Nodes[i]; passed[group] != nil {
			findings = append(findings, closeTogether(in, group, passed[group])...)
			i = group.End - 1
		}
	}
	return findings
}

// closeTogether closes a group with the reopened ones in it, or none of them: one left open blocks too.
func closeTogether(in input, group, later *argo.Node) []Finding {
	var findings []Finding
	doubt := ""
	if in.Workflow.QueuedForLock() {
		doubt = "the Workflow's status lists a lock as awaited"
	}
	for _, node := range in.Graph.Nodes[group.Index:group.End] {
		if !in.Lineage().Reopened(node) {
			continue
		}
		finding := closing(in, node)
		finding.Evidence = append(finding.Evidence,
			fmt.Sprintf("a retry reopened it, and Argo went past it to run %q", later.Label()))
		if finding.Reason != "" {
			doubt = fmt.Sprintf("the outcome of %q, which must close with it, is unproven", node.Label())
		}
		findings = append(findings, finding)
	}
	for i := range findings {
		if f := &findings[i]; doubt != "" && f.Reason == "" {
			f.Verdict, f.Reason = v1alpha1.VerdictHold, v1alpha1.ReasonUnproven
			f.Evidence = slices.Concat([]string{doubt}, f.Evidence)
		}
	}
	return findings
}

// passedGroups maps each reopened group that Argo will never visit again to later work that shows it.
func passedGroups(in input) map[*argo.Node]*argo.Node {
	passed := map[*argo.Node]*argo.Node{}
	// Of the fresh work downstream of a node, the first and last in Graph.Nodes suffice: what is inside
	// a group is one range there.
	first, last := make([]*argo.Node, len(in.Graph.Nodes)), make([]*argo.Node, len(in.Graph.Nodes))
	reach := func(from, work *argo.Node) {
		if work != nil && (first[from.Index] == nil || work.Index < first[from.Index].Index) {
			first[from.Index] = work
		}
		if work != nil && (last[from.Index] == nil || work.Index > last[from.Index].Index) {
			last[from.Index] = work
		}
	}
	for _, node := range slices.Backward(in.Graph.Flow) {
		if node.Type.Work() && !node.StartedAt.Before(in.Workflow.Status.StartedAt) && !node.FinishedAt.IsZero() {
			reach(node, node)
		}
		for _, next := range node.Next {
			reach(node, first[next.Index])
			reach(node, last[next.Index])
		}
		for _, work := range []*argo.Node{first[node.Index], last[node.Index]} {
			outside := work != nil && (work.Index < node.Index || work.Index >= node.End)
			if outside && in.Lineage().Reopened(node) && !in.Lineage().WorkedThisRun(node) && !awaited(in, node, passed) {
				passed[node] = work
			}
		}
	}
	return passed
}

// awaited reports whether a task that depends on the group has yet to start or finish: Argo comes back
// to the group for it. Dependents come later in the flow, so passed has them already.
func awaited(in input, group *argo.Node, passed map[*argo.Node]*argo.Node) bool {
	call := group.Call()
	if call.Parent == nil || call.Role != argo.RoleStep || call.Parent.Type != argo.TypeDAG {
		// Argo walks steps in order whenever it visits them, so only a DAG can pass a group by.
		return true
	}
	dag := in.Definition.DAG(call.Parent)
	if dag == nil || dag.Task(call.Step) == nil {
		return true
	}
	return slices.ContainsFunc(dag.Task(call.Step).Dependents, func(task *argo.Task) bool {
		dependent := in.Graph.Task(call.Parent, task.Name)
		return dependent == nil || dependent.Phase.Open() && !dependent.Daemoned && passed[dependent] == nil
	})
}

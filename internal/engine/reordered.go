package engine

import (
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// Cut is what a retry would do. Its slices are by Node.Index.
type Cut struct {
	Reopened, Deleted []bool
	// FollowsRetry reports an earlier retry, which may have changed the order of any links already.
	FollowsRetry bool
}

// Reordered returns the DAGs that may end as Failed where a first run ends as Error, or the reverse, and where that decides
// which work runs. That takes two branches which may both fail, and whose links the cut puts in another order.
func (s *State) Reordered(cut Cut) (dags []*argo.Node) {
	reorders, atRisk := s.flags(), s.flags()
	hasFailure, followed := s.failureWithin(), s.followed()
	mayFail := func(node *argo.Node) bool {
		return node == nil || cut.Reopened[node.Index] || cut.Deleted[node.Index] || hasFailure[node.Index]
	}
	for _, node := range slices.Backward(s.graph.Nodes) {
		at := node.Index
		reorders[at] = reorders[at] || cut.reorders(node)
		if cut.Reopened[at] && reorders[at] && s.mayFailSideBySide(node, followed[at], mayFail) {
			atRisk[at] = true
		}
		if parent := node.Parent; parent != nil {
			reorders[parent.Index] = reorders[parent.Index] || reorders[at]
			atRisk[parent.Index] = atRisk[parent.Index] || atRisk[at]
		}
	}
	// The exit handler is left out, since the Workflow is then red either way, and either status is true.
	toldApart := s.toldApart(false, s.hasAttemptsLeft)
	for _, node := range s.graph.Nodes {
		if atRisk[node.Index] && toldApart[node.Index] && s.willInherit(node, cut) {
			dags = append(dags, node)
		}
	}
	return dags
}

// reorders reports a node that keeps a link which a first run may have made after another.
func (c Cut) reorders(node *argo.Node) bool {
	isDeleted := func(node *argo.Node) bool { return c.Deleted[node.Index] }
	isKept := func(node *argo.Node) bool { return !isDeleted(node) }
	switch {
	case isDeleted(node) || node.Type == argo.TypeRetry:
		return false
	case c.FollowsRetry:
		return slices.ContainsFunc(node.Next, isKept)
	}
	firstDeleted := slices.IndexFunc(node.Next, isDeleted)
	return firstDeleted >= 0 && slices.ContainsFunc(node.Next[firstDeleted:], isKept)
}

// mayFailSideBySide reports two members of which neither needs the other, and which may each pass a failure on.
func (s *State) mayFailSideBySide(group *argo.Node, isFollowed bool, mayFail func(*argo.Node) bool) bool {
	count := 0
	if group.Type == argo.TypeStepGroup || group.Type == argo.TypeTaskGroup {
		for _, member := range group.Members {
			if mayFail(member) {
				count++
			}
		}
		if s.mayLackWork(group) {
			count++
		}
		return isFollowed && count > 1
	}
	dag := s.definition.DAG(group)
	if group.Type != argo.TypeDAG || dag == nil {
		return false
	}
	// Such tasks all follow one another only if one chain of needs has them all.
	longest, chains := 0, map[*argo.Task]int{}
	for _, task := range dag.Required {
		for _, need := range task.Needs {
			chains[task] = max(chains[task], chains[need])
		}
		if (isFollowed || len(task.Dependents) > 0) && mayFail(s.graph.Task(group, task.Name)) {
			chains[task]++
			count++
		}
		longest = max(longest, chains[task])
	}
	return longest < count
}

// willInherit is mayInherit once the cut is made. A target that needs nothing inherits nothing.
func (s *State) willInherit(group *argo.Node, cut Cut) bool {
	dag := s.definition.DAG(group)
	return group.Type == argo.TypeDAG && dag != nil && slices.ContainsFunc(dag.Targets(), func(target *argo.Task) bool {
		node := s.graph.Task(group, target.Name)
		return len(target.Needs) > 0 && (node == nil || cut.Deleted[node.Index] || s.phase(node).LeftOut())
	})
}

func (s *State) hasAttemptsLeft(retry *argo.Node) bool {
	attempt := s.decidingAttempt(retry)
	return attempt != nil && (s.definition.MayRetry(attempt, argo.Failed) || s.definition.MayRetry(attempt, argo.Error))
}

package history

import (
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// keepRepeatedSuccesses adds to witnessed the Retry nodes that were seen to succeed, and whose later work is all
// in the extra attempts that Argo makes by mistake. None of that work may have failed.
func keepRepeatedSuccesses(graph *argo.Graph, witnessed, workedSince Witnessed) {
	doubtful := make([]bool, len(graph.Nodes))
	for _, node := range slices.Backward(graph.Nodes) {
		doubtful[node.Index] = mayHaveFailed(node) || slices.ContainsFunc(node.Members, func(member *argo.Node) bool { return doubtful[member.Index] })
		record, ok := workedSince[node]
		if !ok || node.Type != argo.TypeRetry || argo.Phase(record.Phase) != argo.Succeeded {
			continue
		}
		extras := attemptsAfterSuccess(node, record, witnessed)
		mayCount := func(extra *argo.Node) bool {
			// An attempt that Argo once ended may be the one on which the record rests.
			_, hadEnded := workedSince[extra]
			return hadEnded || doubtful[extra.Index]
		}
		if len(extras) > 0 && !slices.ContainsFunc(extras, mayCount) {
			witnessed[node] = record
		}
	}
}

// attemptsAfterSuccess returns the attempts after the first one that had succeeded when its Retry node was seen.
func attemptsAfterSuccess(retry *argo.Node, record Record, witnessed Witnessed) []*argo.Node {
	attempts := retry.MembersIn(argo.RoleAttempt)
	for i, attempt := range attempts {
		stillClosed := attempt.ClosedByArgo() && attempt.Phase == argo.Succeeded && !attempt.FinishedAt.After(record.FinishedAt)
		if stillClosed || argo.Phase(witnessed[attempt].Phase) == argo.Succeeded {
			return attempts[i+1:]
		}
	}
	return nil
}

// mayHaveFailed passes over open groups, which say no more than the nodes in them.
func mayHaveFailed(node *argo.Node) bool {
	if node.Type.Group() {
		return node.ClosedByArgo() && node.Phase != argo.Succeeded
	}
	return node.Phase != argo.Succeeded && !node.Phase.LeftOut()
}

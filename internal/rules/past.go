package rules

import (
	"time"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/engine"
	"github.com/wfmend/wfmend/internal/facts/history"
)

// pastOf gathers what both moves must know of the runs before the retry, and the nodes no longer show.
func pastOf(in input) engine.Past {
	past := engine.Past{Starts: map[*argo.Node]time.Time{}, CutShort: map[*argo.Node]bool{}, StoppedDaemons: map[*argo.Node]bool{}}
	runs := history.RunsBefore(in.Workflow, in.Earlier)
	for _, node := range in.Graph.Nodes {
		phase, endedAt := node.Phase, node.FinishedAt
		if record, seen := in.Witnessed()[node]; seen && in.Outcomes()[node.Index].Witnessed {
			phase, endedAt = argo.Phase(record.Phase), record.FinishedAt
			past.Starts[node] = record.StartedAt
		}
		if node.WasDaemon() && node.Boundary != nil && !phase.Open() && !in.Daemons()[node].Crashed {
			past.StoppedDaemons[node] = node.Boundary.Phase.Open() && in.Reach()[node.Boundary.Index]
		} else if phase.Bad() && !endedAt.After(in.Workflow.Status.StartedAt) {
			past.CutShort[node] = history.MayHaveBeenStopped(node, endedAt, runs)
		}
	}
	return past
}

// stoppedDaemons gives the Failed daemons that are not known to have crashed the phase with which Argo went past them.
func stoppedDaemons(in input) map[*argo.Node]argo.Phase {
	phases := map[*argo.Node]argo.Phase{}
	for node, fate := range in.Daemons() {
		if !fate.Crashed {
			phases[node] = argo.Succeeded
		}
	}
	return phases
}

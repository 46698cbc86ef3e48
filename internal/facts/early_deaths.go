package facts

import (
	"fmt"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// signalLead is how long before it stores a boundary's end Argo may have signalled the daemons in it.
const signalLead = 2 * time.Second

// EarlyDeaths returns an objection for each daemon whose pod shows that it did not end by Argo's signal.
// The Workflow must have been read no earlier than now. recheckAt is when a death that is too recent to
// tell from that signal can be told.
func EarlyDeaths(graph *argo.Graph, lineage *Lineage, pods Pods, now time.Time) (holds []v1alpha1.Hold, recheckAt time.Time) {
	for _, node := range graph.Nodes {
		pod := pods[node]
		if pod == nil || !node.WasDaemon() || node.Boundary == nil || node.Repaired() {
			continue
		}
		tooEarly := func(moment time.Time) string { return lineage.beforeSignal(node, moment) }
		if node.Boundary.Phase.Open() && !lineage.Reopened(node.Boundary) || node.Daemoned {
			tooEarly = func(moment time.Time) string {
				if moment.IsZero() {
					return ""
				}
				// The moment was cut to a whole second.
				if certainAt := moment.Add(time.Second + signalLead); certainAt.After(now) {
					recheckAt = argo.Earliest(recheckAt, certainAt)
					return ""
				}
				return "at " + argo.FormatTime(moment) + ", while " + boundaryName(node) + " was still running"
			}
		}
		if objection := podObjects(node, pod, tooEarly); objection != "" {
			holds = append(holds, v1alpha1.Hold{
				Node: node.ID, NodeStartedAt: node.StartedAt, Reason: v1alpha1.ReasonDiedFirst, Evidence: []string{objection},
			})
		}
	}
	return holds, recheckAt
}

func boundaryName(daemon *argo.Node) string {
	if daemon.Boundary.Type == argo.TypeDAG {
		return "the DAG that started it"
	}
	return "the steps template that started it"
}

// EarlyEnd says how a daemon's pod, or a record of it, shows that it ended clearly before Argo's signal.
// It gives "" if neither does.
func (f *Facts) EarlyEnd(daemon *argo.Node) string {
	end := boundaryEnd(daemon)
	if pod := f.NodePods()[daemon]; pod != nil && !end.IsZero() {
		for _, name := range daemon.MainContainers() {
			if container, ended := pod.Container(name); ended && container.FinishedAt.Add(signalLead).Before(end) {
				return fmt.Sprintf("%s at %s, %s before %s ended",
					exitOf(container), argo.FormatTime(container.FinishedAt), end.Sub(container.FinishedAt), boundaryName(daemon))
			}
		}
		return ""
	}
	if hold, ok := f.Objections[daemon]; ok && hold.Reason == v1alpha1.ReasonDiedFirst {
		return recordedFate(hold).Evidence[0]
	}
	return ""
}

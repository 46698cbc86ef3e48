package rules

import (
	"maps"
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/engine"
	"github.com/wfmend/wfmend/internal/facts/history"
)

// provenPast allows for the worst in the runs that were not seen.
func provenPast(in input, past engine.Past) engine.Past {
	past.CutShort = maps.Clone(past.CutShort)
	addUnseenStops(in, past.CutShort)
	return past
}

// likelyPast assumes that a run which was not seen was the first, and ended by itself.
func likelyPast(in input, past engine.Past) engine.Past {
	if !past.FirstRunEnd.IsZero() {
		return past
	}
	past.EndedInFirstRun, past.ReplacedInItsRun = maps.Clone(past.EndedInFirstRun), maps.Clone(past.ReplacedInItsRun)
	for _, node := range in.Graph.Nodes {
		if in.Outcomes()[node.Index].Witnessed || in.Lineage().WorkedThisRun(node) {
			continue
		}
		past.EndedInFirstRun[node] = true
		next := node.NextAttempt()
		if next != nil && (in.Definition.RetriesByPhaseAlone(node) || node.ClosedByArgo() && !in.Lineage().WorkedThisRun(next)) {
			past.ReplacedInItsRun[node] = true
		}
	}
	return past
}

// seenPast gathers what the moves must know of the runs before the retry, and the nodes no longer show.
func seenPast(in input) engine.Past {
	runs := history.RunsBefore(in.Workflow, in.Earlier)
	spans := history.NewSpans(in.Workflow, in.Graph, in.Lineage(), runs)
	past := engine.Past{
		FirstRunEnd: in.FirstRunEnd(), ReopenedBy: in.Workflow.Status.StartedAt.Add(history.ResetSlack),
		Starts: map[*argo.Node]time.Time{}, PhaseSince: phasesSince(in, runs),
		CutShort: map[*argo.Node]bool{}, StoppedDaemons: map[*argo.Node]bool{}, NewWork: map[*argo.Node]argo.Truth{},
		EndedInFirstRun: spans.EndedInFirstRun(), ReplacedInItsRun: spans.ReplacedInTheirRun(),
		KeptParameters: spans.KeptParameters(), EditedTemplates: spans.EditedTemplates(),
	}
	if in.Workflow.RetriedInPlace() {
		past.ReopenedBy = in.now // Such a retry leaves no time, so it may have kept any group.
	}
	for _, node := range in.Graph.Nodes {
		if node.Type.Group() && !node.ClosedByArgo() {
			past.NewWork[node] = hasNewWork(in, node)
		}
		phase, endedAt := node.Phase, node.FinishedAt
		if record, seen := in.Witnessed()[node]; seen && in.Outcomes()[node.Index].Witnessed {
			phase, endedAt = argo.Phase(record.Phase), record.FinishedAt
			past.Starts[node] = record.StartedAt
		}
		if node.WasDaemon() && node.Boundary != nil && !phase.Open() && !in.Daemons()[node].Crashed {
			past.StoppedDaemons[node] = true
		} else if phase.Bad() {
			past.CutShort[node] = spans.MayHaveBeenStopped(node, endedAt)
		}
	}
	return past
}

// hasNewWork says whether a group has work that began after Argo last closed it. The group's own start cannot tell,
// since each retry moves that.
func hasNewWork(in input, group *argo.Node) argo.Truth {
	switch {
	case in.Outcomes()[group.Index].Witnessed:
		return argo.No
	case in.Lineage().WorkedThisRun(group):
		return argo.Yes
	case in.FirstRunEnd().IsZero():
		return argo.Maybe
	case in.Lineage().LastStart(group).After(in.FirstRunEnd()):
		return argo.Yes
	}
	return argo.No
}

// addUnseenStops counts as cut short the reopened groups whose failure is only inferred. The retry has deleted
// the pods and the messages that would tell a stop from a failure of the work, so only work that followed rules it out.
func addUnseenStops(in input, cutShort map[*argo.Node]bool) {
	wentOn := in.State().WentOnAfter(in.Workflow.Status.StartedAt)
	for _, node := range in.Graph.Nodes {
		outcome := in.Outcomes()[node.Index]
		hadFailed := len(outcome.EndedAs) > 0 && !slices.Contains(outcome.EndedAs, argo.Succeeded)
		if node.Phase.Open() && hadFailed && !outcome.Witnessed && !wentOn[node.Index] {
			cutShort[node] = true
		}
	}
}

// phasesSince finds when each group first ended as it stands, with no other ending since. A group that a retry reopens
// can end otherwise although nothing in it runs again, and what was decided over its old phase stays.
func phasesSince(in input, runs []v1alpha1.EarlierRun) map[*argo.Node]time.Time {
	since, endedOtherwise := map[*argo.Node]time.Time{}, map[*argo.Node]bool{}
	for _, node := range in.Graph.Nodes {
		if node.Type.Group() && node.ClosedByArgo() {
			since[node] = node.FinishedAt
		}
	}
	for _, run := range slices.Backward(runs) {
		for _, record := range run.Groups {
			node := in.Graph.ByID[record.Node]
			if node == nil || endedOtherwise[node] {
				continue
			}
			endedOtherwise[node] = argo.Phase(record.Phase) != in.Outcomes().Of(node)
			if !endedOtherwise[node] {
				since[node] = record.FinishedAt
			}
		}
	}
	return since
}

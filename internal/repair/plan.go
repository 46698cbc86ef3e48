package repair

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts"
	"github.com/wfmend/wfmend/internal/rules"
)

// Plan returns the change that makes the repairs among the findings and records the holds that would
// be lost with their pods. It is nil if there is nothing to record. ledger must be that of this run.
func Plan(workflow *argo.Workflow, graph *argo.Graph, ledger v1alpha1.Ledger, findings []rules.Finding, now time.Time) (*Change, error) {
	c := newChange(workflow, graph, ledger)
	entries := ByNode(ledger)
	stops := facts.MatchStops(graph, ledger.Stops)
	c.Ledger.Stops = slices.Clone(ledger.Stops)
	var lastMoved time.Time
	if !workflow.Completed() {
		lastMoved, _ = graph.LastMovedBy(workflow, now)
	}
	for _, finding := range findings {
		if finding.Verdict != v1alpha1.VerdictRepair {
			continue
		}
		entry := v1alpha1.Repair{
			Node: finding.Node.ID, Rule: finding.Rule, At: now.UTC().Truncate(time.Second), To: string(finding.To),
			Evidence: finding.Evidence, Before: finding.Node.Values(), Count: entries[finding.Node.ID].Count + 1,
			Basis: finding.Basis, LastMoved: lastMoved,
		}
		entry.Checksum = entry.Before.Checksum()
		entries[entry.Node] = entry
		c.Entries = append(c.Entries, entry)
		c.nodes[finding.Node] = repaired(finding)
		// The proof outlasts an undo, so that the repair can be made again once the pod is gone.
		if _, recorded := stops[finding.Node]; !recorded && finding.Node.WasDaemon() && finding.Basis != v1alpha1.BasisAssumed {
			c.Ledger.Stops = append(c.Ledger.Stops, v1alpha1.Stop{Node: entry.Node, NodeStartedAt: finding.Node.StartedAt, At: entry.At})
		}
	}
	newHolds := c.recordHolds(findings, now)
	if len(c.Entries) == 0 && !newHolds {
		return nil, nil
	}
	c.Ledger.Repairs = sorted(entries)
	c.updateSums()
	if err := c.seal(); err != nil {
		return nil, err
	}
	return c, nil
}

// ByNode indexes a ledger's repairs.
func ByNode(ledger v1alpha1.Ledger) map[string]v1alpha1.Repair {
	entries := make(map[string]v1alpha1.Repair, len(ledger.Repairs))
	for _, entry := range ledger.Repairs {
		entries[entry.Node] = entry
	}
	return entries
}

func sorted(entries map[string]v1alpha1.Repair) []v1alpha1.Repair {
	return slices.SortedFunc(maps.Values(entries), func(a, b v1alpha1.Repair) int { return cmp.Compare(a.Node, b.Node) })
}

func repaired(finding rules.Finding) v1alpha1.NodeValues {
	values := finding.Node.Values()
	values.Phase = string(finding.To)
	values.Message = v1alpha1.MessagePrefix + " " + message(finding)
	values.StartedAt, values.FinishedAt = finding.StartedAt.UTC(), finding.FinishedAt.UTC()
	if finding.To == argo.Succeeded && finding.Node.Type.Work() {
		if progress, ok := argo.ParseProgress(cmp.Or(values.Progress, "0/1")); ok {
			values.Progress = argo.Progress{Done: progress.Total, Total: progress.Total}.String()
		}
	}
	return values
}

// message is for the pipeline's author. How a reopened group's phase was deduced stays in the ledger.
func message(finding rules.Finding) string {
	was := "was " + string(finding.Node.Phase) + "; "
	switch {
	case finding.Message != "":
		return finding.Message
	case finding.Node.Type.Group() && finding.Rule != v1alpha1.RuleUnfinishedNode && finding.Basis != v1alpha1.BasisWitnessed:
		return was + "a retry left it open where Argo no longer comes (`wfmend explain` has the proof)"
	}
	return was + finding.Evidence[0]
}

// Holds returns the findings that must outlive their pods, as the ledger keeps them.
func Holds(findings []rules.Finding) []v1alpha1.Hold {
	var holds []v1alpha1.Hold
	for _, finding := range findings {
		if finding.OnlyPodObjects {
			holds = append(holds, v1alpha1.Hold{
				Node: finding.Node.ID, NodeStartedAt: finding.Node.StartedAt,
				Reason: cmp.Or(finding.Reason, v1alpha1.ReasonPodUnknown), Evidence: finding.Evidence,
			})
		}
	}
	return holds
}

// recordHolds adds new holds, drops those whose node a retry replaced, and reports whether any is new.
func (c *Change) recordHolds(findings []rules.Finding, now time.Time) (added bool) {
	recorded := map[string]bool{}
	earlier := c.Ledger.Holds
	c.Ledger.Holds = nil
	for i, hold := range slices.Concat(earlier, Holds(findings)) {
		if c.graph.Started(hold.Node, hold.NodeStartedAt) != nil && !recorded[hold.Node] {
			recorded[hold.Node] = true
			if i >= len(earlier) {
				hold.At, added = now.UTC().Truncate(time.Second), true
			}
			c.Ledger.Holds = append(c.Ledger.Holds, hold)
		}
	}
	return added
}

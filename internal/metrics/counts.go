package metrics

import "github.com/wfmend/wfmend/api/v1alpha1"

// Counts gives the totals as a RepairPolicy's status has them.
func (t Totals) Counts() (counts v1alpha1.FindingCounts) {
	for kind, total := range t.Findings {
		count := int32(total) //nolint:gosec // etcd cannot hold 2^31 nodes.
		switch {
		case kind.Verdict == v1alpha1.VerdictRepair:
			counts.Repairable += count
		case kind.Verdict == v1alpha1.VerdictHold:
			counts.Held += count
		case kind.Rule == v1alpha1.RuleStalled:
			counts.Stalled += count
		}
	}
	return counts
}

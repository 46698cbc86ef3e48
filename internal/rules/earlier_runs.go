package rules

import (
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/engine"
)

// EarlierRuns is what `wfmend retry` must know of the runs before the current one.
type EarlierRuns struct {
	// Past is what most likely happened in them.
	Past engine.Past
	// Stranded has the phases with which the groups that Argo can no longer reach were seen to end.
	Stranded []Finding
}

// JudgeEarlierRuns goes by no policy, and by none of the holds that only keep Argo from going on.
func JudgeEarlierRuns(snapshot Snapshot, now time.Time) (EarlierRuns, error) {
	moved, _ := lastMoved(snapshot, now)
	in, err := newInput(subject{snapshot, Defaults(), now, moved})
	if err != nil {
		return EarlierRuns{}, err
	}
	runs := EarlierRuns{Past: likelyPast(in, seenPast(in))}
	for _, node := range in.Graph.Nodes {
		outcome := in.Outcomes()[node.Index]
		if !in.Reach().Stranded(node) || !outcome.Witnessed || outcome.Likely != "" {
			continue
		}
		if finding := closing(in, node); finding.Verdict == v1alpha1.VerdictRepair {
			runs.Stranded = append(runs.Stranded, finding)
		}
	}
	return runs, nil
}

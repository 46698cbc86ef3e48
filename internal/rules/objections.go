package rules

import (
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/facts"
)

// Objections returns what the snapshot's pods say against their daemons ever becoming Succeeded, in a
// Workflow that may still be running. A daemon that Argo stopped gives none. If recheckAt is set, a pod
// ended too recently to tell, and the Workflow must be read again then.
func Objections(snapshot Snapshot, options Options, now time.Time) (holds []v1alpha1.Hold, recheckAt time.Time, err error) {
	known, err := facts.New(snapshot, options.DaemonExitCodes)
	if err != nil {
		return nil, time.Time{}, err
	}
	holds, recheckAt = facts.EarlyDeaths(snapshot.Graph, known.Lineage(), known.NodePods(), now)
	return holds, recheckAt, nil
}

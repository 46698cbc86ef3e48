package repair

import (
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts"
)

// Evidence is what was seen of a running Workflow, and may be gone when the Workflow completes.
type Evidence struct {
	Holds []v1alpha1.Hold
	Stops []v1alpha1.Stop
	// Earlier replaces the ledger's records, if it has a group that they lack.
	Earlier []v1alpha1.EarlierRun
}

// Record returns the change that adds evidence to the ledger and alters nothing else, or nil if the
// ledger has it already. ledger is the stored one, whatever run it is from.
func Record(workflow *argo.Workflow, graph *argo.Graph, ledger v1alpha1.Ledger, evidence Evidence, now time.Time) (*Change, error) {
	holds := unrecordedHolds(ledger.Holds, evidence.Holds)
	newGroups := hasUnrecordedGroup(ledger.Earlier, evidence.Earlier)
	stops := unrecordedStops(graph, ledger.Stops, evidence.Stops)
	if len(holds)+len(stops) == 0 && !newGroups {
		return nil, nil
	}
	// The repairs of an earlier run stay as its history, but not those that a resubmit copied.
	if ledger.Run.UID != string(workflow.UID) {
		ledger = ledger.For(workflow.Run())
	}
	for i := range holds {
		holds[i].At = now.UTC().Truncate(time.Second)
	}
	ledger.Holds = slices.DeleteFunc(slices.Concat(ledger.Holds, holds), func(hold v1alpha1.Hold) bool {
		return graph.Started(hold.Node, hold.NodeStartedAt) == nil
	})
	for i := range stops {
		stops[i].At = now.UTC().Truncate(time.Second)
	}
	ledger.Stops = slices.DeleteFunc(slices.Concat(ledger.Stops, stops), func(stop v1alpha1.Stop) bool {
		return graph.Started(stop.Node, stop.NodeStartedAt) == nil
	})
	if newGroups {
		ledger.Earlier = evidence.Earlier
	}
	c := newChange(workflow, graph, ledger)
	if err := c.seal(); err != nil {
		return nil, err
	}
	return c, nil
}

// nodeRun is a node as one run had it: a retry gives the same id another start.
type nodeRun struct {
	id    string
	start int64
}

func unrecordedHolds(recorded, seen []v1alpha1.Hold) []v1alpha1.Hold {
	known := map[nodeRun]bool{}
	for _, hold := range recorded {
		known[nodeRun{hold.Node, hold.NodeStartedAt.Unix()}] = true
	}
	return slices.DeleteFunc(slices.Clone(seen), func(hold v1alpha1.Hold) bool {
		return known[nodeRun{hold.Node, hold.NodeStartedAt.Unix()}]
	})
}

func unrecordedStops(graph *argo.Graph, recorded, seen []v1alpha1.Stop) []v1alpha1.Stop {
	known := facts.MatchStops(graph, recorded)
	return slices.DeleteFunc(slices.Clone(seen), func(stop v1alpha1.Stop) bool {
		_, isKnown := known[graph.ByID[stop.Node]]
		return isKnown
	})
}

func hasUnrecordedGroup(recorded, seen []v1alpha1.EarlierRun) bool {
	known := map[nodeRun]bool{}
	for _, run := range recorded {
		for _, group := range run.Groups {
			known[nodeRun{group.Node, run.StartedAt.Unix()}] = true
		}
	}
	for _, run := range seen {
		for _, group := range run.Groups {
			if !known[nodeRun{group.Node, run.StartedAt.Unix()}] {
				return true
			}
		}
	}
	return false
}

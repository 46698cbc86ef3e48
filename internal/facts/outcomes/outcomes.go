// Package outcomes works out the true phase and times of each open node.
package outcomes

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts/daemons"
	"github.com/wfmend/wfmend/internal/facts/history"
)

// Outcome is a node's true phase, or the reason why that is not known.
type Outcome struct {
	// Phase is empty if there is a Doubt.
	Phase argo.Phase
	Doubt Doubt
	// Why is for output only.
	Why string
	// Likely says what is missing, and what could be wrong, if Phase is probable but not the only one possible.
	Likely string
	// Witnessed marks a phase that was seen in an earlier run.
	Witnessed bool
	// EndedAs has the phases that a reopened group can have had. It is empty for a node that never ended.
	EndedAs []argo.Phase

	// lacksWork marks a group in which a step has no node.
	lacksWork bool
	// mayHaveSucceeded marks a failure that rests on missing work, which a retry may have deleted although it had succeeded.
	mayHaveSucceeded bool
}

// Doubt is why an outcome is not known.
type Doubt int

const (
	// NoDoubt means that the phase is proven.
	NoDoubt Doubt = iota
	// LacksProof means that nothing speaks against success, and nothing proves it.
	LacksProof
	// LacksOutputs means that a group's work succeeded, but an output that it declares is not there.
	LacksOutputs
	// Contradicted means that something speaks against success, without proving a failure.
	Contradicted
	// PodUnknown means that nothing shows how the node's pod, or one in the group, ended.
	PodUnknown
)

func proven(phase argo.Phase, why string) Outcome { return Outcome{Phase: phase, Why: why} }
func lacksProof(why string) Outcome               { return Outcome{Doubt: LacksProof, Why: why} }
func contradicted(why string) Outcome             { return Outcome{Doubt: Contradicted, Why: why} }
func podUnknown(why string) Outcome               { return Outcome{Doubt: PodUnknown, Why: why} }

// lacksProof reports a doubt that evidence from outside the group can remove.
func (o Outcome) lacksProof() bool { return o.Doubt == LacksProof || o.Doubt == LacksOutputs }

// unproven reports a doubt that no pod's end will remove.
func (o Outcome) unproven() bool { return o.Doubt != NoDoubt && o.Doubt != PodUnknown }

// Outcomes has every node's outcome, by Node.Index.
type Outcomes []Outcome

// Of gives a node's true phase, or "" if that is not proven.
func (o Outcomes) Of(node *argo.Node) argo.Phase { return o[node.Index].Phase }

// Evidence is all that outcomes are judged on.
type Evidence struct {
	Definition *argo.Definition
	Lineage    *history.Lineage
	Pods       argo.NodePods
	Witnessed  history.Witnessed
	// LeftOpen has the groups that were seen open at the end of an earlier run, and so had no phase to lose.
	LeftOpen map[*argo.Node]bool
	Daemons  daemons.Fates
}

// Judge works from the inside out, since a group's outcome depends on those of its members.
func Judge(workflow *argo.Workflow, graph *argo.Graph, e Evidence) Outcomes {
	outcomes := make(Outcomes, len(graph.Nodes))
	around := &surroundings{graph, e.Definition, e.Lineage, map[*argo.Node]*argo.Decision{}}
	inside := &members{graph, e.Definition, e.Lineage, outcomes, map[*argo.Task]*argo.Decision{}, progressAtRetry(graph)}
	possible := &possibilities{e, outcomes, make([]phaseSet, len(graph.Nodes))}
	work := leaves{workflow, e.Definition, e.Pods}
	oddInside := make([]*argo.Node, len(graph.Nodes))
	constraints := around.constraints()
	for _, node := range slices.Backward(graph.Nodes) {
		switch {
		case node.Odd():
			outcomes[node.Index] = contradicted("it " + node.Oddity.String())
		case node.FailedDaemon():
			outcomes[node.Index] = daemonOutcome(e.Daemons[node])
		case !node.Phase.Open():
			outcomes[node.Index] = Outcome{Phase: node.Phase}
		case node.StartedAt.IsZero():
			// A memoized resubmit copies a failed pod's node with its exit code, but without its times.
			outcomes[node.Index] = podUnknown("it has no start time, so it may never have run in this Workflow")
		case node.Type.Group():
			outcomes[node.Index] = e.groupOutcome(node, constraints[node.Index], inside.outcome(node), inside.progressAtRetry[node.Index])
		default:
			outcomes[node.Index] = work.outcome(node)
		}
		if node.Odd() {
			oddInside[node.Index] = node
		}
		if node.Parent != nil && oddInside[node.Index] != nil {
			oddInside[node.Parent.Index] = oddInside[node.Index]
		}
		// Whatever the evidence, every open node that would become Succeeded passes here.
		if node.Phase.Open() && outcomes[node.Index].Phase == argo.Succeeded {
			if odd := cmp.Or(oddInside[node.Index], inside.oddAfter(node)); odd != nil {
				outcomes[node.Index] = oddMember(odd)
			} else if objection := e.Definition.Unmodelled(node); objection != "" {
				outcomes[node.Index] = contradicted(objection)
			}
		}
		possible.narrow(node, constraints[node.Index])
	}
	for _, node := range graph.Nodes {
		if node.Type.Group() && node.Phase.Open() {
			possible.blame(node)
			possible.settle(node)
		}
	}
	return outcomes
}

func (e Evidence) groupOutcome(group *argo.Node, around constraint, inside Outcome, atRetry argo.Progress) Outcome {
	deduced := weigh(around, inside)
	deduced.lacksWork = inside.lacksWork
	deduced.mayHaveSucceeded = !inside.Phase.Bad() || inside.mayHaveSucceeded
	if record, ok := e.Witnessed[group]; ok {
		return asSeen(record, deduced, atRetry.Valid() && atRetry.Done == atRetry.Total)
	}
	return deduced
}

func oddMember(odd *argo.Node) Outcome {
	return contradicted(fmt.Sprintf("the node %q in it %s", odd.Label(), odd.Oddity))
}

// asSeen puts what was seen above what is deduced. A record is out of date if the group ran again in a run that
// nobody saw, and a later retry deleted all trace of that. Argo never runs a replaced attempt again.
// allSucceeded says that the last retry deleted only work that had succeeded.
func asSeen(record history.Record, deduced Outcome, allSucceeded bool) Outcome {
	phase := argo.Phase(record.Phase)
	seen := Outcome{Phase: phase, Witnessed: true, lacksWork: deduced.lacksWork}
	seen.Why = "it had ended as " + record.Phase + " before `argo retry` reopened it"
	if record.Message != "" {
		seen.Why += ": " + record.Message
	}
	switch {
	case record.Replaced:
	case phase == argo.Succeeded && (allSucceeded || deduced.Phase == argo.Succeeded && deduced.Likely == ""):
	case record.RunsUnseen:
		return deduced
	case phase == argo.Succeeded && !record.Latest:
		seen.Likely = "work is missing from it, and nothing shows that no run lay between the one that was seen and the next, so it may have failed there"
	}
	return seen
}

// daemonOutcome is the daemon as its group saw it, before Argo overwrote its phase.
func daemonOutcome(fate daemons.Fate) Outcome {
	switch {
	case fate.Crashed:
		return Outcome{Phase: argo.Failed}
	case fate.Stopped():
		return Outcome{Phase: argo.Succeeded}
	case fate.Hold == v1alpha1.ReasonLikely:
		return Outcome{Phase: argo.Succeeded, Likely: "nothing proves that Argo stopped a daemon in it, which may have crashed"}
	default:
		return contradicted(fate.Evidence[0])
	}
}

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
	// Intact marks a group whose members alone show that it succeeded.
	Intact bool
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
	Daemons    daemons.Fates
}

// Judge works from the inside out, since a group's outcome depends on those of its members.
func Judge(workflow *argo.Workflow, graph *argo.Graph, e Evidence) Outcomes {
	outcomes := make(Outcomes, len(graph.Nodes))
	around := &surroundings{graph, e.Definition, e.Lineage, map[*argo.Node]*argo.Decision{}}
	inside := &members{graph, e.Definition, e.Lineage, outcomes, map[*argo.Task]*argo.Decision{}}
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
			outcomes[node.Index] = e.groupOutcome(node, constraints[node.Index], inside.outcome(node))
		default:
			outcomes[node.Index] = work.outcome(node)
		}
		if node.Odd() {
			oddInside[node.Index] = node
		}
		if node.Parent != nil && oddInside[node.Index] != nil {
			oddInside[node.Parent.Index] = oddInside[node.Index]
		}
		if !node.Phase.Open() || outcomes[node.Index].Phase != argo.Succeeded {
			continue
		}
		// Whatever the evidence, every open node that would become Succeeded passes here.
		if odd := cmp.Or(oddInside[node.Index], inside.oddAfter(node)); odd != nil {
			outcomes[node.Index] = oddMember(odd)
		} else if objection := e.Definition.Unmodelled(node); objection != "" {
			outcomes[node.Index] = contradicted(objection)
		}
	}
	return outcomes
}

func (e Evidence) groupOutcome(group *argo.Node, around constraint, inside Outcome) Outcome {
	deduced := weigh(around, inside)
	deduced.Intact = inside.Phase == argo.Succeeded
	if record, ok := e.Witnessed[group]; ok {
		return asSeen(record, deduced)
	}
	return deduced
}

func oddMember(odd *argo.Node) Outcome {
	return contradicted(fmt.Sprintf("the node %q in it %s", odd.Label(), odd.Oddity))
}

// asSeen puts what was seen above what is deduced.
func asSeen(s history.Record, deduced Outcome) Outcome {
	phase := argo.Phase(s.Phase)
	if s.RunsUnseen && phase == argo.Succeeded && deduced.Phase != argo.Succeeded {
		return deduced
	}
	why := "it had ended as " + s.Phase + " before `argo retry` reopened it"
	if s.Message != "" {
		why += ": " + s.Message
	}
	return Outcome{Phase: phase, Why: why, Witnessed: true, Intact: deduced.Intact}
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

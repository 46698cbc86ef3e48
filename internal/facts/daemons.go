package facts

import (
	"fmt"
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// Daemons has the fate of each Failed daemon.
type Daemons map[*argo.Node]Fate

// Fate is how a Failed daemon ended: it crashed, it is held, or else Argo stopped it.
type Fate struct {
	Crashed  bool
	Hold     v1alpha1.Reason
	Evidence []string
	// OnlyPodObjects marks a hold that would be lost with the pod, unless it is recorded.
	OnlyPodObjects bool
}

// Stopped reports that Argo provably stopped the daemon.
func (f Fate) Stopped() bool { return !f.Crashed && f.Hold == "" }

// inDoubt reports a hold that no policy can lift.
func (f Fate) inDoubt() bool {
	return f.Hold == v1alpha1.ReasonDiedFirst || f.Hold == v1alpha1.ReasonUnproven
}

// asMember is the daemon as its group saw it, before Argo overwrote its phase.
func (f Fate) asMember() Outcome {
	switch {
	case f.Crashed:
		return Outcome{Phase: argo.Failed}
	case f.Stopped():
		return Outcome{Phase: argo.Succeeded}
	default:
		return contradicted(f.Evidence[0])
	}
}

func heldDaemon(reason v1alpha1.Reason, format string, args ...any) Fate {
	return Fate{Hold: reason, Evidence: []string{fmt.Sprintf(format, args...)}}
}

// DaemonEvidence is all that the fate of a daemon is judged on.
type DaemonEvidence struct {
	Definition *argo.Definition
	Lineage    *Lineage
	Pods       Pods
	Objections Objections
	// ExitCodes are those that a stopped daemon may end with.
	ExitCodes []int
}

// JudgeDaemons gives each Failed daemon its fate.
func JudgeDaemons(graph *argo.Graph, evidence DaemonEvidence) Daemons {
	daemons := Daemons{}
	for _, node := range graph.Nodes {
		if node.FailedDaemon() {
			daemons[node] = evidence.judge(node)
		}
	}
	evidence.doubtCopiesOfCrashed(graph, daemons)
	return daemons
}

// doubtCopiesOfCrashed holds a daemon beside which another of the same template crashed. What killed the
// one may have killed the other at about the moment at which Argo, reacting to the first, ended the
// boundary. So only a pod that ran into a later second than that proves a stop.
func (e DaemonEvidence) doubtCopiesOfCrashed(graph *argo.Graph, daemons Daemons) {
	type kind struct {
		boundary *argo.Node
		template *argo.Template
	}
	crashed := map[kind]*argo.Node{}
	for _, node := range graph.Nodes {
		// An attempt that another replaced had ended long before.
		if daemons[node].Crashed && node.NextAttempt() == nil {
			crashed[kind{node.Boundary, e.Definition.Template(node)}] = node
		}
	}
	for node, fate := range daemons {
		other := crashed[kind{node.Boundary, e.Definition.Template(node)}]
		if other != nil && !fate.Crashed && !fate.inDoubt() && !outlivedBoundary(node, e.Pods[node], time.Second) {
			daemons[node] = heldDaemon(v1alpha1.ReasonUnproven,
				"%q, a daemon of the same template, crashed, and no pod shows this one running on after %s had ended",
				other.Label(), boundaryName(node))
		}
	}
}

func (e DaemonEvidence) judge(node *argo.Node) Fate {
	fate := e.fate(node, nil)
	if pod := e.Pods[node]; pod != nil {
		alone := fate
		fate = e.fate(node, pod)
		fate.OnlyPodObjects = fate.inDoubt() && !alone.inDoubt() && !alone.Crashed || alone.Stopped() && !fate.Stopped()
	}
	if hold, ok := e.Objections[node]; ok && !fate.Crashed && !fate.inDoubt() {
		return recordedFate(hold)
	}
	return fate
}

// recordedFate does not trust the entry's content, since tenants can edit the ledger.
func recordedFate(hold v1alpha1.Hold) Fate {
	fate := Fate{Hold: v1alpha1.ReasonUnproven, Evidence: hold.Evidence, OnlyPodObjects: true}
	if hold.Reason == v1alpha1.ReasonDiedFirst {
		fate.Hold = hold.Reason
	}
	if len(fate.Evidence) == 0 {
		fate.Evidence = []string{"its pod spoke against a repair"}
	}
	return fate
}

// fate never decides by the exit code: a daemon that dies by itself can leave the same one.
func (e DaemonEvidence) fate(node *argo.Node, pod *argo.Pod) Fate {
	ownProgress := e.whyProgressIsVoid(node, pod)
	if ownProgress == "" && node.Progress == "0/1" {
		return Fate{Crashed: true, Evidence: []string{
			"Argo never marked it Succeeded, which it does before it stops a daemon (its progress is 0/1)",
		}}
	}
	if objection := e.diedFirst(node, pod); objection != "" {
		return heldDaemon(v1alpha1.ReasonDiedFirst, "%s", objection)
	}
	if objection := e.unusable(node); objection != "" {
		return heldDaemon(v1alpha1.ReasonUnproven, "%s", objection)
	}
	outlived := outlivedBoundary(node, pod, 0)
	var proof []string
	if ownProgress == "" {
		proof = append(proof, "Argo had already marked it Succeeded (its progress is 1/1)")
	} else if !outlived || node.Boundary.Phase != argo.Succeeded {
		return heldDaemon(v1alpha1.ReasonUnproven,
			"nothing shows that Argo stopped it: %s, and no pod shows it running until %s had succeeded", ownProgress, boundaryName(node))
	}
	if outlived {
		proof = append(proof, "its pod ran until "+boundaryName(node)+" had ended")
	}
	return e.checkExitCodes(node, pod, proof)
}

// unusable says why nothing can prove that Argo stopped the daemon, or gives "".
func (e DaemonEvidence) unusable(daemon *argo.Node) string {
	for _, node := range append(daemon.Containers(), daemon, daemon.Boundary) {
		if node.Odd() {
			return fmt.Sprintf("the node %q %s", node.Label(), node.Oddity)
		}
	}
	switch {
	case e.Lineage.mayBeCopied(daemon):
		return "a memoized resubmit may have copied it from another run, so nothing shows that Argo stopped it in this one"
	case daemon.StartedAt.IsZero():
		return "it has no start time"
	case daemon.Boundary.ClosedByArgo() && daemon.Boundary.FinishedAt.IsZero():
		return boundaryName(daemon) + " has no finishing time"
	}
	return unmodelled(e.Definition, daemon)
}

// mayBeCopied reports a daemon whose progress may be that of another Workflow. A memoized resubmit gives
// each group that it copies an end equal to its start, which only a retry or a repair overwrites.
func (l *Lineage) mayBeCopied(daemon *argo.Node) bool {
	boundary := daemon.Boundary
	if !boundary.FinishedAt.IsZero() && !boundary.Repaired() && !boundary.FinishedAt.After(boundary.StartedAt) {
		return l.resubmitted || !boundary.StartedAt.After(daemon.StartedAt)
	}
	return l.resubmitted && (l.retried || !boundary.ClosedByArgo())
}

// whyProgressIsVoid is empty if only Argo can have written the daemon's progress.
func (e DaemonEvidence) whyProgressIsVoid(node *argo.Node, pod *argo.Pod) string {
	template := e.Definition.Template(node)
	switch {
	case node.Progress != "0/1" && node.Progress != "1/1":
		return fmt.Sprintf("its progress is %q, which Argo did not write", node.Progress)
	case template == nil:
		return "its template cannot be found"
	case template.MaySetProgress || argo.MentionsProgress(node.Inputs):
		return "its template may set its progress"
	case e.Definition.MaySetProgress:
		return "the Workflow's spec may set its progress"
	case pod != nil && pod.SetsProgress:
		return "its pod sets its own progress"
	}
	return ""
}

// boundaryEnd is when Argo stopped the boundary's daemons. It is zero if a retry replaced that time,
// which also moves the boundary's start past the daemon's, or if we rebuilt it. It is also zero if it
// precedes the moment at which the daemon became ready, as the one does that a memoized resubmit leaves.
func boundaryEnd(daemon *argo.Node) time.Time {
	boundary := daemon.Boundary
	if !boundary.ClosedByArgo() || boundary.StartedAt.After(daemon.StartedAt) || boundary.FinishedAt.Before(daemon.FinishedAt) {
		return time.Time{}
	}
	return boundary.FinishedAt
}

func outlivedBoundary(daemon *argo.Node, pod *argo.Pod, margin time.Duration) bool {
	end := boundaryEnd(daemon)
	if pod == nil || end.IsZero() {
		return false
	}
	return !slices.ContainsFunc(daemon.MainContainers(), func(name string) bool {
		container, ended := pod.Container(name)
		return !ended || container.FinishedAt.Before(end.Add(margin))
	})
}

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

// FailedDaemon reports a node that became a ready daemon, and is now Failed.
func FailedDaemon(node *argo.Node) bool {
	return node.WasDaemon() && node.Phase == argo.Failed && node.Boundary != nil
}

// JudgeDaemons gives each Failed daemon its fate.
func JudgeDaemons(graph *argo.Graph, evidence DaemonEvidence) Daemons {
	daemons := Daemons{}
	for _, node := range graph.Nodes {
		if FailedDaemon(node) {
			daemons[node] = evidence.judge(node)
		}
	}
	return daemons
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

// Containers returns the nodes of a containerSet's containers.
func Containers(pod *argo.Node) []*argo.Node {
	return slices.DeleteFunc(slices.Clone(pod.Members), func(node *argo.Node) bool { return node.Type != argo.TypeContainer })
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
			"its progress is 0/1, so Argo never marked it Succeeded, which it does before it stops a daemon",
		}}
	}
	if objection := e.diedFirst(node, pod); objection != "" {
		return heldDaemon(v1alpha1.ReasonDiedFirst, "%s", objection)
	}
	if ClosedByArgo(node.Boundary) && node.Boundary.FinishedAt.IsZero() {
		return heldDaemon(v1alpha1.ReasonUnproven, "its boundary %q has no finishing time", node.Boundary.Label())
	}
	outlived := outlivedBoundary(node, pod)
	var proof []string
	if ownProgress == "" {
		proof = append(proof, "its progress is 1/1, so Argo had marked it Succeeded")
	} else if !outlived || node.Boundary.Phase != argo.Succeeded {
		return heldDaemon(v1alpha1.ReasonUnproven,
			"its progress proves nothing (%s), and no pod shows it outliving a boundary that succeeded", ownProgress)
	}
	if outlived {
		proof = append(proof, "its pod ran until its boundary ended")
	}
	return e.checkExitCodes(node, pod, proof)
}

// whyProgressIsVoid is empty if only Argo can have written the daemon's progress.
func (e DaemonEvidence) whyProgressIsVoid(node *argo.Node, pod *argo.Pod) string {
	template := e.Definition.Template(node)
	switch {
	case node.Progress != "0/1" && node.Progress != "1/1":
		return fmt.Sprintf("it is %q", node.Progress)
	case template == nil:
		return "its template cannot be resolved"
	case template.MaySetProgress || argo.MentionsProgress(node.Inputs):
		return "its template may set it"
	case e.Definition.MaySetProgress:
		return "the Workflow's spec may set it"
	case pod != nil && pod.SetsProgress:
		return "its pod sets it"
	}
	return ""
}

// boundaryEnd is when Argo stopped the boundary's daemons. It is zero if a retry replaced that time,
// which also moves the boundary's start past the daemon's, or if we rebuilt it.
func boundaryEnd(daemon *argo.Node) time.Time {
	if boundary := daemon.Boundary; ClosedByArgo(boundary) && !boundary.StartedAt.After(daemon.StartedAt) {
		return boundary.FinishedAt
	}
	return time.Time{}
}

// mainContainers names the daemon's own containers, as opposed to sidecars and Argo's helpers.
func mainContainers(daemon *argo.Node) []string {
	var names []string
	for _, member := range Containers(daemon) {
		names = append(names, member.Step)
	}
	if names == nil {
		return []string{"main"}
	}
	return names
}

func outlivedBoundary(daemon *argo.Node, pod *argo.Pod) bool {
	end := boundaryEnd(daemon)
	if pod == nil || end.IsZero() {
		return false
	}
	return !slices.ContainsFunc(mainContainers(daemon), func(name string) bool {
		container, ended := pod.Container(name)
		return !ended || container.FinishedAt.Before(end)
	})
}

func (e DaemonEvidence) checkExitCodes(node *argo.Node, pod *argo.Pod, proof []string) Fate {
	codes := exitCodes(node, pod)
	if len(codes) == 0 {
		return heldDaemon(v1alpha1.ReasonUnproven, "it has no exit code")
	}
	for _, code := range codes {
		if !slices.Contains(e.ExitCodes, code) {
			fate := heldDaemon(v1alpha1.ReasonExitCode, "it exited with %d, which is not among the accepted codes %v", code, e.ExitCodes)
			fate.Evidence = append(fate.Evidence, proof...)
			return fate
		}
	}
	return Fate{Evidence: append([]string{fmt.Sprintf("Argo stopped this daemon (exit code %d)", codes[0])}, proof...)}
}

// exitCodes gathers every code of the daemon's own containers, and the one that Argo blames.
func exitCodes(daemon *argo.Node, pod *argo.Pod) []int {
	var codes []int
	if code, ok := daemon.Outputs.ExitCode.Value(); ok {
		codes = append(codes, code)
	}
	for _, node := range append(Containers(daemon), daemon) {
		if exit, ok := argo.ParseExit(node.Message); ok {
			codes = append(codes, exit.Code)
		} else if node.Phase == argo.Succeeded && !node.Repaired() {
			codes = append(codes, 0)
		}
	}
	for _, name := range mainContainers(daemon) {
		if container, ended := pod.Container(name); ended {
			codes = append(codes, container.ExitCode)
		}
	}
	return codes
}

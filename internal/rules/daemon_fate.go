package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// daemonFate is how a Failed daemon ended: it crashed, it is held, or else Argo stopped it.
type daemonFate struct {
	crashed        bool
	hold           v1alpha1.Reason
	evidence       []string
	onlyPodObjects bool
}

func (f daemonFate) stopped() bool { return !f.crashed && f.hold == "" }

// inDoubt reports a hold that no policy can lift.
func (f daemonFate) inDoubt() bool {
	return f.hold == v1alpha1.ReasonDiedFirst || f.hold == v1alpha1.ReasonUnproven
}

// asMember is the daemon as its group saw it, before Argo overwrote its phase.
func (f daemonFate) asMember() outcome {
	switch {
	case f.crashed:
		return outcome{phase: argo.Failed}
	case f.stopped():
		return outcome{phase: argo.Succeeded}
	default:
		return unproven(f.evidence[0])
	}
}

func heldDaemon(reason v1alpha1.Reason, format string, args ...any) daemonFate {
	return daemonFate{hold: reason, evidence: []string{fmt.Sprintf(format, args...)}}
}

func (q *inquiry) judgeDaemons() {
	q.daemons = map[*argo.Node]daemonFate{}
	for _, node := range q.Graph.Nodes {
		if !failedDaemon(node) {
			continue
		}
		fate := q.daemonFate(node, nil)
		if pod := q.podOf[node]; pod != nil {
			alone := fate
			fate = q.daemonFate(node, pod)
			fate.onlyPodObjects = fate.inDoubt() && !alone.inDoubt() && !alone.crashed || alone.stopped() && !fate.stopped()
		}
		if hold, ok := q.objections[node]; ok && !fate.crashed && !fate.inDoubt() {
			fate = recordedFate(hold)
		}
		q.daemons[node] = fate
	}
}

// recordedFate does not trust the entry's content, since tenants can edit the ledger.
func recordedFate(hold v1alpha1.Hold) daemonFate {
	fate := daemonFate{hold: v1alpha1.ReasonUnproven, evidence: hold.Evidence, onlyPodObjects: true}
	if hold.Reason == v1alpha1.ReasonDiedFirst {
		fate.hold = hold.Reason
	}
	if len(fate.evidence) == 0 {
		fate.evidence = []string{"its pod spoke against a repair"}
	}
	return fate
}

// daemonFate never decides by the exit code: a daemon that dies by itself can leave the same one.
func (q *inquiry) daemonFate(node *argo.Node, pod *argo.Pod) daemonFate {
	ownProgress := q.whyProgressIsVoid(node, pod)
	if ownProgress == "" && node.Progress == "0/1" {
		return daemonFate{crashed: true, evidence: []string{
			"its progress is 0/1, so Argo never marked it Succeeded, which it does before it stops a daemon",
		}}
	}
	if objection := q.diedFirst(node, pod); objection != "" {
		return heldDaemon(v1alpha1.ReasonDiedFirst, "%s", objection)
	}
	if closedByArgo(node.Boundary) && node.Boundary.FinishedAt.IsZero() {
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
	return q.checkExitCodes(node, pod, proof)
}

// whyProgressIsVoid is empty if only Argo can have written the daemon's progress.
func (q *inquiry) whyProgressIsVoid(node *argo.Node, pod *argo.Pod) string {
	template := q.definition.Template(node)
	switch {
	case node.Progress != "0/1" && node.Progress != "1/1":
		return fmt.Sprintf("it is %q", node.Progress)
	case template == nil:
		return "its template cannot be resolved"
	case template.MaySetProgress || argo.MentionsProgress(node.Inputs):
		return "its template may set it"
	case q.definition.MaySetProgress:
		return "the Workflow's spec may set it"
	case pod != nil && pod.SetsProgress:
		return "its pod sets it"
	}
	return ""
}

// boundaryEnd is when Argo stopped the boundary's daemons. It is zero if a retry replaced that time,
// which also moves the boundary's start past the daemon's, or if we rebuilt it.
func boundaryEnd(daemon *argo.Node) time.Time {
	if boundary := daemon.Boundary; closedByArgo(boundary) && !boundary.StartedAt.After(daemon.StartedAt) {
		return boundary.FinishedAt
	}
	return time.Time{}
}

// mainContainers names the daemon's own containers, as opposed to sidecars and Argo's helpers.
func mainContainers(daemon *argo.Node) []string {
	var names []string
	for _, member := range containers(daemon) {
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

func (q *inquiry) checkExitCodes(node *argo.Node, pod *argo.Pod, proof []string) daemonFate {
	codes := exitCodes(node, pod)
	if len(codes) == 0 {
		return heldDaemon(v1alpha1.ReasonUnproven, "it has no exit code")
	}
	for _, code := range codes {
		if !slices.Contains(q.options.DaemonExitCodes, code) {
			fate := heldDaemon(v1alpha1.ReasonExitCode, "it exited with %d, which is not among the accepted codes %v", code, q.options.DaemonExitCodes)
			fate.evidence = append(fate.evidence, proof...)
			return fate
		}
	}
	return daemonFate{evidence: append([]string{fmt.Sprintf("Argo stopped this daemon (exit code %d)", codes[0])}, proof...)}
}

// exitCodes gathers every code of the daemon's own containers, and the one that Argo blames.
func exitCodes(daemon *argo.Node, pod *argo.Pod) []int {
	var codes []int
	if code, ok := daemon.Outputs.ExitCode.Value(); ok {
		codes = append(codes, code)
	}
	for _, node := range append(containers(daemon), daemon) {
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

// Package daemons tells a daemon that Argo stopped from one that failed.
//
// A daemon has failed if it, or a sidecar of it, ended before the work beside it had ended. Only its pod can
// show otherwise, so a daemon is taken for stopped on its pod's word, or on a record of that.
package daemons

import (
	"fmt"
	"slices"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts/history"
)

// Fates has the fate of each Failed daemon.
type Fates map[*argo.Node]Fate

// Fate is how a Failed daemon ended: it crashed, it is held, or else Argo stopped it.
type Fate struct {
	Crashed  bool
	Hold     v1alpha1.Reason
	Evidence []string
	// Missing says, for the hold `likely`, what proof is lacking and what could be wrong.
	Missing string
	// OnlyPodObjects marks a hold that would be lost with the pod, unless it is recorded.
	OnlyPodObjects bool
}

// Stopped reports that Argo provably stopped the daemon.
func (f Fate) Stopped() bool { return !f.Crashed && f.Hold == "" }

// inDoubt reports a hold that no policy can lift.
func (f Fate) inDoubt() bool {
	return f.Hold == v1alpha1.ReasonDiedFirst || f.Hold == v1alpha1.ReasonUnproven
}

func held(reason v1alpha1.Reason, format string, args ...any) Fate {
	return Fate{Hold: reason, Evidence: []string{fmt.Sprintf(format, args...)}}
}

// Evidence is all that daemons are judged on.
type Evidence struct {
	Graph      *argo.Graph
	Definition *argo.Definition
	Lineage    *history.Lineage
	Pods       argo.NodePods
	// Objections and Stops are records of what pods showed.
	Objections map[*argo.Node]v1alpha1.Hold
	Stops      map[*argo.Node]v1alpha1.Stop
	Earlier    []v1alpha1.EarlierRun
	// ExitCodes are those that a stopped daemon may end with.
	ExitCodes []int
}

// Judge answers questions about the daemons of one Workflow.
type Judge struct {
	Evidence
	work []work
	// earlierEnds has the recorded times of groups by their ids, oldest first.
	earlierEnds map[string][]v1alpha1.EarlierGroup
}

// NewJudge needs linear time.
func NewJudge(evidence Evidence) *Judge {
	j := &Judge{Evidence: evidence, earlierEnds: map[string][]v1alpha1.EarlierGroup{}}
	j.work = j.sumUpWork()
	for _, run := range evidence.Earlier {
		for _, group := range run.Groups {
			j.earlierEnds[group.Node] = append(j.earlierEnds[group.Node], group)
		}
	}
	return j
}

// Fates gives each Failed daemon its fate.
func (j *Judge) Fates() Fates {
	fates := Fates{}
	for _, node := range j.Graph.Nodes {
		if node.FailedDaemon() {
			fates[node] = j.judge(node)
		}
	}
	j.doubtCopiesOfCrashed(fates)
	return fates
}

// doubtCopiesOfCrashed holds a daemon beside which another of the same template crashed. What killed the
// one may have killed the other at about the moment at which Argo, reacting to the first, ended the
// boundary. So only a pod that ran into a later second than that proves a stop.
func (j *Judge) doubtCopiesOfCrashed(fates Fates) {
	type kind struct {
		boundary *argo.Node
		template *argo.Template
	}
	crashed := map[kind]*argo.Node{}
	for _, node := range j.Graph.Nodes {
		// An attempt that another replaced had ended long before.
		if _, failed := fates[node]; failed && node.Progress == "0/1" && node.NextAttempt() == nil {
			crashed[kind{node.Boundary, j.Definition.Template(node)}] = node
		}
	}
	for node, fate := range fates {
		other := crashed[kind{node.Boundary, j.Definition.Template(node)}]
		if other == nil || fate.Crashed || fate.inDoubt() {
			continue
		}
		_, recorded := j.Stops[node]
		if pod := j.Pods[node]; pod == nil && !recorded || pod != nil && !j.outlivedBoundary(node, pod) {
			fates[node] = held(v1alpha1.ReasonUnproven,
				"%q, a daemon of the same template, crashed, and no pod shows this one running on after %s had ended",
				other.Label(), boundaryName(node))
		}
	}
}

func (j *Judge) judge(node *argo.Node) Fate {
	fate := j.fate(node, nil)
	if pod := j.Pods[node]; pod != nil {
		alone := fate
		fate = j.fate(node, pod)
		acceptedAlone := alone.Stopped() || alone.Hold == v1alpha1.ReasonLikely
		fate.OnlyPodObjects = fate.inDoubt() && !alone.inDoubt() && !alone.Crashed || acceptedAlone && fate.Hold == v1alpha1.ReasonExitCode
	}
	if hold, ok := j.Objections[node]; ok && !fate.Crashed && !fate.inDoubt() {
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
func (j *Judge) fate(node *argo.Node, pod *argo.Pod) Fate {
	ownProgress := j.whyProgressIsVoid(node, pod)
	if ownProgress == "" && node.Progress == "0/1" {
		return j.neverMarked(node, pod)
	}
	if objection := j.diedFirst(node, pod); objection != "" {
		return held(v1alpha1.ReasonDiedFirst, "%s", objection)
	}
	if objection := j.unusable(node); objection != "" {
		return held(v1alpha1.ReasonUnproven, "%s", objection)
	}
	proof, missing := j.proveStop(node, pod)
	if ownProgress == "" {
		proof = slices.Insert(proof, 0, "Argo had already marked it Succeeded (its progress is 1/1)")
	} else if missing != "" || node.Boundary.Phase != argo.Succeeded {
		return held(v1alpha1.ReasonUnproven,
			"nothing shows that Argo stopped it: %s, and no pod shows it running until %s had succeeded", ownProgress, boundaryName(node))
	}
	fate := j.checkExitCodes(node, pod, proof)
	if fate.Stopped() && missing != "" {
		fate.Hold, fate.Missing = v1alpha1.ReasonLikely, missing
		fate.Evidence[0] = fmt.Sprintf("Argo probably stopped this daemon (exit code %d)", exitCodes(node, pod)[0])
	}
	return fate
}

// neverMarked judges a daemon that Argo never stored as Succeeded. That is a crash, unless Argo sent its signal
// and then dropped that pass, as it does when another write gets in first.
func (j *Judge) neverMarked(daemon *argo.Node, pod *argo.Pod) Fate {
	crash := Fate{Crashed: true, Evidence: []string{
		"Argo never marked it Succeeded, which it does when it stops a daemon (its progress is 0/1)",
	}}
	omittedAfter := slices.ContainsFunc(daemon.Next, func(next *argo.Node) bool { return next.Phase == argo.Omitted })
	if pod == nil || omittedAfter || daemon.NextAttempt() != nil || ownFailure(daemon, pod) != "" {
		return crash
	}
	if !j.outlivedWork(daemon, pod) || !j.checkExitCodes(daemon, pod, nil).Stopped() {
		return crash
	}
	return held(v1alpha1.ReasonUnproven, "its pod outlived all the work beside it, but Argo never marked it Succeeded: "+
		"either it died just then, or Argo stopped it in a pass that it then dropped")
}

// unusable says why nothing can prove that Argo stopped the daemon, or gives "".
func (j *Judge) unusable(daemon *argo.Node) string {
	for _, node := range append(daemon.Containers(), daemon, daemon.Boundary) {
		if node.Odd() {
			return fmt.Sprintf("the node %q %s", node.Label(), node.Oddity)
		}
	}
	switch {
	case j.mayBeCopied(daemon):
		return "a memoized resubmit may have copied it from another run, so nothing shows that Argo stopped it in this one"
	case daemon.StartedAt.IsZero():
		return "it has no start time"
	case daemon.Boundary.ClosedByArgo() && daemon.Boundary.FinishedAt.IsZero():
		return boundaryName(daemon) + " has no finishing time"
	}
	return j.Definition.Unmodelled(daemon)
}

// mayBeCopied reports a daemon whose progress may be that of another Workflow. A memoized resubmit gives
// each group that it copies an end equal to its start, which only a retry or a repair overwrites.
func (j *Judge) mayBeCopied(daemon *argo.Node) bool {
	boundary := daemon.Boundary
	if !boundary.FinishedAt.IsZero() && !boundary.Repaired() && !boundary.FinishedAt.After(boundary.StartedAt) {
		return j.Lineage.Resubmitted() || !boundary.StartedAt.After(daemon.StartedAt)
	}
	return j.Lineage.Resubmitted() && (j.Lineage.HasOlderNodes() || !boundary.ClosedByArgo())
}

// whyProgressIsVoid is empty if only Argo can have written the daemon's progress.
func (j *Judge) whyProgressIsVoid(node *argo.Node, pod *argo.Pod) string {
	template := j.Definition.Template(node)
	switch {
	case node.Progress != "0/1" && node.Progress != "1/1":
		return fmt.Sprintf("its progress is %q, which Argo did not write", node.Progress)
	case template == nil:
		return "its template cannot be found"
	case template.MaySetProgress || argo.MentionsProgress(node.Inputs):
		return "its template may set its progress"
	case j.Definition.MaySetProgress:
		return "the Workflow's spec may set its progress"
	case pod != nil && pod.SetsProgress:
		return "its pod sets its own progress"
	}
	return ""
}

func boundaryName(daemon *argo.Node) string {
	if daemon.Boundary.Type == argo.TypeDAG {
		return "the DAG that started it"
	}
	return "the steps template that started it"
}

package daemons

import (
	"cmp"
	"slices"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// Order is what a watch showed first: the end of a daemon's container, or that of its boundary. It needs no clock.
type Order int

// The orders.
const (
	OrderUnknown Order = iota
	DaemonFirst
	BoundaryFirst
)

// Seen is what the watched pods show of a Workflow's daemons, in the form in which it outlasts them.
type Seen struct {
	Holds []v1alpha1.Hold
	Stops []v1alpha1.Stop
	// RecheckAt is when an end that is too recent to tell from Argo's signal can be told.
	RecheckAt time.Time
}

// Serving reports a daemon that Argo has yet to stop.
func Serving(daemon *argo.Node) bool { return daemon.Daemoned && daemon.Phase.Open() }

// Watch reads the daemons' pods. The Workflow must have been read after them, and no earlier than now.
func (j *Judge) Watch(orders map[*argo.Node]Order, now time.Time) (seen Seen) {
	for _, node := range j.Graph.Nodes {
		pod := j.Pods[node]
		if pod == nil || !pod.BeganToEnd() || !node.WasDaemon() || node.Boundary == nil || node.Repaired() {
			continue
		}
		if hold := j.objection(node, pod, orders[node], now, &seen); hold.Reason != "" {
			hold.Node, hold.NodeStartedAt = node.ID, node.StartedAt
			seen.Holds = append(seen.Holds, hold)
		} else if proof := j.watchProves(node, pod, orders[node]); proof != "" {
			seen.Stops = append(seen.Stops, v1alpha1.Stop{Node: node.ID, NodeStartedAt: node.StartedAt, Evidence: []string{proof}, At: now})
		}
	}
	return seen
}

// objection gives the reason `unproven` where the daemon ended so shortly before Argo stored the end of its
// boundary that Argo's own signal may have been the cause.
func (j *Judge) objection(daemon *argo.Node, pod *argo.Pod, order Order, now time.Time, seen *Seen) v1alpha1.Hold {
	diedFirst := func(why string) v1alpha1.Hold {
		return v1alpha1.Hold{Reason: v1alpha1.ReasonDiedFirst, Evidence: []string{why}, At: now}
	}
	if failure := podFailure(pod); failure != "" {
		return diedFirst(failure)
	}
	what, when := firstSign(pod)
	stillOpen := daemon.Boundary.Phase.Open() && !j.Lineage.Reopened(daemon.Boundary) || daemon.Daemoned
	switch {
	case what == "":
		return v1alpha1.Hold{}
	case stillOpen:
		// The pod's time was cut to a whole second, and its clock may be fast.
		endedBy := argo.Earliest(when.Add(time.Second), cmp.Or(j.Objections[daemon].At, now))
		if certainAt := endedBy.Add(signalLead); certainAt.After(now) {
			seen.RecheckAt = argo.Earliest(seen.RecheckAt, certainAt)
			break
		}
		return diedFirst(what + " at " + argo.FormatTime(when) + ", while " + boundaryName(daemon) + " was still running")
	case j.podEndedEarly(daemon, pod) != "":
		return diedFirst(j.podEndedEarly(daemon, pod))
	case order != DaemonFirst:
		return v1alpha1.Hold{}
	}
	why := "the operator saw that " + what + " before Argo had recorded the end of " + boundaryName(daemon)
	return v1alpha1.Hold{Reason: v1alpha1.ReasonUnproven, Evidence: []string{why}, At: now}
}

// firstSign describes the first sign of the pod's end, or gives "".
func firstSign(pod *argo.Pod) (what string, when time.Time) {
	if !pod.DeletedAt.IsZero() {
		what, when = "its pod was deleted", pod.DeletedAt
	}
	for _, container := range slices.DeleteFunc(pod.Ends(), isHarmless) {
		if what == "" || container.FinishedAt.Before(when) {
			what, when = container.Describe(), container.FinishedAt
		}
	}
	return what, when
}

// watchProves lets the order of events make up for a clock that is slow by an amount that is not exactly
// known. The order alone is no proof, since a machine can be slow to report a crash.
func (j *Judge) watchProves(daemon *argo.Node, pod *argo.Pod, order Order) string {
	if proof := j.podProves(daemon, pod); proof != "" {
		return proof
	}
	if order == BoundaryFirst && skewOf(daemon, pod).behind > 0 && hasOwnTimes(daemon) && j.outlivedWork(daemon, pod) {
		return "its machine's clock is slow, and the operator saw its pod outlive all the work and then " + boundaryName(daemon)
	}
	return ""
}

// MayBeStopping reports that Argo could be in the pass in which it stops a daemon. A write that conflicts with
// that pass makes Argo drop it after it has sent the signal, and then take the daemon for crashed. Only a daemon that has
// failed already, and whose work still runs, is out of that danger.
func (j *Judge) MayBeStopping() bool {
	return slices.ContainsFunc(j.Graph.Nodes, func(node *argo.Node) bool {
		if !Serving(node) || node.Type != argo.TypePod {
			return false
		}
		failed := j.Objections[node].Reason == v1alpha1.ReasonDiedFirst
		return !failed || node.Boundary == nil || !j.work[node.Boundary.Index].running || j.Definition.Shutdown != ""
	})
}

package daemons

import (
	"fmt"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// signalLead is how long before it stores a boundary's end Argo may have signalled the daemons in it.
const signalLead = 2 * time.Second

// diedFirst returns whatever says that a daemon did not end by Argo's signal, or "".
func (j *Judge) diedFirst(daemon *argo.Node, pod *argo.Pod) string {
	if failure := ownFailure(daemon, pod); failure != "" {
		return failure
	}
	for _, container := range daemon.Containers() {
		// Unlike the daemon's own, a container's finishedAt is when Argo saw it end.
		if when := j.beforeSignal(daemon, container.FinishedAt); when != "" && !container.Repaired() {
			return fmt.Sprintf("its container %q ended %s", container.Label(), when)
		}
	}
	if pod == nil {
		return ""
	}
	return j.podEndedEarly(daemon, pod)
}

// ownFailure finds an end that no signal causes, whenever it came.
func ownFailure(daemon *argo.Node, pod *argo.Pod) string {
	for _, node := range append(daemon.Containers(), daemon) {
		exit, parsed := argo.ParseExit(node.Message)
		strange := node.Message != "" && (!parsed || !argo.PlainExit(exit.Reason))
		if (strange || node.Phase == argo.Error) && (!node.Repaired() || node.Phase != argo.Succeeded) {
			return fmt.Sprintf("%q ended with %q, which Argo's signal does not cause", node.Label(), node.Message)
		}
	}
	if pod == nil {
		return ""
	}
	return podFailure(pod)
}

func podFailure(pod *argo.Pod) string {
	if pod.Failure != "" {
		return fmt.Sprintf("its pod failed as a whole: %q", pod.Failure)
	}
	for _, container := range pod.Ends() {
		if !argo.PlainExit(container.Reason) {
			return fmt.Sprintf("its container %q ended as %q", container.Name, container.Reason)
		}
	}
	return ""
}

func (j *Judge) podEndedEarly(daemon *argo.Node, pod *argo.Pod) string {
	if when := j.beforeSignal(daemon, pod.DeletedAt); when != "" {
		return "its pod was deleted " + when
	}
	clock, beside := skewOf(daemon, pod), j.work[daemon.Boundary.Index]
	for _, container := range pod.Ends() {
		if isHarmless(container) || container.FinishedAt.IsZero() {
			continue
		}
		end := clock.latest(container.FinishedAt)
		if when := j.beforeSignal(daemon, end); when != "" {
			return container.Describe() + " " + when
		}
		if hasOwnTimes(daemon) && end.Equal(j.boundaryEnd(daemon)) && end.Before(beside.lastEnd) {
			return fmt.Sprintf("%s at %s, while the work beside it ran until %s", container.Describe(), argo.FormatTime(end), argo.FormatTime(beside.lastEnd))
		}
	}
	return ""
}

// beforeSignal says how a moment precedes Argo's signal, or "". Where the boundary's time is lost, a step
// in it that succeeded later in the daemon's run shows the same.
func (j *Judge) beforeSignal(daemon *argo.Node, moment time.Time) string {
	if moment.IsZero() {
		return ""
	}
	if end := j.boundaryEnd(daemon); !end.IsZero() {
		if !moment.Before(end) {
			return ""
		}
		return fmt.Sprintf("at %s, %s before %s ended", argo.FormatTime(moment), end.Sub(moment), boundaryName(daemon))
	}
	beside := j.work[daemon.Boundary.Index]
	last := beside.lastSince
	if daemon.StartedAt.Before(j.Lineage.RunStart()) {
		last = beside.lastBefore
	}
	if last != nil && last.FinishedAt.After(moment) {
		return fmt.Sprintf("at %s, before %q ended", argo.FormatTime(moment), last.Label())
	}
	return ""
}

// EarlyEnd says how a daemon's pod, or a record of it, shows that it ended clearly before Argo's signal.
// It gives "" if neither does.
func (j *Judge) EarlyEnd(daemon *argo.Node) string {
	signal := j.boundaryEnd(daemon)
	if pod := j.Pods[daemon]; pod != nil && !signal.IsZero() {
		for _, name := range daemon.MainContainers() {
			container, ended := pod.Container(name)
			if end := skewOf(daemon, pod).latest(container.FinishedAt); ended && end.Add(signalLead).Before(signal) {
				return container.Describe() + " " + j.beforeSignal(daemon, end)
			}
		}
		return ""
	}
	if hold, ok := j.Objections[daemon]; ok && hold.Reason == v1alpha1.ReasonDiedFirst {
		return recordedFate(hold).Evidence[0]
	}
	return ""
}

package daemons

import (
	"slices"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
)

// proveStop gives the proof that the daemon outlived the work beside it. Without one, it says what is
// missing and what could be wrong.
func (j *Judge) proveStop(daemon *argo.Node, pod *argo.Pod) (proof []string, missing string) {
	if shown := j.podProves(daemon, pod); shown != "" {
		return []string{shown}, ""
	}
	if _, recorded := j.Stops[daemon]; recorded {
		return []string{"wfmend had seen its pod run until " + boundaryName(daemon) + " had ended"}, ""
	}
	const risk = ", so it or a sidecar may have crashed before the work beside it had ended"
	switch {
	case pod == nil:
		return nil, "its pod was not seen" + risk
	case firstEnd(daemon, pod).IsZero():
		return nil, "its pod was not seen to end" + risk
	case j.boundaryEnd(daemon).IsZero():
		return nil, "a retry overwrote when " + boundaryName(daemon) + " ended" + risk
	}
	return nil, "its pod's times do not show that it outlived " + boundaryName(daemon) + risk
}

// podProves says how the pod shows a stop, or gives "".
func (j *Judge) podProves(daemon *argo.Node, pod *argo.Pod) string {
	if pod == nil || firstEnd(daemon, pod).IsZero() {
		return ""
	}
	if j.outlivedBoundary(daemon, pod) {
		return "its pod ran until " + boundaryName(daemon) + " had ended"
	}
	// Times are whole seconds, so within the boundary's last one only the work can tell a stop from a crash.
	// A retry may have deleted some of that work.
	inLastSecond := !skewOf(daemon, pod).probable(firstEnd(daemon, pod)).Before(j.boundaryEnd(daemon))
	if hasOwnTimes(daemon) && inLastSecond && j.outlivedWork(daemon, pod) {
		return "its pod outlived all the work in " + boundaryName(daemon) + ", and ended when that did"
	}
	return ""
}

// outlivedBoundary reports a pod that was whole into a later second than that in which its boundary ended.
func (j *Judge) outlivedBoundary(daemon *argo.Node, pod *argo.Pod) bool {
	signal, end := j.boundaryEnd(daemon), firstEnd(daemon, pod)
	return !signal.IsZero() && !end.IsZero() && skewOf(daemon, pod).earliest(end).After(signal)
}

// outlivedWork reports a pod that was whole into a later second than any other step in its boundary ran.
func (j *Judge) outlivedWork(daemon *argo.Node, pod *argo.Pod) bool {
	beside, end := j.work[daemon.Boundary.Index], firstEnd(daemon, pod)
	return !end.IsZero() && !beside.endless && !beside.lastEnd.IsZero() && skewOf(daemon, pod).earliest(end).After(beside.lastEnd)
}

// firstEnd is when the first of the daemon's containers or sidecars ended, by its machine's clock. It is zero
// until all of its own have.
func firstEnd(daemon *argo.Node, pod *argo.Pod) (first time.Time) {
	for _, name := range daemon.MainContainers() {
		if _, ended := pod.Container(name); !ended {
			return time.Time{}
		}
	}
	for _, container := range slices.DeleteFunc(pod.Ends(), isHarmless) {
		if container.FinishedAt.IsZero() {
			return time.Time{}
		}
		first = argo.Earliest(first, container.FinishedAt)
	}
	return first
}

// isHarmless reports the clean end of Argo's executor, which serves no client.
func isHarmless(container argo.Container) bool {
	return argo.IsExecutor(container.Name) && container.ExitCode == 0
}

package facts

import (
	"fmt"
	"slices"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
)

// diedFirst returns whatever says that a daemon did not end by Argo's signal, or "".
func (e DaemonEvidence) diedFirst(daemon *argo.Node, pod *argo.Pod) string {
	for _, node := range append(daemon.Containers(), daemon) {
		if objection := e.nodeObjects(daemon, node); objection != "" {
			return objection
		}
	}
	if pod == nil {
		return ""
	}
	return podObjects(daemon, pod, func(moment time.Time) string { return e.Lineage.beforeSignal(daemon, moment) })
}

// podObjects looks at the daemon's pod. tooEarly says how a moment precedes Argo's signal, or "".
func podObjects(daemon *argo.Node, pod *argo.Pod, tooEarly func(time.Time) string) string {
	if pod.Failure != "" {
		return fmt.Sprintf("its pod failed as a whole: %q", pod.Failure)
	}
	if when := tooEarly(pod.DeletedAt); when != "" {
		return "its pod was deleted " + when
	}
	main := daemon.MainContainers()
	for _, container := range pod.Ended {
		if !plainExit(container.Reason) {
			return fmt.Sprintf("its container %q ended as %q", container.Name, container.Reason)
		}
		if container.ExitCode == 0 && !slices.Contains(main, container.Name) {
			continue
		}
		if when := tooEarly(container.FinishedAt); when != "" {
			return fmt.Sprintf("its container %q exited with %d %s", container.Name, container.ExitCode, when)
		}
	}
	return ""
}

// nodeObjects looks at the daemon's node, or one of its containers'.
func (e DaemonEvidence) nodeObjects(daemon, node *argo.Node) string {
	if node.Repaired() && node.Phase == argo.Succeeded {
		return ""
	}
	if exit, ok := argo.ParseExit(node.Message); node.Message != "" && (!ok || !plainExit(exit.Reason)) || node.Phase == argo.Error {
		return fmt.Sprintf("%q ended with %q, which Argo's signal does not cause", node.Label(), node.Message)
	}
	// The daemon's own finishedAt is when it became ready; a container's is when Argo saw it end.
	if when := e.Lineage.beforeSignal(daemon, node.FinishedAt); node != daemon && when != "" {
		return fmt.Sprintf("its container %q ended %s", node.Label(), when)
	}
	return ""
}

// plainExit lists what is harmless, so that a runtime's new word for a failure is not taken for a stop.
func plainExit(reason string) bool { return reason == "Error" || reason == "Completed" || reason == "" }

// beforeSignal says how a moment precedes Argo's signal, or "". Where the boundary's time is lost, a step
// in it that succeeded later in the daemon's run shows the same.
func (l *Lineage) beforeSignal(daemon *argo.Node, moment time.Time) string {
	if moment.IsZero() {
		return ""
	}
	if end := boundaryEnd(daemon); !end.IsZero() {
		if !moment.Before(end) {
			return ""
		}
		return fmt.Sprintf("at %s, %s before %s ended", argo.FormatTime(moment), end.Sub(moment), boundaryName(daemon))
	}
	h := l.history[daemon.Boundary.Index]
	last := h.lastSince
	if daemon.StartedAt.Before(l.runStart) {
		last = h.lastBefore
	}
	if last != nil && last.FinishedAt.After(moment) {
		return fmt.Sprintf("at %s, before %q ended", argo.FormatTime(moment), last.Label())
	}
	return ""
}

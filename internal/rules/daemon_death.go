package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
)

// diedFirst returns whatever says that a daemon did not end by Argo's signal, or "".
func (q *inquiry) diedFirst(daemon *argo.Node, pod *argo.Pod) string {
	for _, node := range append(containers(daemon), daemon) {
		if objection := nodeObjects(daemon, node); objection != "" {
			return objection
		}
	}
	if pod == nil {
		return ""
	}
	if pod.Failure != "" {
		return fmt.Sprintf("its pod failed as a whole: %q", pod.Failure)
	}
	if when := q.tooEarly(daemon, pod.DeletedAt); when != "" {
		return "its pod was deleted " + when
	}
	main := mainContainers(daemon)
	for _, container := range pod.Ended {
		if !plainExit(container.Reason) {
			return fmt.Sprintf("its container %q ended as %q", container.Name, container.Reason)
		}
		if container.ExitCode == 0 && !slices.Contains(main, container.Name) {
			continue
		}
		if when := q.tooEarly(daemon, container.FinishedAt); when != "" {
			return fmt.Sprintf("its container %q exited with %d %s", container.Name, container.ExitCode, when)
		}
	}
	return ""
}

// nodeObjects looks at the daemon's node, or one of its containers'.
func nodeObjects(daemon, node *argo.Node) string {
	if node.Repaired() && node.Phase == argo.Succeeded {
		return ""
	}
	if exit, ok := argo.ParseExit(node.Message); node.Message != "" && (!ok || !plainExit(exit.Reason)) || node.Phase == argo.Error {
		return fmt.Sprintf("%q ended with %q, which Argo's signal does not cause", node.Label(), node.Message)
	}
	// The daemon's own finishedAt is when it became ready; a container's is when Argo saw it end.
	if node != daemon && !node.FinishedAt.IsZero() && node.FinishedAt.Before(boundaryEnd(daemon)) {
		return fmt.Sprintf("its container %q ended at %s, before its boundary did", node.Label(), clock(node.FinishedAt))
	}
	return ""
}

// plainExit lists what is harmless, so that a runtime's new word for a failure is not taken for a stop.
func plainExit(reason string) bool { return reason == "Error" || reason == "Completed" || reason == "" }

// tooEarly says how a moment precedes Argo's signal, or "". Where the boundary's time is lost, a step
// in it that ran through that moment and succeeded shows the same.
func (q *inquiry) tooEarly(daemon *argo.Node, moment time.Time) string {
	if moment.IsZero() {
		return ""
	}
	if end := boundaryEnd(daemon); !end.IsZero() {
		if !moment.Before(end) {
			return ""
		}
		return fmt.Sprintf("at %s, %s before its boundary ended", clock(moment), end.Sub(moment))
	}
	for _, node := range q.Graph.Inside(daemon.Boundary) {
		if node.Type == argo.TypePod && !node.WasDaemon() && node.Phase == argo.Succeeded && !node.Repaired() &&
			!node.StartedAt.After(moment) && node.FinishedAt.After(moment) {
			return fmt.Sprintf("at %s, while %q still ran", clock(moment), node.Label())
		}
	}
	return ""
}

package daemons

import (
	"time"

	"github.com/wfmend/wfmend/internal/argo"
)

// startLatency is the most that a bound on a slow clock is taken to fall short. The bound takes a pod for
// started in the instant in which it was created.
const startLatency = 3 * time.Second

// skew bounds the error of the clock of a pod's machine, against that of Argo's controller. Both are zero
// where the pod's times say nothing.
type skew struct {
	// ahead is how fast it may be, and behind how slow it provably is.
	ahead, behind time.Duration
}

// skewOf uses that a machine takes a pod on after it is created and just after it is scheduled, and that
// Argo sees a daemon ready only after its containers have started.
func skewOf(node *argo.Node, pod *argo.Pod) (s skew) {
	clock := pod.Clock
	if clock.FirstStart.IsZero() || node.StartedAt.IsZero() {
		return s
	}
	s.behind = max(0, argo.Earliest(node.StartedAt, pod.CreatedAt).Sub(clock.FirstStart))
	if !clock.ScheduledAt.IsZero() {
		s.ahead = max(0, clock.FirstStart.Sub(clock.ScheduledAt))
	}
	if node.WasDaemon() && !node.FinishedAt.IsZero() {
		s.ahead = max(s.ahead, clock.LastStart.Sub(node.FinishedAt))
	}
	return s
}

// earliest is the soonest that a moment on the machine's clock can be on the controller's.
func (s skew) earliest(moment time.Time) time.Time { return moment.Add(s.behind - s.ahead) }

// probable allows that one second of the bound comes from times being cut to whole seconds.
func (s skew) probable(moment time.Time) time.Time {
	if s.ahead > time.Second {
		return s.earliest(moment)
	}
	return moment.Add(s.behind)
}

// latest is as late as it can be.
func (s skew) latest(moment time.Time) time.Time {
	if s.behind == 0 {
		return moment
	}
	return moment.Add(s.behind + startLatency)
}

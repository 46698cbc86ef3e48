package scenario

func (g *generator) podTemplate(prefix string, at position, pod *Pod) *Template {
	template := g.newTemplate(prefix)
	template.Pod = pod
	g.pods += at.copies
	if g.uses(skewedClocks, 0.6) {
		pod.ClockAhead = pick(g, -20, -5, -2, 2, 5, 20)
	}
	if g.uses(podAttempts, 0.3) {
		template.RetryStrategy = g.retryStrategy()
	}
	return template
}

func (g *generator) work(at position) *Pod {
	pod := &Pod{Seconds: pick(g, 0.5, 0.5, 1, 2, 4), Outputs: g.uses(outputs, 0.5), Layout: g.layout()}
	// A failure at the top leaves most of the Workflow unrun.
	failures := 0.45
	if at.depth == 1 {
		failures = 0.15
	}
	if !g.chance(failures) {
		return pod
	}
	pod.Failure, pod.ExitCode = Exits, pick[int32](g, 1, 1, 143)
	if g.uses(mishaps, 0.6) {
		pod.Failure = pick(g, ExecutorFails, ExecutorFails, Vanishes, Evicted, Overruns)
	}
	if pod.Failure == Overruns && pod.Layout == Sidecar {
		pod.Layout = "" // The wait for Argo to stop a sidecar would race with the deadline.
	}
	pod.Runs = pick(g, nil, nil, []int{0}, []int{0}, []int{0}, []int{0, 1}, []int{1})
	if g.features[podAttempts] || g.features[groupAttempts] {
		pod.Tries = pick(g, nil, []int{0}, []int{0}, []int{0}, []int{0, 1})
	}
	if at.copies > 1 {
		pod.Items = pick(g, nil, []int{0}, []int{1}, []int{1})
	}
	return pod
}

func (g *generator) daemon() *Pod {
	pod := &Pod{Daemon: true, StopCode: pick[int32](g, 0, 137, 143, 143), StopSeconds: pick(g, 0.2, 0.2, 1, 3), Layout: g.layout()}
	if g.chance(0.25) {
		pod.Layout = pick(g, Sidecar, NativeSidecar)
	}
	pod.UploadSeconds = pick(g, 0.0, 0, 3, 6)
	if !g.chance(0.45) {
		return pod
	}
	// Its exit code may be that of a stop, and its end may fall just before or after the end of its clients.
	pod.Failure, pod.ExitCode = Exits, pick[int32](g, 0, 1, 137, 143, 143)
	pod.Seconds = float64(5+g.random.IntN(70)) / 10
	pod.Runs, pod.Tries = pick(g, nil, []int{0}), pick(g, nil, []int{0})
	switch {
	case (pod.Layout == Sidecar || pod.Layout == NativeSidecar) && g.chance(0.7):
		pod.Failure = SidecarDies
	case g.uses(mishaps, 0.5):
		pod.Failure = pick(g, Vanishes, Evicted)
	}
	return pod
}

func (g *generator) layout() Layout {
	if g.uses(layouts, 0.6) {
		return pick(g, Script, ContainerSet, Sidecar, NativeSidecar)
	}
	return ""
}

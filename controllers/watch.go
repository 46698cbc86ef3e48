package controllers

// watchWorkflows queues what changes. What was there at the start is left to the sweeps.
func (o *operator) watchWorkflows() error {
	return onChange(o.informers.workflows, func(before, after *cachedWorkflow, atStart bool) {
		if before != nil && (after == nil || after.uid != before.uid) {
			o.tracker.forget(before)
			o.rearchives.forget(before.uid)
		}
		if after == nil || before != nil && before.version == after.version {
			return
		}
		o.rearchives.observe(after)
		if atStart {
			return
		}
		if delay, inScope := o.tracker.changed(after); inScope {
			o.enqueue(after.key, false, delay)
		}
	})
}

// watchPods queues a Workflow when a pod that it waits for ends or goes.
func (o *operator) watchPods() error {
	return onChange(o.informers.pods, func(before, after *cachedPod, atStart bool) {
		pod := after
		if pod == nil {
			pod = before
		}
		ended := before == nil || !before.Finished()
		if atStart || !ended || after != nil && !after.Finished() || !o.tracker.podsMatter(pod.workflowKey()) {
			return
		}
		if workflow := o.informers.workflow(pod.workflowKey()); workflow != nil {
			if delay, inScope := o.tracker.changed(workflow); inScope {
				o.enqueue(workflow.key, false, delay)
			}
		}
	})
}

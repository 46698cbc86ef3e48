package oracle

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wfmend/wfmend/test/explore/history"
	"github.com/wfmend/wfmend/test/explore/scenario"
)

type runJudge struct {
	*run
	history  *history.History
	findings []Finding
}

func judgeRun(h *history.History, r *run) []Finding {
	j := &runJudge{run: r, history: h}
	j.count()
	j.judgeHang()
	if r.endedRed > 0 {
		j.judgeEndedRed()
	}
	if r.byWfmend() {
		j.judgeRetry()
	}
	for _, twin := range h.Twins {
		if twin.Run == r.number {
			j.compare(twin.Kind, splitRuns(h.Scenario, twin.Events)[0])
		}
	}
	return j.findings
}

func (j *runJudge) add(outcome Outcome, detail string) {
	j.findings = append(j.findings, Finding{Outcome: outcome, Event: j.blamed(), Detail: fmt.Sprintf("run %d: %s", j.number, detail)})
}

// addPaths adds one finding for all the paths, if there are any.
func (j *runJudge) addPaths(outcome Outcome, paths []history.Path) {
	if len(paths) > 0 {
		j.add(outcome, fmt.Sprint(slices.Compact(slices.Sorted(slices.Values(paths)))))
	}
}

func (j *runJudge) count() {
	switch {
	case j.byWfmend():
		j.add(Retried, j.command)
	case strings.HasPrefix(j.command, scenario.ArgoRetry):
		j.add(ArgoRetried, j.command)
	}
	if j.workflow.Compressed {
		j.add(Compressed, "")
	}
	for _, at := range j.refusals {
		// A step to repeat is chosen at random, and may never have run.
		if refusal := j.history.Events[at]; !j.green() && strings.HasPrefix(refusal.Command, scenario.WfmendRetry) && !strings.Contains(refusal.Command, "--from") {
			j.add(RetryDenied, refusal.Output)
		}
	}
	switch {
	case j.timedOut:
		j.add(TimedOut, "")
	case j.exited && (j.freed > 0 || j.byWfmend()):
		j.add(CrashedArgo, "")
	case j.exited:
		j.add(ArgoExited, "")
	}
}

func (j *runJudge) judgeHang() {
	afterArgoRetry := strings.HasPrefix(j.command, scenario.ArgoRetry)
	switch {
	case j.hung == 0 && j.freed == 0, j.exited, j.timedOut:
	case j.hungAtEnd && !j.retried:
		j.add(LeftHanging, j.lastRefusal())
	case !afterArgoRetry:
		j.add(FreedOther, j.command)
	case j.helped || j.freed == 0:
		j.add(FreedRetry, "")
	default:
		j.add(FreedByOperator, "")
	}
}

func (j *runJudge) lastRefusal() string {
	if len(j.refusals) == 0 {
		return ""
	}
	return j.history.Events[j.refusals[len(j.refusals)-1]].Output
}

// judgeEndedRed needs no twin: once the root has failed, only exit handlers and hooks may run.
func (j *runJudge) judgeEndedRed() {
	if j.green() {
		j.add(EndedGreen, "its root had been failed")
	}
	var paths []history.Path
	for _, pod := range j.startedAfter(j.endedRed) {
		paths = append(paths, pod.path)
	}
	j.addPaths(UnwantedWork, paths)
}

// startedAfter leaves hooks out, since whether one fires depends on timing.
func (r *run) startedAfter(event int) []*pod {
	return slices.DeleteFunc(slices.Clone(r.started), func(p *pod) bool { return p.created < event || p.path.InHook() })
}

func (j *runJudge) judgeRetry() {
	if !j.shutDown && j.freed == 0 && j.history.Scenario.Spec.ActiveDeadlineSeconds == 0 {
		j.addPaths(RetryStrands, j.stranded)
	}
	var repeated, unserved []history.Path
	for _, pod := range j.startedAfter(0) {
		// A step that had succeeded before anything failed cannot follow a failure.
		if j.plainRetry() && j.before.succeeded(pod.path) && !j.before.omitted(pod.path) && j.before.pods[pod.path].ended < j.firstFailure {
			repeated = append(repeated, pod.path)
		}
		if j.followsStoppedDaemon(pod.path) {
			unserved = append(unserved, pod.path)
		}
	}
	j.addPaths(RepeatedWork, repeated)
	j.addPaths(DeadDaemon, unserved)
}

// plainRetry reports whether only a failure can be a reason to repeat a step.
func (j *runJudge) plainRetry() bool {
	for _, pod := range j.pods {
		if pod.daemon {
			return false
		}
	}
	return j.command == scenario.WfmendRetry && !j.damaged
}

// followsStoppedDaemon reports whether a step came after a daemon of its own boundary that an earlier run had stopped.
func (j *runJudge) followsStoppedDaemon(step history.Path) bool {
	for path, pod := range j.pods {
		node := j.workflow.Nodes[path]
		stopped := pod.daemon && pod.fate == history.PodStopped && pod.ended < j.start
		if stopped && node != nil && node.Served && step.Inside(node.Boundary) && leadsTo(j.workflow, path, step) {
			return true
		}
	}
	return false
}

func leadsTo(workflow *history.Workflow, from, to history.Path) bool {
	seen := map[history.Path]bool{from: true}
	for queue := []history.Path{from}; len(queue) > 0; queue = queue[1:] {
		for _, child := range workflow.Nodes[queue[0]].Children {
			if !seen[child] {
				seen[child], queue = true, append(queue, child)
			}
		}
	}
	return seen[to]
}

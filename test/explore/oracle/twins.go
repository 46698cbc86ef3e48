package oracle

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/wfmend/wfmend/test/explore/history"
	"github.com/wfmend/wfmend/test/explore/scenario"
)

// TwinsNeeded returns the twins, yet to be run, that Judge needs for the runs in which wfmend had a hand.
// With alsoArgo it adds those that show how Argo's own retries did.
func TwinsNeeded(h *history.History, alsoArgo bool) []history.Twin {
	var twins []history.Twin
	for _, r := range splitRuns(h.Scenario, h.Events) {
		if !r.comparable() || h.Scenario.Spec.ActiveDeadlineSeconds > 0 {
			continue
		}
		retried := r.byWfmend() || r.followsFreeing() || alsoArgo && r.number > 0
		wentOn := r.freed > 0 && (r.green() || r.endedByOperator || len(r.startedAfter(r.freed)) > 0 || r.letGoOn() && len(r.exitSteps(r.freed)) > 0)
		stuck := r.byWfmend() && (r.hung > 0 || r.freed > 0)
		if wentOn || stuck || retried && r.green() {
			twins = append(twins, r.twin(h.Scenario, history.Same))
		}
		if retried && !r.green() {
			twins = append(twins, r.twin(h.Scenario, history.Ideal))
		}
	}
	return twins
}

// comparable reports whether the run's course depends only on how its pods end. Timing decides what a stop or
// a crashed daemon cuts short, and a retry with new parameters rightly keeps work that a fresh run does otherwise.
func (r *run) comparable() bool {
	for _, pod := range r.pods {
		if pod.crashed() {
			return false
		}
	}
	// Whether Argo replaces a pod that has vanished is a race too.
	if slices.ContainsFunc(r.started, func(started *pod) bool { return r.pods[started.path] != started }) {
		return false
	}
	// So is whether it takes its own limit for an error, which it does where a template with failFast meets that.
	if slices.ContainsFunc(sorted(r.workflow), func(node *history.Node) bool { return node.Message == "Max parallelism reached" }) {
		return false
	}
	return !r.shutDown && !r.reconfigured && !r.exited && !r.timedOut
}

func (r *run) twin(s *scenario.Scenario, kind history.TwinKind) history.Twin {
	fails := map[history.Path]bool{}
	for path, pod := range r.pods {
		failed := !pod.daemon && !r.succeeded(path)
		if kind == history.Same || !failed {
			fails[path] = failed
		}
	}
	// `argo retry` can make Argo start an attempt past the limit. If that succeeded, it stands for a twin's last one.
	for _, node := range sorted(r.workflow) {
		strategy := cmp.Or(s.Template(node.Template).RetryStrategy, s.Spec.RetryStrategy)
		if node.Type != "Retry" || strategy == nil {
			continue
		}
		limit, _ := strconv.Atoi(strategy.Limit) // Argo would have refused any other.
		for surplus := limit + 1; r.workflow.Nodes[node.Path.Attempt(surplus)] != nil; surplus++ {
			if from := node.Path.Attempt(surplus); r.workflow.Nodes[from].Phase == history.Succeeded {
				copyFates(fails, from, node.Path.Attempt(limit))
			}
		}
	}
	return history.Twin{Run: r.number, Kind: kind, Fails: fails}
}

func copyFates(fails map[history.Path]bool, from, to history.Path) {
	for path, failed := range maps.Clone(fails) {
		if path == from || path.Inside(from) {
			fails[to+path[len(from):]] = failed
		}
	}
}

func (j *runJudge) compare(kind history.TwinKind, twin *run) {
	if !twin.comparable() || twin.hungAtEnd {
		return
	}
	if kind == history.Ideal {
		j.compareIdeal(twin)
		return
	}
	j.add(Compared, "")
	skipped := j.skippedSteps(twin)
	if j.freed == 0 && !j.byWfmend() {
		j.compareArgoRetry(twin, skipped)
		return
	}
	switch {
	case j.green() && !twin.green():
		j.add(EndedGreen, "its twin is "+string(twin.workflow.Phase))
	case j.green():
		j.addPaths(SkippedWork, append(skipped, j.neverRepeated(twin)...))
	case j.endedByOperator && len(skipped) > 0:
		j.addPaths(SkippedWork, skipped)
	case j.endedByOperator && twin.green() && !j.history.Scenario.MustEndRed:
		j.add(NeedlesslyRed, "")
	}
	if j.byWfmend() && (j.hung > 0 || j.freed > 0) {
		j.add(RetryHung, j.command)
	}
	mayBeTruerThanTwin := j.history.Scenario.MustEndRed && twin.green()
	if j.endedByOperator && !mayBeTruerThanTwin || j.letGoOn() && j.green() == twin.green() {
		j.compareExitHandler(twin)
	}
	j.compareStarted(twin)
}

// letGoOn reports that wfmend freed the run without failing its root.
func (r *run) letGoOn() bool { return r.freed > 0 && r.endedRed == 0 }

// compareExitHandler judges the exit handler that ran after a Restore, or after the operator had failed the root.
// It can read how the Workflow ended, and must do what its twin's does.
func (j *runJudge) compareExitHandler(twin *run) {
	own, due := j.exitSteps(cmp.Or(j.endedRed, j.freed)), twin.exitSteps(0)
	if len(j.exitSteps(0)) > len(own) {
		return // It had begun before.
	}
	without := func(steps, others []history.Path) []history.Path {
		return slices.DeleteFunc(slices.Clone(steps), func(step history.Path) bool { return slices.Contains(others, step) || j.racy(step, twin) })
	}
	j.addPaths(UnwantedWork, without(own, due))
	j.addPaths(SkippedWork, without(due, own))
}

// exitSteps returns the steps of the exit handler that began after an event, without their hooks.
func (r *run) exitSteps(event int) (steps []history.Path) {
	for _, pod := range r.started {
		inside, found := strings.CutPrefix(string(pod.path), string(history.ExitHandler))
		if found && pod.created >= event && !history.Path(inside).InHook() {
			steps = append(steps, pod.path.Step())
		}
	}
	return steps
}

// compareArgoRetry finds no harm, since `argo retry` can lose a failure with no help. Whether an earlier write of
// wfmend's is to blame takes a look.
func (j *runJudge) compareArgoRetry(twin *run, skipped []history.Path) {
	switch {
	case twin.green() && len(skipped) == 0:
	case j.followsFreeing():
		j.add(GreenAfterFreeing, fmt.Sprint(skipped))
	default:
		j.add(ArgoRetryGreen, fmt.Sprint(skipped))
	}
}

func (j *runJudge) compareIdeal(twin *run) {
	switch {
	case !twin.green():
	case j.byWfmend():
		j.add(RetryLost, j.command)
	default:
		j.add(ArgoRetryLost, j.command)
	}
}

// skippedSteps ran in the twin, and in no run of the Workflow itself.
func (j *runJudge) skippedSteps(twin *run) []history.Path {
	var skipped []history.Path
	for _, pod := range twin.startedAfter(0) {
		if !j.ran(pod.path.Step()) && !j.racy(pod.path, twin) {
			skipped = append(skipped, pod.path)
		}
	}
	return skipped
}

// neverRepeated returns the twin's steps whose success a retry deleted, so that they would run again, and that never did.
func (j *runJudge) neverRepeated(twin *run) (deleted []history.Path) {
	for _, pod := range twin.startedAfter(0) {
		hasNode := slices.ContainsFunc(sorted(j.workflow), func(node *history.Node) bool { return node.Path.Step() == pod.path.Step() })
		// Argo rightly takes a memoized template from the cache that the earlier run has filled.
		isCached := slices.ContainsFunc(sorted(j.workflow), func(group *history.Node) bool {
			return j.history.Scenario.Template(group.Template).Memoize != nil && pod.path.Inside(group.Path)
		})
		if j.succeeded(pod.path) && !hasNode && !isCached && !twin.inReplacedAttempt(pod.path) {
			deleted = append(deleted, pod.path)
		}
	}
	return deleted
}

func (r *run) inReplacedAttempt(path history.Path) bool {
	for _, retry := range r.workflow.Nodes {
		for number := 0; retry.Type == "Retry" && r.workflow.Nodes[retry.Path.Attempt(number+1)] != nil; number++ {
			if path.Inside(retry.Path.Attempt(number)) {
				return true
			}
		}
	}
	return false
}

// compareStarted judges the pods that wfmend is answerable for. Each should be one that the twin has too.
func (j *runJudge) compareStarted(twin *run) {
	since := j.freed
	if j.byWfmend() {
		since = 0
	}
	var unwanted, repeated []history.Path
	for _, pod := range j.startedAfter(since) {
		switch {
		case twin.pods[pod.path] != nil || j.racy(pod.path, twin):
		case !twin.ran(pod.path.Step()):
			unwanted = append(unwanted, pod.path)
		case j.succeededBefore(pod):
			repeated = append(repeated, pod.path)
		}
	}
	j.addPaths(UnwantedWork, unwanted)
	j.addPaths(RepeatedWork, repeated)
}

func (r *run) ran(step history.Path) bool {
	for path := range r.pods {
		if path.Step() == step {
			return true
		}
	}
	return false
}

func (r *run) succeededBefore(later *pod) bool {
	for path, pod := range r.pods {
		if path.Step() == later.path.Step() && r.succeeded(path) && pod.ended < later.created {
			return true
		}
	}
	return false
}

// racy reports whether a step lies in a failFast group that failed. Which of those had started is a race.
func (j *runJudge) racy(path history.Path, twin *run) bool {
	return slices.ContainsFunc(slices.Concat(sorted(j.workflow), sorted(twin.workflow)), func(group *history.Node) bool {
		return group.Phase.Red() && j.history.Scenario.Template(group.Template).FailFast && path.Step().Inside(group.Path.Step())
	})
}

package rules_test

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/engine"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
)

func TestBlockingGroup(t *testing.T) {
	cases := table{}
	for name, edits := range waits(".gate") {
		cases.add(name, "", edits...)
	}
	cases.add("not yet", "", quietFor(30*time.Second-time.Second, ".gate"))
	cases.add("due", "Succeeded", quietFor(30*time.Second, ".gate"))
	cases.add("Argo has yet to run the retried task", "", remove(".gate"))
	cases.add("Argo has yet to see a pod end", "", set(".gate", "phase", "Running"))
	cases.add("Argo has yet to act on a stop", "", merge(`{"spec":{"shutdown":"Stop"}}`))
	cases.add("Argo has yet to act on failFast", "", onTemplate("main", "failFast", true), set(".gate", "phase", "Failed"))
	cases.add("Argo has yet to run an exit hook", "", replace(`"depends":"middle"`, `"depends":"middle","hooks":{"exit":{"template":"ok"}}`))
	cases.add("a task's phase is blank", "", set(".gate", "phase", ""))
	cases.add("a dependent has yet to start", "", replace(`{"arguments":{},"depends":"inner"`, `{"name":"late","depends":"inner"},{"depends":"inner"`))
	cases.add("the caller's template is unknown", "", set("", "templateName", "other"))
	cases.add("a lock that was won is still listed as awaited", "Succeeded", merge(`{"status":{"synchronization":{"mutex":{"waiting":[{}]}}}}`))
	cases.add("a group in it is unproven", "unproven", set(".inner.fan(0:1)", "phase", "Failed"))
	cases.run(t, "retry-hangs-withparam", ".inner")
}

func TestQuietIsNoProofThatTheControllerHasLooked(t *testing.T) {
	before4 := merge(`{"metadata":{"labels":null}}`)
	activeAfter := func(offset time.Duration) edit {
		return func(c *mt.Case) { c.ControllerActiveAt = timeOf(c, "", "startedAt").Add(offset) }
	}
	cases := table{}
	seen := witnessed("v4.1.2/retry-hangs-exhausted")
	cases.add("its first pass is stored", "Failed", seen)
	cases.add("as the retry leaves it on 4.x", "unproven", merge(`{"metadata":{"labels":null},"status":{"phase":null}}`), activeAfter(time.Minute))
	cases.add("as the retry leaves it on 3.x", "unproven", before4)
	cases.add("it has worked on another Workflow since", "Failed", seen, before4, activeAfter(time.Minute))
	cases.add("it did so only before", "unproven", before4, activeAfter(-time.Minute))
	cases.add("a node ended in the second of the retry", "unproven", before4,
		func(c *mt.Case) { c.Node(".report")["finishedAt"] = c.Node("")["startedAt"] })
	cases.run(t, "retry-hangs-exhausted", "")
}

func TestARetryInPlaceIsQuietOnlySinceItWasWritten(t *testing.T) {
	inPlace := func(written time.Duration) edit {
		return func(c *mt.Case) {
			c.Merge(`{"status":{"conditions":[{"type":"Completed","status":"True"}]}}`)
			mt.At(c.Workflow, "metadata")["managedFields"] = []any{mt.Object{"time": argo.FormatTime(c.Now.Add(-written))}}
		}
	}
	cases := table{}
	cases.add("just now", "", inPlace(time.Second))
	cases.add("an hour ago", "report", inPlace(time.Hour))
	cases.run(t, "retry-hangs-exhausted", "stalled")
	cases = table{}
	cases.add("its old nodes are no sign of the controller", "unproven", inPlace(time.Hour))
	cases.run(t, "retry-hangs-exhausted", "")
}

// ending frees a hung Workflow, and follows the model of Argo from there. It gives the move, and then the phase in
// which the Workflow ends, or the steps that Argo starts on the way.
func ending(c *mt.Case) string {
	c.Policy = c.Policy.Without(v1alpha1.RuleStalled)
	result := mt.Must(c.Repair())
	if len(result.Written) == 0 {
		return "hangs"
	}
	move := "restored"
	if result.Findings[0].Message != "" {
		move = "ended"
	}
	after := decode(mt.JSON(c.Workflow), nil)
	root := after.Graph.ByID[c.Name()]
	state, phase := engine.NewState(after.Graph, mt.Must(argo.NewDefinition(after.Workflow, after.Graph))), root.Phase
	for phase.Open() {
		pass := state.NextPass()
		switch {
		case len(pass.Starts) > 0:
			return move + ", starts " + pass.Starts[0].Step.Name
		case len(pass.Closes) == 0:
			return move + ", goes on"
		}
		state, phase = state.With(pass.Closes), cmp.Or(pass.Closes[root], phase)
	}
	return move + ", " + string(phase)
}

func TestHowAHungRetryEnds(t *testing.T) {
	for recording, want := range map[string]string{
		"edited/retry-hangs-agent-pod":                "restored, Succeeded",
		"v3.5.15/retry-hangs-step-read-while-open":    "hangs",
		"v3.5.15/retry-hangs-unlinked-failure":        "ended, Failed",
		"v3.5.5/retry-hangs-dag":                      "hangs",
		"v3.7.18/retry-hangs-exhausted":               "ended, Failed",
		"v4.0.5/retry-hangs-taskgroup":                "restored, Failed",
		"v4.1.2/retry-hangs-abandoned-output":         "hangs",
		"v4.1.2/retry-hangs-all-rerun":                "hangs",
		"v4.1.2/retry-hangs-buried-attempt":           "restored, Succeeded",
		"v4.1.2/retry-hangs-closed-again":             "restored, Succeeded",
		"v4.1.2/retry-hangs-cut-link":                 "hangs",
		"v4.1.2/retry-hangs-dag":                      "restored, Succeeded",
		"v4.1.2/retry-hangs-end-skips-exit-hook":      "hangs",
		"v4.1.2/retry-hangs-end-skips-rerun":          "hangs",
		"v4.1.2/retry-hangs-end-skips-stopped-branch": "hangs",
		"v4.1.2/retry-hangs-error-beside-skipped":     "hangs",
		"v4.1.2/retry-hangs-error-excused":            "ended, Error",
		"v4.1.2/retry-hangs-error-in-steps":           "hangs",
		"v4.1.2/retry-hangs-excused-skipped-link":     "ended, Failed",
		"v4.1.2/retry-hangs-exhausted":                "ended, Failed",
		"v4.1.2/retry-hangs-extra-attempt-ran":        "hangs",
		"v4.1.2/retry-hangs-failed-target":            "hangs",
		"v4.1.2/retry-hangs-gap-publishes":            "ended, Failed",
		"v4.1.2/retry-hangs-holding-lock":             "hangs",
		"v4.1.2/retry-hangs-hook-of-omitted":          "hangs",
		"v4.1.2/retry-hangs-hook-attempts":            "hangs",
		"v4.1.2/retry-hangs-loop-last-failure":        "hangs",
		"v4.1.2/retry-hangs-lost-failure-nested":      "hangs",
		"v4.1.2/retry-hangs-lost-failure":             "hangs",
		"v4.1.2/retry-hangs-hook-is-last-child":       "hangs",
		"v4.1.2/retry-hangs-nested-attempt-closed":    "ended, Failed",
		"v4.1.2/retry-hangs-nested-attempt-fails":     "ended, Failed",
		"v4.1.2/retry-hangs-next-group-daemon":        "hangs",
		"v4.1.2/retry-hangs-next-group-outputs":       "hangs",
		"v4.1.2/retry-hangs-next-group":               "ended, Failed",
		"v4.1.2/retry-hangs-no-outbound":              "hangs",
		"v4.1.2/retry-hangs-nothing-downstream":       "restored, starts gate",
		"v4.1.2/retry-hangs-output-error":             "restored, Succeeded",
		"v4.1.2/retry-hangs-output-error-rollback":    "hangs",
		"v4.1.2/retry-hangs-second-ships":             "ended, Failed",
		"v4.1.2/retry-hangs-stranded-exit-hook":       "hangs",
		"v4.1.2/retry-hangs-twice":                    "hangs",
		"v4.1.2/retry-hangs-two-kinds":                "restored, Succeeded",
		"v4.1.2/retry-hangs-unproven-group":           "hangs",
		"v4.1.2/retry-hangs-withparam":                "restored, Succeeded",
	} {
		t.Run(recording, func(t *testing.T) {
			c := mt.Load(recording)
			witnessed(recording)(c)
			c.ControllerActiveAt = c.Now
			acceptLikely(c) // It must change nothing here.
			if got := ending(c); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

// withoutHooks leaves the nodes of the hooks, but no step or spec that declares one.
func withoutHooks(c *mt.Case) {
	c.Workflow = mt.Decode([]byte(regexp.MustCompile(`"hooks":\{"\w+":\{(?:[^{}]|\{\})*\}\}`).ReplaceAllString(string(mt.JSON(c.Workflow)), `"hooks":{}`)))
}

func TestHowTheseWouldEndWithoutTheirHooks(t *testing.T) {
	for recording, want := range map[string]string{
		"v4.1.2/retry-hangs-loop-last-failure": "restored, Succeeded",
		// A stop had cut the attempt short, so no real failure decides the outcome.
		"v4.1.2/retry-hangs-unproven-group": "hangs",
	} {
		c := mt.Load(recording)
		witnessed(recording)(c)
		withoutHooks(c)
		if got := ending(c); got != want {
			t.Errorf("%s: got %q, want %q", recording, got, want)
		}
	}
}

// Argo fails a reopened template over a daemon that it had stopped itself, and continueOn then skips the rest of it.
func TestAFailureWithoutACauseIsDamage(t *testing.T) {
	const recording = "v4.1.2/retry-hangs-closed-again"
	c := mt.Load(recording)
	merge(`{"metadata":{"annotations":{"wfmend.io/repairs":null}}}`)(c)
	witnessed(recording)(c)
	seenAs(".build", "Failed")(c)
	set(".build", "phase", "Failed")(c)
	replace(`"name":"build","template":"build"`, `"name":"build","template":"build","continueOn":{"failed":true}`)(c)
	c.Policy = c.Policy.Without(v1alpha1.RuleStalled)
	result := mt.Must(c.Repair())
	if evidence := fmt.Sprint(result.Findings[0].Evidence); len(result.Written) > 0 || !strings.Contains(evidence, "although nothing in it failed") {
		t.Errorf("wrote %d nodes with the evidence %q", len(result.Written), evidence)
	}
}

func TestAnEndedWorkflowSaysWhatFailedAndHowToRunItAgain(t *testing.T) {
	c := mt.Load("retry-hangs-exhausted")
	witnessed("v4.1.2/retry-hangs-exhausted")(c)
	mt.Must(c.Repair())
	const want = `wfmend: "suite(1)" failed, and the retry did not run its step "unit" again. To run it again: wfmend retry retry-hangs-exhausted -n out-412`
	if got := c.Node("")["message"]; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// After a retry, the attempts that a stop has failed look just like those whose work failed.
func TestAFailureInARunThatWasNotSeenIsOnlyLikely(t *testing.T) {
	const stopped, failed = "v4.1.2/retry-hangs-unseen-stop", "v4.1.2/retry-hangs-exhausted"
	cases := table{}
	cases.add("not seen", "likely")
	cases.add("seen to be stopped", "", witnessed(stopped), acceptLikely)
	cases.run(t, stopped, "")
	cases = table{}
	cases.add("not seen", "likely")
	cases.add("accepted", "Failed", acceptLikely)
	cases.add("seen to fail", "Failed", witnessed(failed))
	cases.run(t, failed, "")
}

// With two retries, the attempt may have been replaced in a run that a retry had damaged.
func TestAnAttemptIsRestoredOnlyIfItWasSeenToBeReplacedInItsRun(t *testing.T) {
	const recording = "v4.1.2/retry-hangs-buried-attempt"
	c := mt.Load(recording)
	acceptLikely(c)
	if got := ending(c); got != "hangs" {
		t.Errorf("not seen: got %q, want it to be held", got)
	}
	witnessed(recording)(c)
	if got := ending(c); got != "restored, Succeeded" {
		t.Errorf("seen: got %q, want it to be restored", got)
	}
}

func TestOutputsThatMayBeOlderThanTheirWorkAreNotHandedToArgo(t *testing.T) {
	const recording = "v4.1.2/retry-hangs-new-work"
	failed := merge(`{"metadata":{"labels":{"workflows.argoproj.io/completed":"true"}},"status":{"phase":"Failed"}}`)
	noLedger := merge(`{"metadata":{"annotations":{"wfmend.io/repairs":null}}}`)
	for name, test := range map[string]struct {
		edits []edit
		want  string
	}{
		"hung, and no run was seen":   {[]edit{noLedger}, "may have begun after Argo last closed it"},
		"failed":                      {[]edit{witnessed(recording), failed}, "its outputs may be older than its work"},
		"failed, and no run was seen": {[]edit{noLedger, failed}, "its outputs may be older than its work"},
	} {
		c := mt.Load(recording)
		for _, edit := range test.edits {
			edit(c)
		}
		result := mt.Must(c.Repair())
		if phase := c.Node("[0].pipe.job")["phase"]; phase != "Running" || !strings.Contains(fmt.Sprint(result.Findings), test.want) {
			t.Errorf("%s: the group is %s, with the findings %v; want a hold since %s", name, phase, result.Findings, test.want)
		}
	}
}

// With later starts, the tasks after the group are not out of date, so only the work that is due stands against End.
func TestWorkThatIsDueInAStrandedGroupPreventsEnd(t *testing.T) {
	const recording = "v4.1.2/retry-hangs-due-in-stranded"
	c := mt.Load(recording)
	witnessed(recording)(c)
	afterRetry := argo.FormatTime(timeOf(c, "", "startedAt").Add(5 * time.Second))
	for _, node := range []string{".y", ".y(0)", ".z"} {
		c.Node(node)["startedAt"] = afterRetry
	}
	if got := ending(c); got != "hangs" {
		t.Errorf("got %q, want it to be held", got)
	}
}

func TestNothingIsRestoredIntoADamagedGraph(t *testing.T) {
	const recording = "retry-hangs-nothing-downstream"
	cases := table{}
	cases.add("sound", "Succeeded")
	cases.add("a link is cut", "unproven", set(".inner.group[0].ok", "children", nil))
	cases.add("a task that is due is Omitted", "unproven", set(".inner.after", "phase", "Omitted"))
	cases.run(t, recording, ".inner.group")
}

func TestNoMoveIsMadeThatWouldSkipWorkOrHideAFailure(t *testing.T) {
	for recording, want := range map[string]string{
		"omitted-any-succeeded":   `"deploy" was decided before`,
		"omitted-daemon":          `uses a daemon`,
		"skipped-stays":           `"deploy" was decided before`,
		"stale-success-no-flags":  `"ship" was decided before`,
		"end-skips-rollback":      `"publish" has been decided although "stage"`,
		"end-skips-due-work":      `has failed, and the retry did not run it again`,
		"inherited-error":         `no link would pass the failure of "x" on to "d"`,
		"stopped-step":            `"d3" may have been cut short by a stop`,
		"attempt-against-policy":  `made by mistake`,
		"extra-global":            `uses "workflow.outputs.parameters.`,
		"erased-rerun":            `may have begun "job(1)" by mistake`,
		"erased-rerun-skipped":    `was decided before`,
		"stale-exit-hook":         `was decided before`,
		"stale-output":            `was decided before`,
		"stale-loop":              `was decided before`,
		"rerun-without-pod":       `was decided before`,
		"restart-item":            `may have deleted work`,
		"restart-param-item":      `may have deleted work`,
		"restart-step-group":      `may have deleted work`,
		"end-stale-failure":       `"log" was decided before`,
		"output-default":          `what follows "job" would read an attempt that Argo made by mistake`,
		"status-of-extra-attempt": `what follows "job" would read an attempt that Argo made by mistake`,
		"error-rollback":          `no link would pass the failure of "x" on`,
		"error-attempt":           `no link would pass the failure of "x" on`,
		"stopped-rollback":        `"x" may have been cut short by a stop`,
		"stopped-excused":         `may have been cut short by a stop`,
		"stale-workflow-hook":     `uses a hook`,
		"stale-cache-hit":         `"report" was decided before`,
		"unproven-daemon":         `uses a daemon`,
		"daemon-omits":            `uses a hook`,
		"deleted-exit-hook":       `uses a hook`,
		"restart-exit-hook":       `uses a hook`,
		"read-while-open":         `was decided before`,
		"reduced-while-open":      `was decided before`,
		"needs-stopped-daemon":    `uses a daemon`,
		"global-of-exit-handler":  `uses "workflow.outputs.parameters.`,
		"old-outputs":             `"job" has failed, and still has the outputs`,
		"slot-taken":              `links to a node that does not exist`,
		"deleted-lifecycle-hook":  `uses a hook`,
		"read-after-newline":      `was decided before`,
		"read-before-repair":      `may have read "inner" while`,
		"deadline-used-up":        `uses the field "activeDeadlineSeconds"`,
		"max-duration":            `has used up time for the attempts of "mid"`,
		"reads-failures":          `uses "workflow.failures"`,
		"late-exit-hook":          `uses a hook`,
		"late-failfast":           `uses the field "activeDeadlineSeconds"`,
		"late-hook":               `uses a hook`,
		"wf-hook-deadline":        `uses a hook`,
		"empty-retry-node":        `may have deleted work in "build"`,
		"old-success-hook":        `"job.hooks.ok" has run`,
		"old-exit-hook":           `"job.onExit" has run`,
		"old-outbound":            "uses a template's `failFast`",
		"old-outputs-ahead":       `"job" would keep the outputs`,
		"two-kinds-status":        `no link would pass the failure of "lint" on`,
		"lost-failure-end-steps":  `is Succeeded although "lint(0)" in it failed`,
		"failures-list-extra":     `uses "workflow.failures"`,
		"hook-near-deadline":      `uses a hook`,
		"nested-attempt-flaky":    `"job(2)" has lost its last steps`,
		"nested-error-excused":    `no link would pass the failure of "lint" on`,
		"nested-error-status":     `no link would pass the failure of "lint" on`,
		"running-hook-failfast":   `uses a hook`,
		"running-hook-link":       `uses a hook`,
		"skipped-hook":            `uses a hook`,
		"stale-when-of-group":     `"fallback" was decided before`,
		"stale-when-late":         `"fallback" was decided before`,
		"failures-by-argument":    `uses "workflow.failures"`,
		"failures-lack-pod":       `uses "workflow.failures"`,
		"failures-lack-attempt":   `uses "workflow.failures"`,
		"slot-errs-hook":          `uses a hook`,
		"slot-errs-retry-end":     `uses a hook`,
		"exit-handler-deadline":   `uses the field "activeDeadlineSeconds"`,
		"duration-read":           `uses "workflow.duration"`,
		"nested-tag":              `put together at run time`,
		"env-read":                `uses "$env.tasks.inner.status"`,
		"daemon-hook":             `uses a hook`,
		"bare-parameter":          `would read an attempt that Argo made by mistake`,
		"ref-failures":            `put together at run time`,
		"end-clock":               `uses "workflow.duration"`,
		"end-deadline":            `uses the field "activeDeadlineSeconds"`,
		"hook-named-metrics":      `uses a hook`,
		"failfast-lost-beside":    `failFast would have failed "stage"`,
		"failfast-end-status":     "uses a template's `failFast`",
		"failfast-end-excused":    "uses a template's `failFast`",
		"hook-only-plain":         `"verify" was decided before`,
		"stop-then-succeeds":      `"verify" was decided before`,
		"when-two-retries":        `"fallback" was decided before`,
		"failure-hook-goes-on":    `uses a hook`,
		"own-status":              `outside its exit handler`,
		"last-retry":              `uses "lastRetry.status"`,
		"after-kept-fallback":     `"undo" was decided before`,
		"two-kinds-in-dag":        `no link would pass the failure`,
		"excused-error-passes":    `the order of its links`,
		"daemoned-omits":          `reopened the template around the daemon "db"`,
		"daemon-omits-handler":    `reopened the template around the daemon "db"`,
		"read-as-it-closes":       `was decided before`,
		"gathered-as-it-closes":   `was decided before`,
		"misread-failure":         `would read an attempt that Argo made by mistake`,
		"errs-over-outputs":       `has failed, and the retry did not run it again`,
		"hung-old-output":         `"build" would keep the outputs`,
		"link-order":              `the order of its links may decide whether "stage"`,
		"link-order-later":        `the order of its links may decide whether "stage"`,
		"omitted-old-link":        `the order of its links may decide whether "stage"`,
		"omitted-no-new-link":     `"alert" was decided before`,
		"attempt-after-success":   `"job" is Failed although nothing in it failed`,
		"attempt-after-error":     `may have begun "job(2)" by mistake`,
		"all-rerun":               `work in "d2.hooks.note" may have begun after Argo last closed it`,
		"new-work":                `work in "job" may have begun after Argo last closed it`,
		"old-input":               `"job" was decided before`,
		"end-old-input":           `"job" was decided before`,
		"due-in-stranded":         `work in "job" may have begun after Argo last closed it`,
		"closed-link-order":       `the order of its links may have decided that "stage" ended as Error`,
		"replaced-link-order":     `the order of its links may have decided that "stage(0)" ended as Error`,
		"replaced-stale":          `was decided before`,
		"unstored-template":       `a template that Argo has not stored`,
		"inner-excused-link":      `no link would pass the failure in "build" on to "ship"`,
		"limit-parameter":         `may have begun "job(2)" by mistake`,
		"output-error-excused":    `"report" may have had an error that continueOn excuses only after a retry`,
		"output-error-attempt":    `"report" may have had an error that continueOn`,
		"suspend-error-excused":   `may have had an error that continueOn`,
		"remade-attempt":          `was decided before`,
		"daemon-inherits":         `uses a daemon`,
		"success-past-limit":      `is Succeeded over an attempt that Argo made by mistake`,
		"daemon-deadline":         `uses a daemon`,
		"end-old-outputs":         `the order of its links may decide whether "end-old-outputs"`,
		"end-attempt-due":         `"job(0)" has failed, and the retry did not run it again`,
		"end-containerset":        `uses a containerSet`,
		"flip-green":              `uses a daemon`,
		"end-output-error":        `no link would pass the failure of "report" on`,
		"slot-drops-items":        "uses a template's `parallelism`",
		"own-error-reopened":      `no link would pass the failure of "g" on`,
		"spec-slot-one":           `uses the field "parallelism"`,
		"deadline-green":          `uses the field "activeDeadlineSeconds"`,
		"error-spares-sibling":    `would cut the steps beside it short`,
		"restart-never-runs":      `the retry may have deleted work`,
		"end-lost-need":           `although "fix", which it needs, has no node`,
		"end-backoff":             "uses a `retryStrategy` with an expression, a variable or an invalid value",
		"end-second-cause":        `no link would pass the failure of "report" on`,
		"lock-exit":               `still holds a lock`,
		"end-open-loop":           `may have read "build" while`,
		"flattened-omitted":       `no link would pass the failure in "stage" on to "rollback"`,
		"flattened-later":         `"stage" has lost its last steps`,
		"closed-link-order-green": `the order of its links may have decided that "checks" ended as Succeeded`,
		"gap-retries":             `deleted an attempt before "job(1)"`,
		"stop-green":              `may have been cut short by a stop`,
		"restart-in-failed":       `may have deleted a success in "job(0)"`,
		"p-arg-error":             `"verify" may have failed over a parameter`,
		"own-error-restart":       `may have deleted a success in "job(0)"`,
		"inherited-restart":       `may have deleted a success in "job(0)"`,
		"erased-end":              `Argo would go on in a damaged graph`,
		"closed-link-order-inner": `the order of its links may have decided that "checks" ended as Succeeded`,
	} {
		t.Run(recording, func(t *testing.T) {
			c := mt.Load("v4.1.2/retry-hangs-" + recording)
			witnessed("v4.1.2/retry-hangs-" + recording)(c)
			c.Policy = c.Policy.Without(v1alpha1.RuleStalled)
			result := mt.Must(c.Repair())
			if len(result.Written) > 0 || !strings.Contains(fmt.Sprint(result.Findings[0].Evidence), want) {
				t.Errorf("wrote %d nodes with the evidence %q, want a hold since %s", len(result.Written), result.Findings[0].Evidence, want)
			}
		})
	}
}

// seenAs changes the phase with which the earlier runs saw a group end.
func seenAs(node, phase string) edit {
	return func(c *mt.Case) {
		for _, run := range c.Memory.Earlier {
			for i := range run.Groups {
				if run.Groups[i].Node == c.Node(node)["id"] {
					run.Groups[i].Phase = phase
				}
			}
		}
	}
}

func TestWhatFollowsAGroupStandsOnlyIfThatWasSeenToEndAlike(t *testing.T) {
	const recording = "v4.1.2/retry-hangs-closed-again"
	noLedger := merge(`{"metadata":{"annotations":{"wfmend.io/repairs":null}}}`)
	startedBetweenRuns := func(c *mt.Case) {
		c.Node(".report")["startedAt"] = argo.FormatTime(c.Memory.Earlier[0].FinishedAt.Add(time.Second))
	}
	cases := table{}
	cases.add("in the ledger", "Failed")
	cases.add("in memory", "Failed", noLedger, witnessed(recording))
	cases.add("it had ended otherwise", "unproven", noLedger, witnessed(recording), seenAs(".build", "Error"))
	cases.add("a run in between was not seen", "unproven", noLedger, witnessed(recording), startedBetweenRuns)
	cases.run(t, recording, ".job(0)")
}

func TestARetryThatLeftNoTraceCountsIfItWasSeen(t *testing.T) {
	const recording = "v4.1.2/retry-hangs-all-rerun"
	cases := table{}
	cases.add("seen", "unproven", witnessed(recording))
	cases.add("unseen", "")
	cases.run(t, recording, ".d2.hooks.note")
}

func TestOnlyALockThatArgoWillNotReleaseRulesOutRestore(t *testing.T) {
	heldBy := func(node string) edit {
		return func(c *mt.Case) {
			c.Merge(fmt.Sprintf(`{"status":{"synchronization":{"mutex":{"holding":[{"mutex":"m","holder":"a/b/%s"}]}}}}`, c.Node(node)["id"]))
		}
	}
	cases := table{}
	cases.add("a step that has ended", "unproven", heldBy(".job(2)[0].compile"))
	cases.add("a stranded group", "unproven", heldBy(".job(2)"))
	cases.add("a step that a retry has deleted", "unproven", merge(`{"status":{"synchronization":{"mutex":{"holding":[{"holder":"gone"}]}}}}`))
	cases.add("none", "Failed", merge(`{"status":{"synchronization":null}}`))
	cases.run(t, "retry-hangs-lock-exit", ".job(0)")
	cases = table{}
	cases.add("a group that Argo is in", "Succeeded", witnessed("v4.1.2/retry-hangs-two-kinds"), heldBy("[1].mid"))
	cases.run(t, "retry-hangs-two-kinds", "[1].mid.inner")
}

func TestEndAlsoAsksWhatWasDecidedOverAStrandedSuccess(t *testing.T) {
	const recording = "v4.1.2/retry-hangs-end-open-loop"
	// With this, no stop is in play, and no step shows by its own time that it began while the loop was open.
	failedEarlier := func(c *mt.Case) {
		c.Memory.Earlier[1].StoppedAfter, c.Memory.Earlier[1].EndedByItself = time.Time{}, true
		c.Merge(`{"metadata":{"annotations":{"wfmend.io/repairs":null}}}`)
		c.Node(".upload")["startedAt"], c.Node(".upload")["finishedAt"] = c.Node(".test")["startedAt"], c.Node(".test")["finishedAt"]
	}
	cases := table{}
	unread := replace("tasks.build.outputs.parameters.word", "'[]'")
	followsLoop := replace(`"depends":"b","name":"test"`, `"depends":"build","name":"test"`)
	cases.add("a condition reads the loop", "", witnessed(recording), failedEarlier)
	cases.add("nothing reads it", "Failed", witnessed(recording), failedEarlier, unread)
	cases.add("a task after it was skipped", "Failed", witnessed(recording), failedEarlier, unread, followsLoop)
	cases.add("a task after it was omitted", "", witnessed(recording), failedEarlier, unread, followsLoop, set(".test", "phase", "Omitted"))
	cases.run(t, recording, "")
}

func TestEndSaysThatAnErrorWithoutAPodIsNew(t *testing.T) {
	c := mt.Load("v4.1.2/retry-hangs-end-new-error")
	witnessed("v4.1.2/retry-hangs-end-new-error")(c)
	mt.Must(c.Repair())
	const want = `wfmend: "fan" failed, and Argo could not end the Workflow after the retry.`
	if got := fmt.Sprint(c.Node("")["message"]); !strings.HasPrefix(got, want) {
		t.Errorf("got %q, want it to start with %q", got, want)
	}
}

func TestATaskThatWasDecidedOverAReopenedItemIsHeld(t *testing.T) {
	const recording = "v3.6.19/retry-hangs-any-open-item"
	seen, hasLooked := witnessed(recording), func(c *mt.Case) { c.ControllerActiveAt = c.Now }
	cases := table{}
	cases.add("it is due", "unproven", seen, hasLooked)
	cases.add("it would be omitted either way", "Succeeded", seen, hasLooked, replace("build.AnySucceeded", "build.AllFailed"))
	cases.run(t, recording, ".build(0:p)")
}

func TestARetryNodeWithAnInvalidBackoffIsNotClosedAsFailed(t *testing.T) {
	const recording = "v4.1.2/retry-hangs-end-backoff"
	ended := merge(`{"metadata":{"labels":{"workflows.argoproj.io/completed":"true"}},"status":{"phase":"Error","finishedAt":"2027-01-02T04:00:00Z"}}`)
	cases := table{}
	cases.add("invalid", "unproven", witnessed(recording), ended, set("", "phase", "Error"))
	cases.add("valid", "Failed", witnessed(recording), ended, set("", "phase", "Error"), replace(`"duration":"1d"`, `"duration":"24h"`))
	cases.run(t, recording, ".check")
}

func TestAStepThatAnOlderArgoHasDeletedRulesOutRestore(t *testing.T) {
	for recording, want := range map[string]string{
		"v3.5.15/retry-hangs-deleted-last-green":      `no link would pass the failure in "a" on to "b"`,
		"v3.6.19/retry-hangs-item-green":              `may have deleted work in "test"`,
		"v3.5.15/retry-hangs-deep-link-ships":         `no link would pass the failure in "f" on to "k"`,
		"v3.5.15/retry-hangs-lost-item":               `may have deleted work in "step group 1 of l"`,
		"v3.6.19/retry-hangs-loop-deleted-last-ships": `"a" has lost its last steps`,
	} {
		c := mt.Load(recording)
		witnessed(recording)(c)
		c.ControllerActiveAt, c.Policy = c.Now, c.Policy.Without(v1alpha1.RuleStalled)
		result := mt.Must(c.Repair())
		if len(result.Written) > 0 || !strings.Contains(fmt.Sprint(result.Findings[0].Evidence), want) {
			t.Errorf("%s: wrote %d nodes with the evidence %q, want a hold since %s", recording, len(result.Written), result.Findings[0].Evidence, want)
		}
	}
}

func TestALoopThatArgoClosedWithoutAnItemRulesOutBothMoves(t *testing.T) {
	for _, recording := range []string{"v4.1.2/retry-hangs-bad-loop-lacks-item", "v3.7.18/retry-hangs-end-bad-loop"} {
		c := mt.Load(recording)
		witnessed(recording)(c)
		c.ControllerActiveAt = c.Now
		if got := ending(c); got != "hangs" {
			t.Errorf("%s: got %q, want it to be held", recording, got)
		}
	}
}

func TestAnOmittedDependentProvesNoFailureOfAGroupThatMayHaveSucceededSince(t *testing.T) {
	noLedger := merge(`{"metadata":{"annotations":{"wfmend.io/repairs":null}}}`)
	cases := table{}
	cases.add("the first run was seen", "likely")
	cases.add("no run was seen", "likely", noLedger)
	cases.run(t, "v4.1.2/unseen-success-deleted", ".job")

	if got := ending(mt.Load("v4.1.2/retry-hangs-unseen-success")); got != "hangs" {
		t.Errorf("got %q, want it to be held", got)
	}
}

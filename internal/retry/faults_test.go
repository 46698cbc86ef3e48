package retry_test

import (
	"strings"
	"testing"
	"time"

	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/internal/retry"
	"github.com/wfmend/wfmend/internal/rules"
	"github.com/wfmend/wfmend/test/recordings"
)

// seen gives the end of a recording, with the runs before it known.
func seen(recording string) retry.Input {
	c := mt.Load(recording)
	for _, run := range recordings.Load(recording).EarlierRuns() {
		c.Witness(run.Object)
	}
	in := input(c)
	earlier := mt.Must(rules.JudgeEarlierRuns(rules.Snapshot{Workflow: in.Workflow, Graph: in.Graph, Earlier: c.Memory.Earlier}, c.Now))
	in.Past, in.Proven = earlier.Past, map[string]retry.Ending{}
	for _, finding := range earlier.Stranded {
		in.Proven[finding.Node.ID] = retry.Ending{Phase: finding.To, StartedAt: finding.StartedAt, FinishedAt: finding.FinishedAt}
	}
	return in
}

func TestWhatAnEarlierRetryHasSpoiltMustStartOver(t *testing.T) {
	for recording, step := range map[string]string{
		"closed-link-order":     "stage",
		"daemon-inherits":       "stage.checks",
		"daemoned-omits":        "stage.db",
		"failfast-lost-beside":  "stage",
		"inner-excused-link":    "build",
		"limit-parameter":       "job",
		"failures-lack-pod":     "checks",
		"running-hook-link":     "deploy",
		"omitted-no-new-link":   "job",
		"flattened-omitted":     "stage",
		"gap-publishes":         "ci.stage",
		"slot-drops-items":      "stage",
		"old-outputs":           "job",
		"stopped-rollback":      "x",
		"attempt-after-error":   "job",
		"output-error-excused":  "report",
		"remade-attempt":        "stage",
		"replaced-link-order":   "stage",
		"replaced-stale":        "stage",
		"success-past-limit":    "left",
		"suspend-error-excused": "stage.nap",
		"when-two-retries":      "fallback",
	} {
		t.Run(recording, func(t *testing.T) {
			in := seen("v4.1.2/retry-hangs-" + recording)
			if _, err := retry.New(in); err == nil || !strings.HasSuffix(err.Error(), "add --from "+step) {
				t.Errorf("got %v, want to be asked for --from %s", err, step)
			}
			in.From = []string{step}
			if _, err := retry.New(in); err != nil {
				t.Errorf("with --from %s: %v", step, err)
			}
		})
	}
}

func TestAKeptConditionMustStartOverAlsoIfTheFirstRunWasNotSeen(t *testing.T) {
	in := seen("v4.1.2/retry-hangs-when-two-retries")
	in.Past.FirstRunEnd = time.Time{}
	if _, err := retry.New(in); err == nil || !strings.HasSuffix(err.Error(), "add --from fallback") {
		t.Errorf("got %v, want to be asked for --from fallback", err)
	}
}

// A repair gives a group its old times back, which hides that a condition read it while it was open.
func TestAGroupThatMayHaveBeenReadWhileOpenMustStartOver(t *testing.T) {
	if _, err := retry.New(seen("v4.1.2/retry-hangs-read-before-repair")); err == nil || !strings.HasSuffix(err.Error(), "add --from inner") {
		t.Errorf("got %v, want to be asked for --from inner", err)
	}
}

func TestAnOrdinaryHangIsRetriedUnasked(t *testing.T) {
	for _, recording := range []string{"buried-attempt", "dag", "exhausted", "next-group", "twice", "withparam"} {
		if _, err := retry.New(seen("v4.1.2/retry-hangs-" + recording)); err != nil {
			t.Errorf("%s: %v", recording, err)
		}
	}
}

func TestADAGWhoseLinksChooseBetweenFailedAndErrorMustStartOver(t *testing.T) {
	const recording = "v4.1.2/retry-hangs-link-order-later"
	firstRun := func() *mt.Case { return mt.New(recordings.Load(recording).EarlierRuns()[0].Object) }
	for name, in := range map[string]retry.Input{"after the first run": input(firstRun()), "after argo retry": seen(recording)} {
		if _, err := retry.New(in); err == nil || !strings.HasSuffix(err.Error(), "add --from stage") {
			t.Errorf("%s: got %v, want to be asked for --from stage", name, err)
		}
		in.From = []string{"stage"}
		if _, err := retry.New(in); err != nil {
			t.Errorf("%s, with --from stage: %v", name, err)
		}
	}
	excusesNeither := firstRun()
	excusesNeither.Workflow = mt.Decode([]byte(strings.NewReplacer(`"continueOn":{"error":true},`, "", `"continueOn":{"failed":true},`, "").
		Replace(string(mt.JSON(excusesNeither.Workflow)))))
	if _, err := retry.New(input(excusesNeither)); err != nil {
		t.Errorf("where nothing tells the two apart: %v", err)
	}
}

func TestParallelBranchesAreRetriedUnaskedIfTheirOrderCannotMatter(t *testing.T) {
	const templates = `{name: main, steps: [[{name: d, template: d, continueOn: {error: true}}]]},
		{name: d, dag: {tasks: [{name: a}, {name: b}, {name: z, depends: a && b}]}}`
	c := build(templates,
		"^ Steps Failed main [0]", "[0] StepGroup Failed - [0].d", "[0].d DAG Failed d [0].d.a [0].d.b",
		"[0].d.a Pod Failed pod [0].d.z", "[0].d.b Pod Succeeded pod [0].d.z", "[0].d.z Skipped Omitted pod")
	if got, want := summary(commit(t, c, input(c), false)), "d.a=failed d.z=follows"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAKeptFailureUnderAMaxDurationMustStartOver(t *testing.T) {
	for strategy, asks := range map[string]bool{`{limit: 5, backoff: {maxDuration: 1h}}`: true, `{limit: 0}`: false} {
		c := build(`{name: main, dag: {tasks: [{name: old}, {name: job, template: job, continueOn: {failed: true}}, {name: bad}]}},
			{name: job, container: {}, retryStrategy: `+strategy+`}`,
			"^ DAG Failed main .old .job .bad", ".old Pod Succeeded pod", ".job Retry Failed job .job(0)", ".job(0) Pod Failed job", ".bad Pod Failed pod")
		c.Node(".old")["startedAt"] = "2027-01-15T11:00:00Z"
		_, err := retry.New(input(c))
		if asks && (err == nil || !strings.HasSuffix(err.Error(), "add --from job")) || !asks && err != nil {
			t.Errorf("with %s: got %v", strategy, err)
		}
	}
}

// Only Argo gathers outputs, so a group that has some cannot be closed over work that is newer than they are.
func TestAGroupThatHasYetToGatherItsOutputsMustStartOver(t *testing.T) {
	for outputs, asks := range map[string]bool{`{parameters: [{name: x}]}`: true, `{}`: false} {
		c := build(`{name: main, dag: {tasks: [{name: old}, {name: job, template: job}, {name: bad}]}},
			{name: job, dag: {tasks: [{name: a}]}, outputs: `+outputs+`}`,
			"^ DAG Failed main .old .job .bad", ".old Pod Succeeded pod", ".job DAG Running job .job.a", ".job.a Pod Succeeded pod", ".bad Pod Failed pod")
		c.Node(".old")["startedAt"], c.Node(".job.a")["startedAt"] = "2027-01-15T11:00:00Z", "2027-01-15T12:01:00Z"
		c.Node(".job")["outboundNodes"] = []any{"w.job.a"}
		in := input(c)
		in.Proven = map[string]retry.Ending{"w.job": {Phase: "Succeeded"}}
		_, err := retry.New(in)
		if asks && (err == nil || !strings.HasSuffix(err.Error(), "add --from job")) || !asks && err != nil {
			t.Errorf("with the outputs %s: got %v", outputs, err)
		}
	}
}

func TestALoopThatWasReadWithoutOneOfItsItemsMustStartOver(t *testing.T) {
	for _, recording := range []string{
		"v4.1.2/retry-hangs-loop-closed-early", "v4.1.2/retry-hangs-failed-loop-closed-early", "v3.6.19/retry-hangs-restart-input-item",
	} {
		in := seen(recording)
		if _, err := retry.New(in); err == nil || !strings.HasSuffix(err.Error(), "add --from build") {
			t.Errorf("%s: got %v, want to be asked for --from build", recording, err)
		}
		in.From = []string{"build"}
		if _, err := retry.New(in); err != nil {
			t.Errorf("%s, with --from build: %v", recording, err)
		}
	}
}

func TestAKeptLoopOverAnInputIsRetriedUnaskedOnlyIfItIsWhole(t *testing.T) {
	for _, each := range []struct {
		name, input, read string
		asks              bool
	}{
		{"whole", `["p"]`, "{{tasks.build.outputs.result}}", false},
		{"short and unread", `["p","q"]`, "x", true},
		{"short and read", `["p","q"]`, "{{tasks.build.outputs.result}}", true},
	} {
		c := build(`{name: main, dag: {tasks: [{name: build, template: pod, withParam: "{{inputs.parameters.list}}"},
			{name: bad, depends: build, arguments: {parameters: [{name: all, value: "`+each.read+`"}]}}]}}`,
			"^ DAG Failed main .build", ".build TaskGroup Succeeded pod .build(0:p)", ".build(0:p) Pod Succeeded pod .bad", ".bad Pod Failed pod")
		c.Node("")["inputs"] = mt.Object{"parameters": []any{mt.Object{"name": "list", "value": each.input}}}
		c.Node(".build")["startedAt"], c.Node(".build(0:p)")["startedAt"] = "2027-01-15T11:00:00Z", "2027-01-15T11:00:00Z"
		_, err := retry.New(input(c))
		if each.asks && (err == nil || !strings.HasSuffix(err.Error(), "add --from build")) || !each.asks && err != nil {
			t.Errorf("%s: got %v", each.name, err)
		}
	}
}

package retry_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/wfmend/wfmend/internal/argo"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/internal/retry"
)

func dag(tasks string) string { return "{name: main, dag: {tasks: [" + tasks + "]}}" }

// etl has failed in the second attempt of its task ingest.
func etl() *mt.Case {
	return build(dag(`{name: ingest, template: ingest}, {name: load, template: pod, depends: ingest}, {name: side, template: pod}`)+
		`, {name: ingest, retryStrategy: {limit: 1}, dag: {tasks: [{name: extract}, {name: transform, depends: extract}]}}`,
		"^ DAG Failed main .ingest .side", ".side Pod Succeeded pod", ".ingest Retry Failed ingest .ingest(0) .ingest(1)",
		".ingest(0) DAG Failed ingest .ingest(0).extract", ".ingest(0).extract Pod Succeeded pod .ingest(0).transform",
		".ingest(0).transform Pod Failed pod",
		".ingest(1) DAG Failed ingest .ingest(1).extract .load", ".ingest(1).extract Pod Succeeded pod .ingest(1).transform",
		".ingest(1).transform Pod Failed pod",
		".load Skipped Omitted pod", ".onExit Pod Succeeded pod")
}

func etlWithFailFast() *mt.Case {
	c := etl()
	mt.At(c.Workflow, "spec")["templates"].([]any)[3].(mt.Object)["failFast"] = true
	return c
}

// extraAttempt has a step that Argo began again after it had succeeded. The attempt of this number leads to the next step.
func extraAttempt(linked int) *mt.Case {
	next := [2]string{}
	next[linked] = " [1]"
	return build(`{name: main, steps: [[{name: job}], [{name: long}], [{name: gate, when: "{{steps.job.status}} == Succeeded"}]]}`+
		`, {name: sub, retryStrategy: {limit: 1}, steps: [[{name: x}]]}`,
		"^ Steps Failed main [0]", "[0] StepGroup Succeeded - [0].job", "[0].job Retry Succeeded sub [0].job(0) [0].job(1)",
		"[0].job(0) Steps Succeeded sub [0].job(0)[0]"+next[0], "[0].job(0)[0] StepGroup Succeeded - [0].job(0)[0].x", "[0].job(0)[0].x Pod Succeeded pod",
		"[0].job(1) Steps Running sub [0].job(1)[0]"+next[1], "[0].job(1)[0] StepGroup Running - [0].job(1)[0].x", "[0].job(1)[0].x Pod Succeeded pod",
		"[1] StepGroup Succeeded - [1].long", "[1].long Pod Succeeded pod [2]", "[2] StepGroup Failed - [2].gate", "[2].gate Pod Failed pod")
}

func migration(daemon string) *mt.Case {
	return build(`{name: main, steps: [[{name: build}], [{name: postgres}, {name: lint}], [{name: migrate}], [{name: test}]]}`,
		"^ Steps Failed main [0]", "[0] StepGroup Succeeded - [0].build", "[0].build Pod Succeeded pod [1]",
		"[1] StepGroup Succeeded - [1].postgres [1].lint", "[1].postgres Pod "+daemon+" db [2]", "[1].lint Pod Succeeded pod [2]",
		"[2] StepGroup Succeeded - [2].migrate", "[2].migrate Pod Succeeded pod [3]",
		"[3] StepGroup Failed - [3].test", "[3].test Pod Failed pod")
}

func loop(list string) *mt.Case {
	return merged(build(dag(`{name: each, `+list+`}, {name: sum, depends: each}`),
		"^ DAG Failed main .each", ".each TaskGroup Failed pod .each(0:a) .each(1:b)",
		".each(0:a) Pod Succeeded pod .sum", ".each(1:b) Pod Failed pod .sum", ".sum Skipped Omitted pod"),
		`spec: {arguments: {parameters: [{name: list, value: '["a","b"]'}, {name: other, value: x}]}}`)
}

func targeted() *mt.Case {
	return merged(build(`{name: main, dag: {target: "{{workflow.parameters.goal}}", tasks: [{name: a}, {name: b, depends: a}, {name: c, depends: a}]}}`,
		"^ DAG Failed main .a", ".a Pod Succeeded pod .b", ".b Pod Failed pod"),
		`spec: {arguments: {parameters: [{name: goal, value: b}]}}`)
}

func TestWhatRunsAgain(t *testing.T) {
	for _, test := range []struct {
		name       string
		c          *mt.Case
		from       []string
		parameters map[string]string
		want       string
	}{
		{name: "the failure in the last attempt", c: etl(), want: "ingest(1).transform=failed load=follows onExit=exit-handler"},
		{
			name: "a step that an earlier retry deleted", want: "ingest(1).transform=missing load=follows onExit=exit-handler",
			c: merged(etl(), `status: {nodes: {w.ingest(1).transform: null}}`),
		},
		{
			name: "--from a bare name", c: etl(), from: []string{"extract", "side"},
			want: "ingest(1).extract=from! ingest(1).transform=failed side=from! load=follows onExit=exit-handler",
		},
		{name: "a daemon that Argo shows as Failed", c: migration("Failed"), want: "postgres=daemon migrate=follows! test=failed"},
		{name: "a daemon that was repaired", c: migration("Succeeded"), want: "postgres=daemon! migrate=follows! test=failed"},
		{
			name: "a daemon whose attempts a retry deleted", want: "db=daemon! bad=failed",
			c: build(dag(`{name: db}, {name: bad}`), "^ DAG Failed main .db .bad", ".db Retry Succeeded db", ".bad Pod Failed pod"),
		},
		{
			name: "only the daemons of a DAG that the work may use",
			c: build(dag(`{name: db1}, {name: db2}, {name: shared}, {name: ok, depends: db1}, {name: seed, depends: db2}, {name: bad, depends: seed}`),
				"^ DAG Failed main .db1 .db2 .shared", ".db1 Pod Failed db .ok", ".db2 Pod Succeeded db .seed", ".shared Pod Succeeded db",
				".ok Pod Succeeded pod", ".seed Pod Succeeded pod .bad", ".bad Pod Failed pod"),
			want: "db2=daemon! shared=daemon! seed=follows! bad=failed",
		},
		{
			name: "no failure that is excused or handled",
			c: build(dag(`{name: soft, continueOn: {failed: true}}, {name: try}, {name: catch, depends: try.Failed}, {name: bad, depends: catch}`),
				"^ DAG Failed main .soft .try", ".soft Pod Failed pod", ".try Pod Failed pod .catch", ".catch Pod Succeeded pod .bad", ".bad Pod Failed pod"),
			want: "bad=failed",
		},
		{
			name: "a handled failure that also kept a target from running",
			c: build(dag(`{name: try}, {name: catch, depends: try.Failed}, {name: ship, depends: try}`),
				"^ DAG Failed main .try", ".try Pod Failed pod .catch .ship", ".catch Pod Succeeded pod", ".ship Skipped Omitted pod"),
			want: "try=failed catch=follows! ship=follows",
		},
		{
			name: "a failure whose handler failed too",
			c:    build(dag(`{name: try}, {name: catch, depends: try.Failed}`), "^ DAG Failed main .try", ".try Pod Failed pod .catch", ".catch Pod Failed pod"),
			want: "try=failed catch=failed",
		},
		{
			name: "an excused failure that an outer target inherits",
			c: build(dag(`{name: sub}, {name: end, depends: sub, when: a == b}`)+`, {name: sub, dag: {tasks: [{name: ok}, {name: soft, depends: ok, continueOn: {failed: true}}]}}`,
				"^ DAG Failed main .sub", ".sub DAG Succeeded sub .sub.ok", ".sub.ok Pod Succeeded pod .sub.soft", ".sub.soft Pod Failed pod .end", ".end Skipped Skipped pod"),
			want: "sub.soft=failed end=follows",
		},
		{
			name: "an error that failed its group in spite of continueOn",
			c: build(`{name: main, steps: [[{name: odd, continueOn: {error: true}}, {name: next}]]}`,
				"^ Steps Failed main [0]", "[0] StepGroup Error - [0].odd", "[0].odd Skipped Error pod"),
			want: "odd=failed next=missing",
		},
		{
			name: "not the attempt that Argo made past the limit", want: "(1).gate=missing",
			c: build(`{name: main, retryStrategy: {limit: 1}, dag: {tasks: [{name: a}, {name: b, depends: a}, {name: gate, depends: b}]}}`,
				"^ Retry Failed main (0) (1) (2)", "(0) DAG Failed main (0).a", "(0).a Pod Failed pod",
				"(1) DAG Running main (1).a", "(1).a Pod Succeeded pod (1).b", "(1).b Pod Succeeded pod",
				"(2) DAG Running main (2).a", "(2).a Pod Succeeded pod"),
		},
		{
			name: "an excused failure whose output is needed",
			c: build(`{name: main, steps: [[{name: make, continueOn: {failed: true}}], [{name: use, when: "{{steps.make.outputs.result}} == a"}]]}`,
				"^ Steps Error main [0]", "[0] StepGroup Succeeded - [0].make", "[0].make Pod Failed pod [1]", "[1] StepGroup Running -"),
			want: "make=missing-output use=missing",
		},
		{
			name: "a task that is omitted although it is due",
			c: merged(build(dag(`{name: a}, {name: b, depends: a}, {name: catch, depends: a.Failed}`),
				"^ DAG Succeeded main .a", ".a Pod Succeeded pod .b .catch", ".b Skipped Omitted pod", ".catch Skipped Omitted pod"),
				`status: {phase: Succeeded}`),
			want: "b=due",
		},
		{
			name: "an approval that follows the failure",
			c: build(dag(`{name: try}, {name: approve, depends: try.Failed || try.Succeeded}, {name: ship, depends: approve && try}`),
				"^ DAG Failed main .try", ".try Pod Failed pod .approve .ship", ".approve Suspend Succeeded ask .ship", ".ship Skipped Omitted pod"),
			want: "try=failed approve=follows! ship=follows",
		},
		{
			name: "only the exit handler", want: "onExit=exit-handler",
			c: build(dag(`{name: db}`), "^ DAG Succeeded main .db", ".db Pod Succeeded db", ".onExit Pod Failed pod"),
		},
		{name: "a loop's failed item", c: loop(`withItems: [a, b]`), want: "each(1:b)=failed sum=follows"},
		{
			name: "a loop whose list is new", c: loop(`withParam: "{{workflow.parameters.list}}"`), parameters: map[string]string{"list": `["b"]`},
			want: "each(0:a)=new-parameter! each(1:b)=new-parameter sum=follows",
		},
		{
			name: "a loop whose list stays", c: loop(`withParam: "{{workflow.parameters.list}}"`), parameters: map[string]string{"other": "y"},
			want: "each(1:b)=failed sum=follows",
		},
		{name: "a target that is a parameter", c: targeted(), want: "b=failed"},
		{name: "a new target", c: targeted(), parameters: map[string]string{"goal": "c"}, want: "c=missing"},
		{
			name: "all attempts under failFast, once they are named", c: etlWithFailFast(), from: []string{"ingest"},
			want: "ingest(1).extract=from! ingest(1).transform=from load=follows onExit=exit-handler",
		},
		{
			name: "all attempts under failFast, where the last has no success to lose",
			c:    merged(etlWithFailFast(), `status: {nodes: {w.ingest(1).extract: {phase: Failed, children: null}, w.ingest(1).transform: null}}`),
			want: "ingest(1).extract=failed ingest(1).transform=missing load=follows onExit=exit-handler",
		},
		{
			name: "all attempts under failFast, where each success is repeated anyway", c: etlWithFailFast(), from: []string{"extract"},
			want: "ingest(1).extract=from! ingest(1).transform=failed load=follows onExit=exit-handler",
		},
		{
			name: "the steps that a named template had not reached", from: []string{"sub"}, want: "sub.a=from! sub.b=from sub.c=missing",
			c: build(dag(`{name: sub}`)+`, {name: sub, steps: [[{name: a}], [{name: b}], [{name: c}]]}`,
				"^ DAG Failed main .sub", ".sub Steps Failed sub .sub[0]", ".sub[0] StepGroup Succeeded - .sub[0].a", ".sub[0].a Pod Succeeded pod .sub[1]",
				".sub[1] StepGroup Failed - .sub[1].b", ".sub[1].b Pod Failed pod"),
		},
		{name: "a step that a stop ended, although it may fail", c: mt.Load("stop-during-continueon"), want: "slow=interrupted"},
		{name: "a failure that Argo hid", c: mt.Load("continueon-on-omitted-target"), want: "build=failed notify=follows"},
		{
			name: "the attempt that a stop cut short, and not the one after it", want: "ingest(0).transform=interrupted load=follows onExit=exit-handler",
			c: merged(etl(), `status: {nodes: {w.ingest(0).transform: {message: "workflow shutdown with strategy: Stop"}, `+
				`w.ingest(1).extract: {phase: Failed}, w.ingest(1).transform: {phase: Omitted, type: Skipped}}}`),
		},
		{
			name: "a DAG that only a stop has failed, and what handled that", want: "sub=interrupted bad=failed catch=follows!",
			c: build(dag(`{name: sub}, {name: catch, depends: sub.Failed}, {name: bad}`)+`, {name: sub, dag: {tasks: [{name: a}]}}`,
				"^ DAG Failed main .sub .bad", ".sub DAG Failed sub .sub.a", ".sub.a Pod Succeeded pod .catch", ".catch Pod Succeeded pod", ".bad Pod Failed pod"),
		},
		{
			name: "work that never ran, in a group that may fail and that wfmend closed", want: "sub.b=missing last=missing",
			c: merged(build(dag(`{name: sub, continueOn: {failed: true}}, {name: last, dependencies: [sub]}`)+`, {name: sub, dag: {tasks: [{name: a}, {name: b, depends: a}]}}`,
				"^ DAG Error main .sub", ".sub DAG Failed sub .sub.a", ".sub.a Pod Succeeded pod"),
				`status: {nodes: {w.sub: {message: "wfmend: was Running; its task never ran"}}}`),
		},
		{
			name: "a step group that Argo had only made, in a template that may fail and that wfmend closed", want: "sub.b=missing last=missing",
			c: merged(build(dag(`{name: sub, continueOn: {failed: true}}, {name: last, dependencies: [sub]}`)+`, {name: sub, steps: [[{name: a}], [{name: b}]]}`,
				"^ DAG Error main .sub", ".sub Steps Failed sub .sub[0]", ".sub[0] StepGroup Succeeded sub .sub[0].a", ".sub[0].a Pod Succeeded pod .sub[1]",
				".sub[1] StepGroup Failed sub"),
				`status: {startedAt: "2027-01-15T12:05:00Z", nodes: {w.sub: {message: "wfmend: was Running"}, "w.sub[1]": {message: "wfmend: was Running"}, "w.sub[0].a": {startedAt: "2027-01-15T12:06:00Z"}}}`),
		},
		{
			name: "what follows a Retry node that only a stop has failed, in a group that may fail", want: "sub.b=missing last=missing",
			c: merged(build(dag(`{name: sub, continueOn: {failed: true}}, {name: last, dependencies: [sub]}`)+`, {name: sub, dag: {tasks: [{name: a}, {name: b, depends: a}]}}`,
				"^ DAG Failed main .sub", ".sub DAG Failed sub .sub.a", ".sub.a Retry Failed pod .sub.a(0)", ".sub.a(0) Pod Succeeded pod"),
				`status: {nodes: {w.sub.a: {message: "Stopped with strategy 'Terminate'"}}}`),
		},
		{
			name: "no handled DAG in which something really failed", want: "bad=failed",
			c: build(dag(`{name: sub}, {name: catch, depends: sub.Failed}, {name: bad}`)+`, {name: sub, dag: {tasks: [{name: a}]}}`,
				"^ DAG Failed main .sub .bad", ".sub DAG Failed sub .sub.a", ".sub.a Pod Failed pod .catch", ".catch Pod Succeeded pod", ".bad Pod Failed pod"),
		},
		{
			name: "no work that Argo itself gave up, in a group that may fail", want: "bad=failed",
			c: build(dag(`{name: sub, continueOn: {failed: true}}, {name: bad}`)+`, {name: sub, steps: [[{name: a}], [{name: b}]]}`,
				"^ DAG Failed main .sub .bad", ".sub Steps Failed sub .sub[0]", ".sub[0] StepGroup Failed - .sub[0].a", ".sub[0].a Pod Failed pod", ".bad Pod Failed pod"),
		},
		{name: "a stopped suspension", c: mt.Load("retry-after-stopped-suspend"), want: "approve=interrupted deploy=follows"},
		{name: "what a deadline ended", c: mt.Load("deadline-dag-groups"), want: "fan(0:a)=interrupted fan(1:b)=interrupted"},
		{name: "a hook with its step", c: mt.Load("retry-failed-task-with-hook"), want: "gate=failed gate.onExit=hook last=follows"},
		{name: "a hung memoized resubmit", c: mt.Load("memoized-loop-hangs"), want: "last=missing"},
		{name: "a hung retry", c: mt.Load("retry-hangs-exhausted"), want: "suite(0).unit=missing report=follows"},
		{name: "a step that was skipped over an old status", c: mt.Load("retry-ended-stale-skip"), want: "deploy=outdated report=failed"},
		{
			name: "a failure that a kept task hides",
			want: "pipe.job(0).upload=failed pipe.job(0).upload.onExit=hook pipe.ship=follows! pipe.cleanup=follows! audit=failed",
			c: func() *mt.Case {
				c := mt.Load("retry-ended-kept-past-failure")
				c.Node(".pipe.g")["phase"], c.Node(".pipe.g.build")["phase"] = "Succeeded", "Succeeded"
				return c
			}(),
		},
		{name: "one that never started", c: mt.Load("terminate-while-queued"), want: "terminate-while-queued=missing"},
	} {
		t.Run(test.name, func(t *testing.T) {
			in := input(test.c)
			in.From, in.Parameters = test.from, test.parameters
			if got := summary(commit(t, test.c, in, false)); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
			checkSound(t, in.Graph, input(test.c).Graph)
		})
	}
}

func TestNoStepReadsAnAttemptThatArgoMadeByMistake(t *testing.T) {
	c := extraAttempt(0)
	if got, want := summary(commit(t, c, input(c), false)), "gate=failed"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if last := input(c).Graph.ByID["w[0].job"].LastAttempt(); last.Number != 0 {
		t.Errorf("Argo would read %s", last.Name)
	}
	if _, err := retry.New(input(extraAttempt(1))); err == nil || !strings.Contains(err.Error(), "--from") {
		t.Errorf("where only that attempt leads on: got %v, want a refusal", err)
	}
}

func TestASuccessThatStillHoldsIsRepeatedOnlyWhenAsked(t *testing.T) {
	for name, test := range map[string]struct {
		c    *mt.Case
		from string
	}{
		"failFast counts an earlier attempt": {etlWithFailFast(), "ingest"},
		"an earlier attempt is gone": {
			merged(etl(), `status: {nodes: {w.ingest(0): null, w.ingest(0).extract: null, w.ingest(0).transform: null}}`), "ingest",
		},
		"no link leads to it": {merged(etl(), `status: {nodes: {w: {children: [w.ingest]}}}`), "side"},
	} {
		t.Run(name, func(t *testing.T) {
			in := input(test.c)
			if _, err := retry.New(in); err == nil || !strings.HasSuffix(err.Error(), "to allow that, add --from "+test.from) {
				t.Errorf("got %v, want a refusal that names %s", err, test.from)
			}
			in.From = []string{test.from}
			if _, err := retry.New(in); err != nil {
				t.Errorf("with --from: %v", err)
			}
		})
	}
}

func TestAProvenEndingSavesWhatFollowsIt(t *testing.T) {
	c := build(`{name: main, steps: [[{name: soft, continueOn: {failed: true}}], [{name: long}], [{name: bad}]]}, {name: sub, steps: [[{name: x}]]}`,
		"^ Steps Failed main [0]", "[0] StepGroup Succeeded - [0].soft", "[0].soft Steps Running sub [1]",
		"[1] StepGroup Succeeded - [1].long", "[1].long Pod Succeeded pod [2]", "[2] StepGroup Failed - [2].bad", "[2].bad Pod Failed pod")
	in := input(c)
	if got, want := summary(mt.Must(retry.New(in))), "soft.x=missing long=follows! bad=failed"; got != want {
		t.Errorf("without a proof: got %s, want %s", got, want)
	}
	in.Proven = map[string]retry.Ending{"w[0].soft": {Phase: argo.Failed, Why: "it was seen to fail"}}
	if got, want := summary(commit(t, c, in, false)), "bad=failed"; got != want {
		t.Errorf("with a proof: got %s, want %s", got, want)
	}
	if node := c.Node("[0].soft"); node["phase"] != "Failed" || node["message"] != "wfmend: was Running; it was seen to fail" {
		t.Errorf("the group is %v", node)
	}
}

func TestRefusals(t *testing.T) {
	hung := func(patch string) *mt.Case {
		return merged(merged(etl(), `{metadata: {labels: null}, status: {phase: Running, nodes: {w: {phase: Running}}}}`), patch)
	}
	for want, test := range map[string]struct {
		c    *mt.Case
		edit func(*retry.Input)
	}{
		"nothing in it has failed":                                   {c: mt.Load("failure-handled-by-depends")},
		"its pod healthy-resource-waits":                             {c: mt.Load("waiting-resource-waits")},
		"waits for its next attempt":                                 {c: mt.Load("waiting-backoff")},
		`"approve" has not ended`:                                    {c: mt.Load("waiting-suspend")},
		"it is suspended":                                            {c: mt.Load("waiting-suspended")},
		"waits for a lock":                                           {c: mt.Load("hang-lock-kept-by-finished-task")},
		"without Argo noticing":                                      {c: mt.Load("hang-controller-down")},
		"kubectl delete pod stray":                                   {c: etl(), edit: func(in *retry.Input) { in.Pods = []*argo.Pod{{Name: "stray", NodeID: "gone"}} }},
		"to repeat that too, add --from stage.report":                {c: mt.Load("retry-hangs-stale-output")},
		`a hook runs beside the attempts of "steps2"`:                {c: mt.Load("v4.0.10/retry-hook-beside-attempt"), edit: func(in *retry.Input) { in.From = []string{"work4"} }},
		"waiting to start":                                           {c: hung(`status: {phase: Pending}`)},
		"has moved in the last":                                      {c: hung(`{}`), edit: func(in *retry.Input) { in.Now = mt.Must(time.Parse(time.RFC3339, finished)) }},
		`"side" still holds the lock ns/m`:                           {c: hung(`status: {synchronization: {mutex: {holding: [{mutex: ns/m, holder: ns/w/w.side}]}}}`)},
		`"shiny", which wfmend does not know; use ` + "`argo retry`": {c: build(`{name: main, shiny: true}`, "^ Pod Failed main")},
		"cannot work out the template":                               {c: build(``, "^ DAG Failed gone")},
		"has its own name":                                           {c: merged(etl(), `metadata: {name: other}`)},
		`no step named "typo"`:                                       {c: etl(), edit: func(in *retry.Input) { in.From = []string{"typo"} }},
		"of an earlier attempt":                                      {c: etl(), edit: func(in *retry.Input) { in.From = []string{"ingest(0).extract"} }},
		`no parameter "typo"`:                                        {c: targeted(), edit: func(in *retry.Input) { in.Parameters = map[string]string{"typo": "1"} }},
	} {
		in := input(test.c)
		if test.edit != nil {
			test.edit(&in)
		}
		if _, err := retry.New(in); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestKeptStepsThatUsedAnOldValue(t *testing.T) {
	c := merged(build(
		dag(`{name: direct}, {name: plain}, {name: bad}, {name: skipped, when: "{{workflow.parameters.day}} == 0"},
			{name: sub, arguments: {parameters: [{name: d, value: "{{workflow.parameters.day}}"}, {name: e, value: fixed}]}}`)+
			`, {name: dated, container: {args: ["{{=workflow.parameters['day']}}"]}}`+
			`, {name: sub, dag: {tasks: [{name: passed, arguments: {parameters: [{name: x, value: "{{inputs.parameters.d}}"}]}},
				{name: fixed, arguments: {parameters: [{name: x, value: "{{inputs.parameters.e}}"}]}}]}}`,
		"^ DAG Failed main .direct .plain .bad .skipped .sub", ".direct Pod Succeeded dated", ".plain Pod Succeeded pod", ".bad Pod Failed dated",
		".skipped Skipped Skipped pod", ".sub DAG Succeeded sub .sub.passed .sub.fixed", ".sub.passed Pod Succeeded pod", ".sub.fixed Pod Succeeded pod"),
		`spec: {arguments: {parameters: [{name: day, value: "1"}]}}`)
	in := input(c)
	in.Parameters = map[string]string{"day": "2"}
	got := map[string][]string{}
	for _, step := range mt.Must(retry.New(in)).Kept {
		got[step.Name] = step.OldParameters
	}
	want := map[string][]string{"direct": {"day"}, "skipped": {"day"}, "sub.passed": {"day"}, "plain": nil, "sub.fixed": nil}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAWarningForAVolumeThatIsGone(t *testing.T) {
	then := mt.Must(time.Parse(time.RFC3339, started))
	for _, test := range []struct {
		name, status string
		claims       map[string]time.Time
		warns        bool
	}{
		{"Argo has deleted it", `{}`, nil, true},
		{"Argo lists it", `{persistentVolumeClaims: [{name: work}]}`, nil, false},
		{"someone else has deleted it", `{persistentVolumeClaims: [{name: work}]}`, map[string]time.Time{}, true},
		{"it exists", `{}`, map[string]time.Time{"w-work": then}, false},
		{"an earlier retry made a new one", `{}`, map[string]time.Time{"w-work": then.Add(time.Hour)}, true},
	} {
		c := merged(build(dag(`{name: fetch}, {name: peek}, {name: bad}`)+
			`, {name: writes, script: {volumeMounts: [{name: work}]}}, {name: reads, container: {volumeMounts: [{name: work, readOnly: true}]}}`,
			"^ DAG Failed main .fetch .peek .bad", ".fetch Pod Succeeded writes", ".peek Pod Succeeded reads", ".bad Pod Failed writes"),
			`{spec: {volumeClaimTemplates: [{metadata: {name: work}}]}, status: `+test.status+`}`)
		in := input(c)
		in.Claims = test.claims
		warnings := mt.Must(retry.New(in)).Warnings
		if warns := len(warnings) == 1 && strings.Contains(warnings[0], `"work" has been deleted, with whatever "fetch" wrote`); warns != test.warns {
			t.Errorf("%s: got the warnings %q", test.name, warnings)
		}
	}
}

// BenchmarkPlan plans a DAG that is half a chain, after a daemon, and half a loop in which every other item failed.
func BenchmarkPlan(b *testing.B) {
	for _, size := range []int{1000, 10_000} {
		tasks, nodes, items := `{name: t0}, {name: each, withParam: "{{tasks.t0.outputs.result}}", depends: t0}`, []string{"^ DAG Failed main .t0"}, ""
		nodes = append(nodes, ".t0 Pod Succeeded db .t1 .each")
		for i := 1; i < size/2; i++ {
			tasks += fmt.Sprintf(", {name: t%d, depends: t%d}", i, i-1)
			items += fmt.Sprintf(" .each(%d:x)", i-1)
			nodes = append(nodes, fmt.Sprintf(".t%d Pod Succeeded pod .t%d", i, i+1), fmt.Sprintf(".each(%d:x) Pod %s pod", i-1, []string{"Failed", "Succeeded"}[i%2]))
		}
		in := input(build(dag(tasks), append(nodes, ".each TaskGroup Failed pod"+items)...))
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				if plan := mt.Must(retry.New(in)); len(plan.Runs) != size-1 {
					b.Fatalf("%d steps run", len(plan.Runs))
				}
			}
		})
	}
}

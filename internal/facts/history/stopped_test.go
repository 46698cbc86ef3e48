package history_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts/history"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
)

// endedRun has one pod, which fails in the run's 10th second. Its root ends at the given second.
func endedRun(spec string, exitCode, rootEnd int) (*argo.Workflow, *argo.Graph, v1alpha1.EarlierRun) {
	workflow := mt.Must(argo.DecodeWorkflow(fmt.Appendf(nil, `{
		"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow",
		"metadata": {"name": "w", "labels": {"workflows.argoproj.io/completed": "true"}}, "spec": {%[1]s},
		"status": {"phase": "Failed", "startedAt": "2026-01-01T00:00:00Z", "finishedAt": "2026-01-01T00:00:%[3]dZ", "nodes": {
			"w": {"id": "w", "name": "w", "type": "DAG", "phase": "Failed", "finishedAt": "2026-01-01T00:00:%[3]dZ"},
			"y": {"id": "y", "name": "w.y", "boundaryID": "w", "type": "Skipped", "phase": "Omitted", "startedAt": "2026-01-01T00:00:%[3]dZ"},
			"x": {"id": "x", "name": "w.x", "boundaryID": "w", "type": "Pod", "phase": "Failed", "message": "Error (exit code %[2]d)",
				"startedAt": "2026-01-01T00:00:01Z", "finishedAt": "2026-01-01T00:00:10Z", "outputs": {"exitCode": "%[2]d"}}}}}`,
		spec, exitCode, rootEnd)))
	graph := mt.Must(argo.NewGraph(workflow.Status.Nodes))
	run, _ := history.EndedRun(workflow, graph)
	return workflow, graph, run
}

// mayHaveBeenStopped asks about the pod after a retry at the given time.
func mayHaveBeenStopped(workflow *argo.Workflow, graph *argo.Graph, retriedAt time.Time, runs ...v1alpha1.EarlierRun) bool {
	workflow.Status.StartedAt = retriedAt
	pod := graph.ByID["x"]
	return history.NewSpans(workflow, graph, history.TraceLineage(workflow, graph), runs).MayHaveBeenStopped(pod, pod.FinishedAt)
}

func TestWhichFailuresAStopMayHaveCaused(t *testing.T) {
	const stop = `"shutdown": "Stop"`
	for name, test := range map[string]struct {
		spec              string
		exitCode, rootEnd int
		unseen, want      bool
	}{
		"no stop":                       {exitCode: 143, rootEnd: 11},
		"a stop":                        {spec: stop, exitCode: 1, rootEnd: 11, want: true},
		"a stop long after the failure": {spec: stop, exitCode: 1, rootEnd: 50},
		"the deadline":                  {spec: `"activeDeadlineSeconds": 10`, exitCode: 1, rootEnd: 11, want: true},
		"a deadline that did not pass":  {spec: `"activeDeadlineSeconds": 60`, exitCode: 1, rootEnd: 11},
		"a signal in an unseen run":     {exitCode: 143, rootEnd: 11, unseen: true, want: true},
		"an error in an unseen run":     {exitCode: 1, rootEnd: 11, unseen: true},
	} {
		t.Run(name, func(t *testing.T) {
			workflow, graph, run := endedRun(test.spec, test.exitCode, test.rootEnd)
			if test.unseen {
				run.StartedAt = run.StartedAt.Add(time.Hour)
			}
			if got := mayHaveBeenStopped(workflow, graph, run.FinishedAt.Add(2*time.Hour), run); got != test.want {
				t.Errorf("got %t with the record %+v", got, run)
			}
		})
	}
}

func TestAStopCountsIfTheNextRunBeganInTheSameSecond(t *testing.T) {
	workflow, graph, stopped := endedRun(`"shutdown": "Stop"`, 1, 10)
	pod := graph.ByID["x"]
	next := v1alpha1.EarlierRun{StartedAt: pod.FinishedAt, FinishedAt: pod.FinishedAt.Add(time.Minute), EndedByItself: true}
	if !mayHaveBeenStopped(workflow, graph, next.FinishedAt.Add(time.Minute), stopped, next) {
		t.Error("the failure is taken for one of the later run")
	}
}

func TestAPodsClockDoesNotHideAStop(t *testing.T) {
	t.Run("ahead", func(t *testing.T) {
		workflow, graph, stopped := endedRun(`"shutdown": "Stop"`, 1, 10)
		graph.ByID["x"].FinishedAt = stopped.FinishedAt.Add(time.Minute)
		if !mayHaveBeenStopped(workflow, graph, stopped.FinishedAt.Add(time.Second), stopped) {
			t.Error("the failure is taken for one after the retry")
		}
	})
	t.Run("behind", func(t *testing.T) {
		workflow, graph, stopped := endedRun(`"shutdown": "Stop"`, 1, 10)
		stopped.StoppedAfter = stopped.StartedAt.Add(8 * time.Second)
		graph.ByID["x"].FinishedAt = stopped.StartedAt.Add(2 * time.Second)
		graph.ByID["x"].Next = []*argo.Node{graph.ByID["y"]}
		if !mayHaveBeenStopped(workflow, graph, stopped.FinishedAt.Add(time.Minute), stopped) {
			t.Error("the failure is taken for one before the stop")
		}
	})
}

package retry_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/internal/retry"
	"github.com/wfmend/wfmend/test/recordings"
)

// checkSound holds the graph after a retry to what Argo needs in order to come to every open node.
func checkSound(t *testing.T, before, after *argo.Graph) {
	t.Helper()
	for _, node := range after.Nodes {
		old := before.ByID[node.ID]
		switch {
		case node.Dangling || node.Odd():
			t.Errorf("%s names a node that is gone", node.Name)
		case len(node.Previous) == 0 && len(old.Previous) > 0:
			t.Errorf("%s has lost its link", node.Name)
		case node.Daemoned:
			t.Errorf("%s is still a daemon", node.Name)
		case old.Copied() && node.Phase != argo.Succeeded:
			t.Errorf("%s had succeeded before the resubmit, but Argo would read it as %s", node.Name, node.Phase)
		case node.Phase == argo.Succeeded && old.Phase != argo.Succeeded && !old.Daemoned && !old.Copied() && !wasOnlyLeftOpen(old):
			t.Errorf("%s has turned from %s to Succeeded", node.Name, old.Phase)
		case !node.Phase.Open():
		case !node.Type.Group() || node.Parent != nil && !node.Parent.Phase.Open() || node.NextAttempt() != nil:
			t.Errorf("%s is open, but Argo will not come to it", node.Name)
		case len(node.Outbound) > 0 || !node.FinishedAt.IsZero():
			t.Errorf("%s is open, but still has its end", node.Name)
		default:
			checkNothingFollows(t, after, node)
		}
	}
}

func wasOnlyLeftOpen(group *argo.Node) bool {
	return group.Phase.Open() && len(group.Members) > 0 && !slices.ContainsFunc(group.Members, func(member *argo.Node) bool {
		return member.Role != argo.RoleHook && member.Phase != argo.Succeeded && member.Phase != argo.Skipped && !wasOnlyLeftOpen(member)
	})
}

func TestAKeptGroupWhoseWorkSucceededIsNotClosedAsFailed(t *testing.T) {
	c := build(`{name: main, retryStrategy: {limit: 1}, steps: [[{name: a}], [{name: b}]]}`,
		"^ Retry Failed main (0) (1)",
		"(0) Steps Running main (0)[0]", "(0)[0] StepGroup Running - (0)[0].a", "(0)[0].a Pod Succeeded pod (0)[1]", "(0)[1] StepGroup Running -",
		"(1) Steps Failed main (1)[0]", "(1)[0] StepGroup Failed - (1)[0].a", "(1)[0].a Pod Failed pod")
	commit(t, c, input(c), false)
	for node, want := range map[string]string{"(0)[0]": "Succeeded", "(0)[1]": "Failed", "(0)": "Failed"} {
		if got := c.Node(node)["phase"]; got != want {
			t.Errorf("%s is %s, want %s", node, got, want)
		}
	}
}

func checkNothingFollows(t *testing.T, graph *argo.Graph, open *argo.Node) {
	t.Helper()
	for _, inner := range graph.Nodes[open.Index:open.End] {
		if at := slices.IndexFunc(inner.Next, func(next *argo.Node) bool { return !open.Contains(next) }); at >= 0 {
			t.Errorf("%s is kept, although it follows the open %s", inner.Next[at].Name, open.Name)
		}
	}
}

func TestEveryRecordedRunIsCutBackToASoundGraph(t *testing.T) {
	planned := 0
	for _, name := range recordings.Names() {
		recording := recordings.Load(name)
		for _, workflow := range append(recording.EarlierRuns(), recording.Workflow()) {
			c := mt.New(workflow.Object)
			in := input(c)
			// Where a success would be repeated, the flag that the refusal names must be enough.
			if _, err := retry.New(in); err != nil {
				if _, step, asks := strings.Cut(err.Error(), "to allow that, add --from "); asks {
					in.From = []string{step}
				}
			}
			if _, err := retry.New(in); err != nil {
				if in.Workflow.Completed() && in.Workflow.Status.Phase.Bad() {
					t.Errorf("%s has failed, but is refused: %v", name, err)
				}
				continue
			}
			planned++
			t.Run(name, func(t *testing.T) {
				commit(t, c, in, false)
				checkSound(t, in.Graph, input(c).Graph)
			})
		}
	}
	if planned < 200 {
		t.Errorf("only %d runs were planned", planned)
	}
}

func TestTheWorkflowIsResetAsByArgo(t *testing.T) {
	c := merged(build(``, "^ Pod Failed pod"), `
metadata:
  resourceVersion: "7"
  labels: {team: a, workflows.argoproj.io/phase: Failed, workflows.argoproj.io/workflow-archiving-status: Archived}
spec:
  shutdown: Terminate
  activeDeadlineSeconds: 0
  arguments: {parameters: [{name: own, valueFrom: {configMapKeyRef: {}}, description: kept}, {name: big, value: "1"}]}
status:
  message: Stopped
  fromALaterRelease: kept
  conditions: [{type: Completed, status: "True"}, {type: PodRunning, status: "False"}]
  persistentVolumeClaims: [{name: work}]
  taskResultsCompletionStatus: {w: false}
  storedWorkflowTemplateSpec: {shutdown: Terminate, activeDeadlineSeconds: 60, arguments: {parameters: [{name: stored, value: a}]}}`)
	in := input(c)
	in.Parameters = map[string]string{"own": "new", "stored": "b"}
	commit(t, c, in, false)

	ledger := mt.Must(v1alpha1.ParseLedger(input(c).Workflow.Annotations[v1alpha1.LedgerAnnotation]))
	if len(ledger.Commands) != 1 || ledger.Commands[0].Name != v1alpha1.CommandRetry {
		t.Errorf("the ledger is %+v", ledger)
	}
	merged(c, `{metadata: {annotations: null}, spec: {templates: null}}`)
	want := mt.Decode(mt.Must(yaml.YAMLToJSON([]byte(`
metadata: {name: w, uid: u, resourceVersion: "7", labels: {team: a}}
spec:
  arguments: {parameters: [{name: own, value: new, description: kept}, {name: big, value: "1"}, {name: stored, value: b}]}
status:
  startedAt: "2100-01-01T00:00:00Z"
  nodes: {}
  fromALaterRelease: kept
  conditions: [{type: PodRunning, status: "False"}, {type: Completed, status: "False"}]
  taskResultsCompletionStatus: {}
  storedWorkflowTemplateSpec: {activeDeadlineSeconds: 60, arguments: {parameters: [{name: stored, value: b}, {name: own, value: new}]}}`))))
	if diff := cmp.Diff(want, c.Workflow); diff != "" {
		t.Error(diff)
	}
}

func TestCompressedNodesAreCutAlike(t *testing.T) {
	for _, name := range []string{"daemon-nested-gzip", "daemon-nested-zstd", "daemon-nested-brotli"} {
		c := mt.Load(name)
		c.Evidence = nil
		in := input(c)
		last := in.Graph.Flow[len(in.Graph.Flow)-1]
		in.From = []string{last.ID}
		commit(t, c, in, false)
		after := input(c)
		if after.Workflow.NodesAreInline() || after.Graph.ByID[last.ID] != nil || len(after.Graph.Nodes) == 0 {
			t.Errorf("%s has %d nodes, and is inline: %t", name, len(after.Graph.Nodes), after.Workflow.NodesAreInline())
		}
		checkSound(t, in.Graph, after.Graph)
	}
}

func TestThePauseEndsAsTheWorkflowWasBefore(t *testing.T) {
	for _, suspended := range []bool{false, true} {
		c := etl()
		mt.At(c.Workflow, "spec")["suspend"] = suspended
		objects := retry.Leftovers{
			Pods: []*argo.Pod{
				{Name: "kept", NodeID: "w.ingest(0).transform", Phase: corev1.PodFailed},
				{Name: "replaced", NodeID: "w.ingest(1).transform", Phase: corev1.PodFailed},
				{Name: "agent", Agent: true},
			},
			TaskResults: []*argo.TaskResult{{NodeID: "w.side"}, {NodeID: "w.onExit"}},
		}
		plan := commit(t, c, input(c), true)
		paused := input(c)
		samePod := cmp.Comparer(func(a, b *argo.Pod) bool { return a == b })
		want := retry.Leftovers{Pods: objects.Pods[1:2], TaskResults: objects.TaskResults[1:]}
		if diff := cmp.Diff([]retry.Leftovers{want, want}, []retry.Leftovers{plan.Leftovers(objects), objects.In(paused.Graph)}, samePod); diff != "" {
			t.Error(diff)
		}
		if !retry.Paused(paused.Workflow) {
			t.Fatal("it is not paused")
		}
		c.Merge(string(mt.Must(retry.Resume(paused.Workflow))))
		if stays := mt.At(c.Workflow, "spec")["suspend"] == true; stays != suspended || retry.Paused(input(c).Workflow) {
			t.Errorf("it was suspended: %t, and is now %v", suspended, c.Workflow["metadata"])
		}
	}
}

func TestGlobalOutputsAreThoseOfTheKeptSteps(t *testing.T) {
	c := merged(build(`{name: main, steps: [[{name: a}], [{name: b}]]}, {name: writer, outputs: {parameters: [{name: p, globalName: g}]}}`,
		"^ Steps Failed main [0]", "[0] StepGroup Succeeded - [0].a", "[0].a Pod Succeeded pod [1]",
		"[1] StepGroup Failed - [1].b", "[1].b Pod Failed pod", ".onExit Pod Succeeded pod"),
		`status:
  outputs: {parameters: [{name: g, value: late}, {name: h, value: late}], artifacts: [{name: file, s3: {key: late}}]}
  nodes:
    w[0].a: {outputs: {parameters: [{name: p, globalName: g, value: kept}], artifacts: [{name: out, globalName: file, path: /out, s3: {key: kept}}]}}
    w[1].b: {outputs: {artifacts: [{name: out, globalName: file, s3: {key: late}}]}}
    w.onExit: {outputs: {parameters: [{name: p, globalName: g, value: late}, {name: q, globalName: h, value: late}]}}`)
	commit(t, c, input(c), false)
	want := mt.Decode([]byte(`{"parameters": [{"name": "g", "value": "kept"}], "artifacts": [{"name": "file", "s3": {"key": "kept"}}]}`))
	if diff := cmp.Diff(want, mt.At(c.Workflow, "status", "outputs")); diff != "" {
		t.Error(diff)
	}
}

func TestTheContainersOfACopiedPodHaveSucceeded(t *testing.T) {
	c := merged(build(dag(`{name: set}, {name: bad}`),
		"^ DAG Failed main .set .bad", ".set Skipped Skipped pod .set.main", ".set.main Container Pending pod", ".bad Pod Failed pod"),
		`status: {nodes: {w.set: {message: "original pod: old-1"}, w.set.main: {boundaryID: w.set}}}`)
	commit(t, c, input(c), false)
	if got := c.Node(".set.main")["phase"]; got != "Succeeded" {
		t.Errorf("the container is %s", got)
	}
}

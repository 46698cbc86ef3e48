package engine_test

import (
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/engine"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/test/recordings"
)

// version is one stored state of a Workflow.
type version struct {
	workflow   *argo.Workflow
	graph      *argo.Graph
	definition *argo.Definition
}

// recordedRuns decodes the recordings once for all the tests.
var recordedRuns = sync.OnceValue(func() map[string][][]version {
	byName := map[string][][]version{}
	for _, name := range recordings.Names() {
		byName[name] = runs(recordings.Load(name).History)
	}
	return byName
})

// runs cuts a history at each action of a user, so that every change within a part is the controller's.
func runs(history []recordings.Event) (parts [][]version) {
	var part []version
	for _, event := range history {
		switch {
		case event.Action != "":
			parts, part = append(parts, part), nil
		case event.Object != nil && event.Object.GetKind() == argo.Kind:
			workflow := mt.Must(argo.DecodeWorkflow(mt.JSON(event.Object.Object)))
			if graph := mt.Must(argo.NewGraph(workflow.Status.Nodes)); len(graph.Nodes) > 0 {
				part = append(part, version{workflow, graph, mt.Must(argo.NewDefinition(workflow, graph))})
			}
		}
	}
	return append(parts, part)
}

// undisturbed reports a version in which no daemon, stop, deadline or lock can cut across the pass.
func (v version) undisturbed() bool {
	disturbs := func(node *argo.Node) bool {
		return node.WasDaemon() || node.Lock.Waiting != "" || !node.Phase.Open() && v.workflow.AwaitsTaskResult(node)
	}
	d := v.definition
	return v.workflow.Running() && d.Shutdown == "" && !d.Suspended && d.Deadline == nil && !slices.ContainsFunc(v.graph.Nodes, disturbs)
}

// The controller stores a pod's end and its own answer in one write, so the model is given the earlier version with
// the phases that the pods have in the later one.
func TestTheControllerClosesGroupsAsPredicted(t *testing.T) {
	checked := map[argo.NodeType]int{}
	for name, runs := range recordedRuns() {
		for _, run := range runs {
			for i := 1; i < len(run); i++ {
				before, after := run[i-1], run[i]
				if !before.undisturbed() || after.definition.Shutdown != "" || before.workflow.Resubmitted() {
					continue
				}
				for group, phase := range predictCloses(before, after) {
					got := after.graph.ByID[group.ID]
					// The controller meets errors of its own, such as a missing output. It may also leave a group for a later pass.
					if got == nil || got.Phase.Open() || got.Phase == argo.Error && got.Message != "" {
						continue
					}
					checked[group.Type]++
					if got.Phase != phase {
						t.Errorf("%s: %s became %s (%q), predicted %s", name, group.Name, got.Phase, got.Message, phase)
					}
				}
			}
		}
	}
	for _, kind := range []argo.NodeType{argo.TypeDAG, argo.TypeSteps, argo.TypeStepGroup, argo.TypeTaskGroup, argo.TypeRetry} {
		if checked[kind] < 20 {
			t.Errorf("too few predictions to prove anything: %v", checked)
		}
	}
}

func predictCloses(before, after version) map[*argo.Node]argo.Phase {
	phases, closes := map[*argo.Node]argo.Phase{}, map[*argo.Node]argo.Phase{}
	for _, node := range before.graph.Nodes {
		if later := after.graph.ByID[node.ID]; node.Type.Work() && later != nil && !after.workflow.AwaitsTaskResult(later) {
			phases[node] = later.Phase
		}
	}
	for state := engine.NewState(before.graph, before.definition).With(phases); ; {
		pass := state.NextPass()
		if len(pass.Closes) == 0 {
			return closes
		}
		maps.Copy(closes, pass.Closes)
		state = state.With(pass.Closes)
	}
}

func TestTheControllerChangesNoNodeAfterAPredictedStandstill(t *testing.T) {
	standstills := 0
	for name, runs := range recordedRuns() {
		for _, run := range runs {
			for i, v := range run {
				working := slices.ContainsFunc(v.graph.Nodes, func(node *argo.Node) bool { return node.Type.Work() && node.Phase.Open() })
				last := run[len(run)-1]
				if working || !v.undisturbed() || last.definition.Shutdown != "" || !engine.NewState(v.graph, v.definition).NextPass().StandsStill(v.graph) {
					continue
				}
				standstills++
				for _, later := range last.graph.Nodes {
					if node := v.graph.ByID[later.ID]; !later.Repaired() && (node == nil || node.Phase != later.Phase) {
						t.Errorf("%s, version %d: the controller went on to make %s %s", name, i, later.Name, later.Phase)
					}
				}
			}
		}
	}
	if standstills < 20 {
		t.Errorf("only %d standstills were predicted", standstills)
	}
}

func TestTheControllerNeverTouchesWhatIsOutOfReach(t *testing.T) {
	stranded := 0
	for name, runs := range recordedRuns() {
		for _, run := range runs {
			for _, v := range run {
				reach, last := engine.NewState(v.graph, v.definition).Reach(), run[len(run)-1]
				for _, node := range v.graph.Nodes {
					later := last.graph.ByID[node.ID]
					if !reach.Stranded(node) || !node.Type.Group() || later == nil || later.Repaired() {
						continue
					}
					stranded++
					// From 3.7.17 and 4.0.8 on, assessing a DAG also closes any loop whose items have all ended.
					if later.Phase != node.Phase && node.Type != argo.TypeTaskGroup && last.definition.Shutdown == "" {
						t.Errorf("%s: the controller made %s %s", name, node.Name, later.Phase)
					}
				}
			}
		}
	}
	if stranded < 100 {
		t.Errorf("only %d nodes were out of reach", stranded)
	}
}

func TestTheControllerLinksATaskAsPredicted(t *testing.T) {
	checked := map[argo.NodeType]int{}
	for name, runs := range recordedRuns() {
		for _, run := range runs {
			for i := 1; i < len(run); i++ {
				after := run[i]
				state := engine.NewState(after.graph, after.definition)
				for _, node := range after.graph.Nodes {
					if run[i-1].graph.ByID[node.ID] != nil {
						continue
					}
					for _, need := range after.needsOf(node) {
						checked[need.Type]++
						for _, source := range engine.LinkSources(state, need) {
							// What follows a containerSet is linked from its containers, which the model takes for the pod.
							hasContainers := len(source.Members) > 0 && source.Members[0].Type == argo.TypeContainer
							if !hasContainers && !slices.Contains(node.Previous, source) {
								t.Errorf("%s: %s is not linked from %s", name, node.Name, source.Name)
							}
						}
					}
				}
			}
		}
	}
	for _, kind := range []argo.NodeType{argo.TypeDAG, argo.TypeSteps, argo.TypeTaskGroup, argo.TypeRetry} {
		if checked[kind] < 10 {
			t.Errorf("too few links to prove anything: %v", checked)
		}
	}
}

// needsOf returns the nodes of the tasks that a task depends on, and none for any other node.
func (v version) needsOf(node *argo.Node) (needs []*argo.Node) {
	dag := v.definition.DAG(node.Parent)
	if dag == nil || node.Role != argo.RoleStep || dag.Task(node.Step) == nil {
		return nil
	}
	for _, need := range dag.Task(node.Step).Needs {
		if before := v.graph.Task(node.Parent, need.Name); before != nil {
			needs = append(needs, before)
		}
	}
	return needs
}

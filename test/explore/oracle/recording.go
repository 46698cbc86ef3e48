package oracle

import (
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wfmend/wfmend/test/explore/history"
	"github.com/wfmend/wfmend/test/explore/scenario"
	"github.com/wfmend/wfmend/test/recordings"
)

// Recording cuts a history off just before the event of a finding, in the form of test/recordings. Each node
// there may keep its phase or get a true one, so a unit test on it fails for as long as wfmend makes that write.
func Recording(h *history.History, finding Finding) (*recordings.Recording, error) {
	s := newState(h.Scenario)
	r := &recorder{pods: map[string]*unstructured.Unstructured{}}
	for at, event := range h.Events[:finding.Event] {
		if err := r.add(event, s); err != nil {
			return nil, err
		}
		s.apply(at, event)
	}
	recording := &recordings.Recording{
		Expected: map[string]recordings.Phases{}, History: r.events, Objects: []*unstructured.Unstructured{r.workflow},
	}
	for _, name := range slices.Sorted(maps.Keys(r.pods)) {
		recording.Objects = append(recording.Objects, r.pods[name])
	}
	for path, node := range s.workflow.Nodes {
		phases := slices.Clone(s.truthOf(node).phases)
		if path == history.Root || path == history.ExitHandler {
			phases = append(phases, red...)
		}
		allowed := []string{string(node.Phase)}
		for _, phase := range phases {
			if !slices.Contains(allowed, string(phase)) {
				allowed = append(allowed, string(phase))
			}
		}
		if len(allowed) > 1 {
			recording.Expected[s.workflow.Name+string(path)] = recordings.Phases{WithPods: allowed, WorkflowOnly: allowed}
		}
	}
	// Where the harm lies in what followed the write, even its true phases must not be written.
	written := h.Events[finding.Event].Workflow
	if written != nil && !s.workflow.Completed && finding.Outcome != WrongPhase && finding.Outcome != FalseGreen {
		for _, node := range s.changed(written) {
			delete(recording.Expected, s.workflow.Name+string(node.Path))
		}
	}
	return recording, nil
}

// recorder keeps wfmend's own repairs out of the events, since the unit tests take each change for Argo's.
type recorder struct {
	events   []recordings.Event
	workflow *unstructured.Unstructured
	pods     map[string]*unstructured.Unstructured
	// repaired says that wfmend has changed a node in this run.
	repaired bool
}

func (r *recorder) add(event history.Event, s *state) error {
	if event.Object == nil {
		return nil
	}
	object := &unstructured.Unstructured{}
	if err := json.Unmarshal(event.Object, object); err != nil {
		return err
	}
	switch event.Type {
	case history.PodDeleted:
		r.events = append(r.events, recordings.Event{Type: "DELETED", Object: object})
		return nil
	case history.PodWritten:
		r.pods[object.GetName()] = object
		r.events = append(r.events, recordings.Event{Type: "MODIFIED", Object: object})
		return nil
	}
	r.workflow = object
	switch next := event.Workflow; {
	case next.Name != s.workflow.Name:
		r.events, r.repaired = nil, false
		clear(r.pods)
	case next.StartsRun(s.workflow):
		r.events, r.repaired = append(r.events, recordings.Event{Type: "ACTION", Action: scenario.ArgoRetry}), false
	case s.byWfmend(next) && len(s.changed(next)) > 0:
		r.repaired = true
	}
	if !r.repaired {
		r.events = append(r.events, recordings.Event{Type: "MODIFIED", Object: object})
	}
	return nil
}

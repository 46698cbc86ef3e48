// Package history is the record of one scenario: each write to its Workflow and pods, what the pods really did,
// and the user's commands. It reads Workflows by itself, so that a misreading in wfmend is not repeated here.
package history

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"os"
	"time"

	"github.com/wfmend/wfmend/test/explore/scenario"
)

// History is all that the oracle needs.
type History struct {
	Scenario *scenario.Scenario `json:"scenario"`
	Events   []Event            `json:"events"`
	Twins    []Twin             `json:"twins,omitempty"`
}

// EventType says which of an Event's fields are set.
type EventType string

// The types of events.
const (
	// WorkflowWritten has Object and Workflow.
	WorkflowWritten EventType = "workflow"
	// PodWritten and PodDeleted have Object.
	PodWritten EventType = "pod"
	PodDeleted EventType = "pod deleted"
	// PodCreated has Pod, Path and Daemon.
	PodCreated EventType = "pod created"
	// PodEnded has Pod and Fate. It is recorded when the work ends, before the pod's status shows that.
	PodEnded EventType = "pod ended"
	// CommandStarted has Command. CommandEnded follows the command's writes, and has Output and Failed too.
	CommandStarted EventType = "command started"
	CommandEnded   EventType = "command ended"
	// Rested has Rest.
	Rested EventType = "rested"
)

// Event is one thing that happened.
type Event struct {
	At   time.Time `json:"at"`
	Type EventType `json:"type"`

	Object   json.RawMessage `json:"object,omitempty"`
	Workflow *Workflow       `json:"-"`

	// Pod is a uid.
	Pod    string `json:"pod,omitempty"`
	Path   Path   `json:"path,omitempty"`
	Daemon bool   `json:"daemon,omitempty"`
	Fate   Fate   `json:"fate,omitempty"`

	Command string `json:"command,omitempty"`
	Output  string `json:"output,omitempty"`
	Failed  bool   `json:"failed,omitempty"`

	Rest Rest `json:"rest,omitempty"`
}

// Fate is what really became of a pod.
type Fate string

// The fates.
const (
	PodSucceeded Fate = "succeeded"
	// PodFailed is an exit code of its own. For a daemon it is any end by itself, or of its sidecar.
	PodFailed Fate = "failed"
	// PodErrored is a failure of Argo's executor.
	PodErrored Fate = "errored"
	// PodLost is an eviction, a deadline or the loss of its node.
	PodLost Fate = "lost"
	// PodStopped is an end by Argo's signal.
	PodStopped Fate = "stopped"
	// PodRemoved is an end because someone deleted it.
	PodRemoved Fate = "removed"
)

// Rest says why nothing more is waited for.
type Rest string

// The ways to rest.
const (
	Completed Rest = "completed"
	Hung      Rest = "hung"
	// TimedOut is a Workflow that did not stop moving.
	TimedOut         Rest = "timed out"
	ControllerExited Rest = "controller exited"
)

// TwinKind says which pods fail in a twin.
type TwinKind string

// The kinds of twins.
const (
	// Same ends each pod as it last ended, so Argo itself says what that work adds up to.
	Same TwinKind = "same"
	// Ideal gives the failed pods another chance, so it shows what the user wanted of a retry.
	Ideal TwinKind = "ideal"
)

// Twin is the scenario's Workflow run afresh, undamaged by retries and untouched by wfmend.
type Twin struct {
	// Run counts the retries before the run that it is the twin of.
	Run  int      `json:"run"`
	Kind TwinKind `json:"kind"`
	// Fails overrides what the scenario says of these pods.
	Fails map[Path]bool `json:"fails"`
	// Events has no pod objects, and only the last Workflow.
	Events []Event `json:"events"`
}

// Read opens a file that Write has saved a History in.
func Read(path string) (*History, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // It is only read.
	text, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	h := &History{}
	if err := json.NewDecoder(text).Decode(h); err != nil {
		return nil, err
	}
	err = decodeWorkflows(h.Events)
	for _, twin := range h.Twins {
		err = errors.Join(err, decodeWorkflows(twin.Events))
	}
	return h, err
}

func decodeWorkflows(events []Event) (err error) {
	for i := range events {
		if events[i].Type != WorkflowWritten {
			continue
		}
		if events[i].Workflow, err = DecodeWorkflow(events[i].Object); err != nil {
			return err
		}
	}
	return nil
}

// Write saves a value as JSON, compressed with gzip.
func Write(path string, value any) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	text := gzip.NewWriter(file)
	return errors.Join(json.NewEncoder(text).Encode(value), text.Close(), file.Close())
}

// Package recordings holds runs of real Argo, 3.5 to 4.1, with the phases that are right after repair.
//
// The right phases of daemons and reopened groups come from each run's history: whether Argo had marked
// the daemon Succeeded first, and the phase that the group had before the retry. Those of nodes that
// never had a final phase, the holds, and the reports are model-labelled. Pods keep only what wfmend reads.
// Runs whose templates have the annotation explore/script had simulated pods. Those under edited/ were
// changed into a state that Argo's source allows, and have no history.
// scenarios/shapes.yaml describes each shape-* run, and has what was submitted for it.
package recordings

import (
	"bytes"
	"compress/gzip"
	"embed"
	"encoding/json"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

//go:embed data
var data embed.FS

// Recording is one run. Each Load gives a copy of its own.
type Recording struct {
	// Expected has the phases allowed after repair, by node name. Any other node must keep its phase.
	Expected map[string]Phases `json:"expected"`
	// Stalled is nil where either answer is right.
	Stalled *bool `json:"stalled"`
	// Cause is the reason that a stall must have, if it is set.
	Cause string `json:"cause"`
	// FalseSuccess is nil where either answer is right, and false where the file does not say.
	FalseSuccess *bool `json:"falseSuccess"`
	// Objects are the last Workflow, then the last state of each pod and of whatever else bears on it.
	Objects []*unstructured.Unstructured `json:"objects"`
	History []Event                      `json:"history"`
}

// Phases are those allowed with and without the pods.
type Phases struct {
	WithPods     []string `json:"withPods"`
	WorkflowOnly []string `json:"workflowOnly"`
	// Witnessed, if set, are those allowed when the earlier runs are known too.
	Witnessed []string `json:"witnessed"`
}

// Event is a watch event, or an ACTION such as `argo retry`.
type Event struct {
	Type   string                     `json:"type"`
	Action string                     `json:"action"`
	Object *unstructured.Unstructured `json:"object"`
}

// Names lists the recordings, such as "v4.1.2/daemon-sigterm".
func Names() []string {
	names := must(fs.Glob(data, "data/*/*.json.gz"))
	for i, name := range names {
		names[i] = strings.TrimSuffix(strings.TrimPrefix(name, "data/"), ".json.gz")
	}
	return names
}

// Load returns a recording with its own times.
func Load(name string) *Recording { return decode(read(name)) }

var timestamp = regexp.MustCompile(`20\d\d-\d\d-\d\dT\d\d:\d\d:\d\dZ`)

// LoadAged returns a recording with all its times shifted, so that its Workflow last moved this long ago.
func LoadAged(name string, age time.Duration) *Recording {
	raw := read(name)
	var last time.Time
	for _, text := range timestamp.FindAll(must(json.Marshal(decode(raw).Workflow().Object["status"])), -1) {
		if t := must(time.Parse(time.RFC3339, string(text))); t.After(last) {
			last = t
		}
	}
	shift := time.Now().Add(-age).Truncate(time.Second).Sub(last)
	return decode(timestamp.ReplaceAllFunc(raw, func(text []byte) []byte {
		return []byte(must(time.Parse(time.RFC3339, string(text))).Add(shift).Format(time.RFC3339))
	}))
}

// Workflow returns the Workflow's last state.
func (r *Recording) Workflow() *unstructured.Unstructured { return r.Objects[0] }

// Pods returns the last state of each pod.
func (r *Recording) Pods() []*unstructured.Unstructured {
	return slices.DeleteFunc(slices.Clone(r.Objects), func(object *unstructured.Unstructured) bool { return object.GetKind() != "Pod" })
}

// EarlierRuns returns the Workflow as it was before each `argo retry`.
func (r *Recording) EarlierRuns() []*unstructured.Unstructured {
	var runs []*unstructured.Unstructured
	var last *unstructured.Unstructured
	for _, event := range r.History {
		if strings.HasPrefix(event.Action, "argo retry") {
			runs = append(runs, last)
		} else if event.Object != nil && event.Object.GetKind() == "Workflow" {
			last = event.Object
		}
	}
	return runs
}

// BenchWorkflow is a healthy Workflow padded to 50 nodes, the unit for benchmarks.
func BenchWorkflow() []byte { return read("bench-workflow") }

func read(name string) []byte {
	return must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(data.ReadFile("data/" + name + ".json.gz")))))))
}

func decode(raw []byte) *Recording {
	recording := &Recording{FalseSuccess: new(false)}
	return must(recording, json.Unmarshal(raw, recording))
}

// must panics, since the data is compiled in: an error is a mistake in a test.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

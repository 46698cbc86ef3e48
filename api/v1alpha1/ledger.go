package v1alpha1

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"time"
)

// Ledger records what wfmend changed in one run of a Workflow.
// +kubebuilder:object:generate=false
type Ledger struct {
	Version int `json:"version"`
	// Run tells this run's entries from those that a retry kept or a resubmit copied.
	Run     Run      `json:"run"`
	Repairs []Repair `json:"repairs,omitempty"`
	Holds   []Hold   `json:"holds,omitempty"`
	// Stops has the daemons whose pods showed that Argo stopped them. Like Holds, it outlives the run.
	Stops []Stop `json:"stops,omitempty"`
	// Commands has what users did with `wfmend free` and `wfmend retry`, oldest first, over all runs.
	Commands []Command `json:"commands,omitempty"`
	// Earlier has the groups that a retry reopened, as they were before it. Like Holds, it outlives the run.
	Earlier []EarlierRun `json:"earlier,omitempty"`
	// Progress has the earlier progress of the nodes whose sum changed along with a repair, by node id.
	// The empty id stands for the Workflow.
	Progress map[string]string `json:"progress,omitempty"`
}

// Run identifies one run: `argo retry` keeps the uid and moves the start.
// +kubebuilder:object:generate=false
type Run struct {
	UID       string    `json:"uid"`
	StartedAt time.Time `json:"startedAt"`
}

// Equal reports whether both name the same run.
func (r Run) Equal(other Run) bool {
	return r.UID == other.UID && r.StartedAt.Equal(other.StartedAt)
}

// Repair is the latest change to one node.
// +kubebuilder:object:generate=false
type Repair struct {
	Node     string     `json:"node"`
	Rule     Rule       `json:"rule"`
	At       time.Time  `json:"at"`
	To       string     `json:"to"`
	Evidence []string   `json:"evidence,omitempty"`
	Before   NodeValues `json:"before"`
	// Checksum is that of Before, and shows an edit to it. An entry may have none.
	Checksum string `json:"checksum,omitempty"`
	// Basis is empty in an entry from before findings had one, all of which were inferred.
	Basis Basis `json:"basis,omitempty"`
	// Count is how often the node was repaired in this run, not counting repairs that were undone.
	Count    int       `json:"count"`
	UndoneAt time.Time `json:"undoneAt,omitzero"`
	// LastMoved is set for a repair to a running Workflow: any newer timestamp shows that Argo went on.
	LastMoved time.Time `json:"lastMoved,omitzero"`
}

// Undone reports whether `wfmend undo` took the repair back.
func (r Repair) Undone() bool { return !r.UndoneAt.IsZero() }

// NodeValues are the only fields of a node that wfmend changes. An empty one was not set.
// +kubebuilder:object:generate=false
type NodeValues struct {
	Phase             string           `json:"phase"`
	Message           string           `json:"message,omitempty"`
	StartedAt         time.Time        `json:"startedAt,omitzero"`
	FinishedAt        time.Time        `json:"finishedAt,omitzero"`
	Progress          string           `json:"progress,omitempty"`
	ResourcesDuration map[string]int64 `json:"resourcesDuration,omitzero"`
}

// Checksum is the CRC-32 of the values as JSON. It guards against a slip, not against a forger.
func (v NodeValues) Checksum() string {
	v.StartedAt, v.FinishedAt = v.StartedAt.UTC(), v.FinishedAt.UTC()
	v.Message = string([]rune(v.Message)) // JSON stores a byte that is not UTF-8 as U+FFFD.
	text, _ := json.Marshal(v)            // A ledger with values that do not encode cannot be stored.
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE(text))
}

// Hold keeps what a pod said against its node becoming Succeeded, for when the pod is gone. It is tied to the
// node's own start and not to the Run, because a retry can keep the node.
// +kubebuilder:object:generate=false
type Hold struct {
	Node          string    `json:"node"`
	NodeStartedAt time.Time `json:"nodeStartedAt"`
	Reason        Reason    `json:"reason"`
	Evidence      []string  `json:"evidence,omitempty"`
	// At is when the objection was recorded. It is zero in an entry from before that was kept.
	At time.Time `json:"at,omitzero"`
}

// Stop keeps a pod's proof that Argo stopped its daemon, for when the pod is gone. Like a Hold, it is tied to
// the node's own start.
// +kubebuilder:object:generate=false
type Stop struct {
	Node          string    `json:"node"`
	NodeStartedAt time.Time `json:"nodeStartedAt"`
	Evidence      []string  `json:"evidence,omitempty"`
	At            time.Time `json:"at,omitzero"`
}

// For drops the repairs of any other run, and the commands of any other Workflow.
func (l Ledger) For(run Run) Ledger {
	if l.Run.Equal(run) {
		return l
	}
	kept := Ledger{Version: LedgerVersion, Run: run, Holds: l.Holds, Stops: l.Stops, Earlier: l.Earlier}
	if l.Run.UID == run.UID {
		kept.Commands = l.Commands
	}
	return kept
}

package v1alpha1

import (
	"slices"
	"time"
)

// CommandName names a command that changes more of a Workflow than a repair does.
type CommandName string

// The commands that the ledger records.
const (
	CommandFree  CommandName = "free"
	CommandRetry CommandName = "retry"
)

// RetryingAnnotation is on a Workflow that `wfmend retry` keeps suspended until its old pods are deleted.
const RetryingAnnotation = "wfmend.io/retrying"

// maxCommands keeps a Workflow that is retried without end from filling its ledger.
const maxCommands = 32

// Command is one use of `wfmend free` or `wfmend retry`. It cannot be undone.
// +kubebuilder:object:generate=false
type Command struct {
	Name CommandName `json:"name"`
	At   time.Time   `json:"at"`
	// Reason is the cause of the hang that was freed, where that is known.
	Reason Reason `json:"reason,omitempty"`
	// Evidence says in plain words what the command did.
	Evidence []string `json:"evidence,omitempty"`
}

// WithCommand adds a command, and drops the oldest ones past the limit.
func (l Ledger) WithCommand(command Command) Ledger {
	l.Commands = slices.Concat(l.Commands, []Command{command})
	l.Commands = l.Commands[max(0, len(l.Commands)-maxCommands):]
	return l
}

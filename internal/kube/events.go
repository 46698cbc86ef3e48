package kube

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/rules"
)

// Limits of the events API.
const (
	maxNoteBytes     = 1024
	maxInstanceBytes = 128
)

// maxAdviceBytes leaves room in a note for what the advice is about.
const maxAdviceBytes = 768

var eventBackoff = wait.Backoff{Steps: 4, Duration: 50 * time.Millisecond, Factor: 3}

// AnnounceWritten emits the one Event of a patch, which names every node in it.
func (c *Client) AnnounceWritten(ctx context.Context, r *mend.Result) error {
	reason, action := "Repaired", "Repair"
	var changes []string
	for _, entry := range r.Written {
		name, from, to := entry.Node, entry.Before.Phase, entry.To
		if r.Graph != nil && r.Graph.ByID[name] != nil {
			name = r.Graph.ByID[name].Label()
		}
		if entry.Undone() {
			reason, action, from, to = "Undone", "Undo", to, from
		}
		changes = append(changes, fmt.Sprintf("%q %s -> %s (%s)", name, from, to, entry.Rule))
	}
	note := fmt.Sprintf("%d node(s): %s", len(changes), strings.Join(changes, "; "))
	var advice *v1alpha1.Advice
	for _, finding := range r.Findings {
		if advice == nil && finding.Verdict == v1alpha1.VerdictRepair && r.Acts(finding) {
			advice = finding.Advice
		}
	}
	return c.emit(ctx, r.Workflow, r.Workflow.ResourceVersion,
		&eventsv1.Event{Type: corev1.EventTypeNormal, Reason: reason, Action: action, Note: withAdvice(note, advice)})
}

// AnnounceReport emits the Warning for the finding of a rule that only reports. However often it is
// called, there is one for each stall, and one for each run that shows a false success.
func (c *Client) AnnounceReport(ctx context.Context, r *mend.Result, finding rules.Finding) error {
	reason, occasion := "Stalled", r.LastMoved
	if finding.Rule == v1alpha1.RuleFalseSuccess {
		reason, occasion = "FalseSuccess", r.Workflow.Status.StartedAt
	}
	note := strings.Join(finding.Evidence, "; ")
	if finding.Reason != "" {
		note = "cause: " + string(finding.Reason) + "; " + note
	}
	note = withAdvice(note, finding.Advice)
	return c.emit(ctx, r.Workflow, occasion.UTC().String(),
		&eventsv1.Event{Type: corev1.EventTypeWarning, Reason: reason, Action: "Report", Note: note})
}

// AnnounceCommand emits the Event of `wfmend free` or `wfmend retry`. workflow is the one that the command read.
func (c *Client) AnnounceCommand(ctx context.Context, workflow *argo.Workflow, command v1alpha1.Command) error {
	reason, action := "Freed", "Free"
	if command.Name == v1alpha1.CommandRetry {
		reason, action = "Retried", "Retry"
	}
	return c.emit(ctx, workflow, workflow.ResourceVersion,
		&eventsv1.Event{Type: corev1.EventTypeNormal, Reason: reason, Action: action, Note: strings.Join(command.Evidence, "; ")})
}

// withAdvice shortens the note so that the advice fits. A command is given whole or not at all, since a
// cut one might do something else.
func withAdvice(note string, advice *v1alpha1.Advice) string {
	if advice == nil {
		return note
	}
	tail := ". " + truncate(advice.Text, maxAdviceBytes)
	if command := " Run: " + advice.Command; advice.Command != "" && len(tail)+len(command) <= maxAdviceBytes {
		tail += command
	} else if advice.Command != "" {
		tail += " `wfmend explain` prints the command."
	}
	return truncate(note, maxNoteBytes-len(tail)) + tail
}

// emit names the Event after its occasion, so that neither a retry nor a restart can repeat it.
// client-go's recorder would merge distinct repairs, and drop its queue on shutdown.
func (c *Client) emit(ctx context.Context, workflow *argo.Workflow, occasion string, event *eventsv1.Event) error {
	digest := sha256.Sum256([]byte(string(workflow.UID) + event.Reason + occasion))
	host, _ := os.Hostname() // The instance is only a hint.
	event.Name = fmt.Sprintf("%s.%x", strings.TrimRight(truncate(workflow.Name, 200), ".-"), digest[:8])
	event.Note = truncate(event.Note, maxNoteBytes)
	event.EventTime = metav1.NowMicro()
	event.ReportingController, event.ReportingInstance = "wfmend.io/wfmend", truncate("wfmend-"+host, maxInstanceBytes)
	event.Regarding = corev1.ObjectReference{
		APIVersion: argo.Workflows.GroupVersion().String(), Kind: argo.Kind,
		Namespace: workflow.Namespace, Name: workflow.Name, UID: workflow.UID,
	}
	return retry.OnError(eventBackoff, func(err error) bool { return !apierrors.IsForbidden(err) }, func() error {
		_, err := c.events.Events(workflow.Namespace).Create(ctx, event, metav1.CreateOptions{})
		if apierrors.IsAlreadyExists(err) {
			return nil
		}
		return err
	})
}

func truncate(text string, bytes int) string {
	return strings.ToValidUTF8(text[:min(len(text), bytes)], "")
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/cli/status"
	"github.com/wfmend/wfmend/internal/kube"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/nodestore"
)

// StatusJob is one run of `wfmend status`.
type StatusJob struct {
	Terminal *Terminal
	Format   Format
	Client   *kube.Client
	Now      func() time.Time
	status.Scope
}

// Run prints the state of wfmend in the cluster, and returns ErrFindings if there is a problem.
func (j *StatusJob) Run(ctx context.Context) error {
	observed, err := status.Gather(ctx, j.Client, j.Scope, j.Now())
	if err != nil {
		return advise(err)
	}
	for _, namespace := range observed.Watched() {
		if namespace.Workflows, err = j.judgeWorkflows(ctx, namespace.Name); err != nil {
			return err
		}
	}
	report := status.Assess(observed)
	if err := printStatus(j.Terminal, j.Format, report); err != nil {
		return err
	}
	if len(report.Problems) > 0 {
		return ErrFindings
	}
	return nil
}

// judgeWorkflows returns nil for a user who may not list them.
func (j *StatusJob) judgeWorkflows(ctx context.Context, namespace string) (*status.Workflows, error) {
	// The report says what is wrong with each, so the walk's own warnings would only repeat it.
	quiet := &Terminal{Out: io.Discard, Err: io.Discard}
	job := &Job{
		Terminal: quiet, Policy: mend.DefaultPolicy(), Now: j.Now,
		Query: Query{Namespaces: []string{namespace}, Selector: labels.Everything()},
	}
	job.UseCluster(&Cluster{Client: j.Client, Terminal: quiet, ReadOnly: true})
	workflows := &status.Workflows{}
	err := job.each(ctx, func(found item, metadata argo.Metadata) error {
		_, result, err := job.examine(ctx, found, metadata, job.judge)
		switch {
		case errors.Is(err, nodestore.ErrNoDatabase):
			workflows.Offloaded = append(workflows.Offloaded, metadata.Name)
		case mend.IsUnreadable(err), errors.As(err, new(partialCopyError)):
			workflows.Unreadable = append(workflows.Unreadable, metadata.Name)
		case err != nil:
			return err
		default:
			workflows.Add(metadata.Name, result.Findings)
		}
		return nil
	})
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	return workflows, err
}

func printStatus(t *Terminal, format Format, report *status.Report) error {
	if format.structured() {
		text, err := encode(report, format)
		t.write(text)
		return cmp.Or(err, t.Failed())
	}
	if len(report.Operators) == 0 {
		t.Say("Operator:          none seen")
	}
	for _, operator := range report.Operators {
		t.Say("Operator:          %s", describeOperator(operator))
	}
	t.Say("Admission policy:  %s", report.Admission)
	printNamespaces(t, report.Namespaces)
	if len(report.NotChecked) > 0 {
		t.Say("")
		t.Say("Not checked:")
	}
	for _, what := range report.NotChecked {
		t.Say("- %s", what)
	}
	printProblems(t, report)
	return t.Failed()
}

func describeOperator(operator kube.Operator) string {
	state := "not running"
	switch {
	case operator.Running && operator.LeaseNamespace == "":
		state = "seen at work" // A heartbeat is minutes old, and does not show that it still runs.
	case operator.Running:
		state = "running"
	}
	parts := []string{state, "version " + cmp.Or(operator.Version, "unknown")}
	if operator.LeaseNamespace == "" {
		parts = append(parts, "by a RepairPolicy's heartbeat at "+operator.LastSeen.Format(time.RFC3339))
	} else {
		parts = append(parts, "in "+operator.LeaseNamespace)
	}
	if operator.InstanceID != "" {
		parts = append(parts, "for Argo's instance "+operator.InstanceID)
	}
	if operator.Namespace != "" {
		parts = append(parts, "watching only "+operator.Namespace)
	}
	if operator.ObserveOnly {
		parts = append(parts, "with --observe-only")
	}
	return strings.Join(parts, ", ")
}

func printNamespaces(t *Terminal, namespaces []status.Namespace) {
	if len(namespaces) > 0 {
		t.Say("")
	}
	out := &table{terminal: t, header: []string{"NAMESPACE", "MODE", "POLICY", "FINDINGS", "NOTE"}}
	for _, namespace := range namespaces {
		var findings string
		if counts := namespace.Findings; counts != nil {
			findings = fmt.Sprintf("%d to repair, %d held, %d stalled", counts.Repairable, counts.Held, counts.Stalled)
		}
		if namespace.Unreadable > 0 {
			findings += fmt.Sprintf(", %d unreadable", namespace.Unreadable)
		}
		out.add(namespace.Name, string(namespace.Mode), namespace.Policy, findings, namespace.Note)
	}
	out.flush()
}

func printProblems(t *Terminal, report *status.Report) {
	t.Say("")
	switch {
	case len(report.Problems) > 0:
		t.Say("%s:", plural(len(report.Problems), "problem"))
	case len(report.NotChecked) > 0:
		t.Say("No problems were found in what could be checked.")
	default:
		t.Say("No problems were found.")
	}
	for _, problem := range report.Problems {
		if problem.Namespace == "" {
			t.Say("- %s", problem.Problem)
		} else {
			t.Say("- %s: %s", problem.Namespace, problem.Problem)
		}
		t.Say("  %s", problem.Advice.Text)
		if problem.Advice.Command != "" {
			t.Say("    %s", problem.Advice.Command)
		}
	}
}

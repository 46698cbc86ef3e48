package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/wfmend/wfmend/internal/cli/status"
	"github.com/wfmend/wfmend/internal/kube"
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
	report := status.Assess(observed)
	if err := printStatus(j.Terminal, j.Format, report); err != nil {
		return err
	}
	if len(report.Problems) > 0 {
		return ErrFindings
	}
	return nil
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
	parts := []string{"stopped", "version " + cmp.Or(operator.Version, "unknown")}
	if operator.Running {
		parts[0] = "running"
	}
	if operator.Lease == "" {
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

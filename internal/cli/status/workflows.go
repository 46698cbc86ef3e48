package status

import (
	"fmt"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/kube"
	"github.com/wfmend/wfmend/internal/rules"
)

// Workflows is what came of judging those of one namespace.
type Workflows struct {
	Counts v1alpha1.FindingCounts
	// These have names. The nodes of an offloaded one are in a database, which `status` does not read.
	Stalled, Unreadable, Offloaded []string
}

// Add counts one Workflow's findings.
func (w *Workflows) Add(name string, findings []rules.Finding) {
	for _, finding := range findings {
		switch {
		case finding.Verdict == v1alpha1.VerdictRepair:
			w.Counts.Repairable++
		case finding.Verdict == v1alpha1.VerdictHold:
			w.Counts.Held++
		case finding.Rule == v1alpha1.RuleStalled:
			w.Counts.Stalled++
			w.Stalled = append(w.Stalled, name)
		}
	}
}

// Watched returns the namespaces that have opted in, or may have.
func (o *Observed) Watched() (watched []*ObservedNamespace) {
	if o.NoWorkflowCRD {
		return nil
	}
	for i := range o.Namespaces {
		namespace := &o.Namespaces[i]
		own := slices.ContainsFunc(o.Operators, func(operator kube.Operator) bool { return operator.Namespace == namespace.Name })
		if own || namespace.LabelsHidden || v1alpha1.Mode(namespace.Labels[v1alpha1.ModeLabel]).Valid() {
			watched = append(watched, namespace)
		}
	}
	return watched
}

func (r *Report) assessWorkflows(namespace *Namespace, seen *ObservedNamespace, observed *Observed) {
	if namespace.Mode == modeOff || observed.NoWorkflowCRD {
		return
	}
	workflows, complete := seen.Workflows, false
	if workflows == nil {
		workflows = &Workflows{}
		r.NotChecked = append(r.NotChecked, "the Workflows of "+seen.Name+": you may not list them")
	} else {
		namespace.Findings, complete = &workflows.Counts, len(workflows.Offloaded) == 0
	}
	if status := kube.PolicyStatus(seen.Policy); !complete && isFresh(status, observed.Now) {
		namespace.Findings = &status.Findings
	}
	r.reportStalls(namespace, workflows.Stalled)
	r.reportUnreadable(namespace, workflows)
}

func (r *Report) reportStalls(namespace *Namespace, names []string) {
	if namespace.Findings == nil || namespace.Findings.Stalled == 0 {
		return
	}
	count := int(namespace.Findings.Stalled)
	problem := workflowsAre(count) + " stalled."
	if len(names) == count {
		problem = fmt.Sprintf("%s stalled: %s.", workflowsAre(count), argo.ListNames(names))
	}
	if count == 1 && len(names) == 1 {
		r.problem(namespace.Name, problem, "See why, and what frees it.", "wfmend explain "+shellescape.Quote(names[0])+" -n "+namespace.Name)
	} else {
		r.problem(namespace.Name, problem, "List the causes.", "wfmend scan -n "+namespace.Name)
	}
}

func (r *Report) reportUnreadable(namespace *Namespace, workflows *Workflows) {
	if namespace.Unreadable = len(workflows.Unreadable); namespace.Unreadable > 0 {
		r.problem(namespace.Name,
			fmt.Sprintf("%s unreadable, so a hang there goes unnoticed: %s.", workflowsAre(namespace.Unreadable), argo.ListNames(workflows.Unreadable)),
			"See what is wrong with each.", "wfmend scan -n "+namespace.Name)
	}
	if len(workflows.Offloaded) == 0 {
		return
	}
	offloaded := workflowsAre(len(workflows.Offloaded)) + " offloaded to Argo's database"
	lacksDatabase := slices.ContainsFunc(r.Operators, func(operator kube.Operator) bool {
		return operator.Running && operator.NoDatabase && (operator.Namespace == "" || operator.Namespace == namespace.Name)
	})
	if !lacksDatabase {
		r.NotChecked = append(r.NotChecked, fmt.Sprintf("%s: %s; `wfmend scan --database-url-file` reads those", namespace.Name, offloaded))
		return
	}
	namespace.Unreadable += len(workflows.Offloaded)
	r.problem(namespace.Name, offloaded+", which the operator cannot read, so a hang there goes unnoticed.",
		"Give the operator the database's URL, as docs/database.md describes.", "")
}

func workflowsAre(count int) string {
	if count == 1 {
		return "1 Workflow is"
	}
	return fmt.Sprintf("%d Workflows are", count)
}

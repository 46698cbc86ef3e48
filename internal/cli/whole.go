package cli

import (
	"bytes"
	"fmt"

	"al.essio.dev/pkg/shellescape"

	"github.com/wfmend/wfmend/internal/argo"
)

// partialCopyError says what a Workflow lacks to be judged.
type partialCopyError string

func (e partialCopyError) Error() string { return string(e) }

// checkWhole refuses a copy in which the rules would find nothing only because a part is missing. The
// graph is nil if the nodes could not be read.
func checkWhole(workflow *argo.Workflow, graph *argo.Graph) error {
	if err := checkNodesWhole(workflow, graph); err != nil || graph == nil {
		return err
	}
	phase := workflow.Status.Phase
	if _, labelled := workflow.Labels[argo.CompletedLabel]; !labelled && (phase == argo.Succeeded || phase.Bad()) {
		return lacking(workflow, fmt.Sprintf("its phase is %s, but it lacks the label %s, so it is not judged: only that label shows that Argo is done with it.",
			phase, argo.CompletedLabel))
	}
	return nil
}

func checkNodesWhole(workflow *argo.Workflow, graph *argo.Graph) error {
	status := workflow.Status
	// A Workflow that the cluster has stored, and that no controller has touched, is whole without a status.
	untouched := !workflow.CreatedAt().IsZero() && workflow.Labels[argo.PhaseLabel] == "" && !workflow.LabelledCompleted()
	// A memoized resubmit has its nodes before Argo starts it.
	awaitsStart := workflow.Resubmitted() && (untouched || status.Phase == argo.Pending)
	if status.StartedAt.IsZero() && bytes.ContainsRune(status.Nodes, '"') && !awaitsStart {
		// YAML that is cut short still parses, and loses this field first.
		return lacking(workflow, "it has nodes but no status.startedAt; is it cut short?")
	}
	if graph == nil || len(graph.Nodes) > 0 {
		return nil
	}
	if status.Phase == "" && !untouched {
		return partialCopyError("has no status, so there is nothing to judge")
	}
	// A retry can remove every node and leave the progress, but then no step had succeeded.
	progress, countsSteps := argo.ParseProgress(status.Progress)
	if countsSteps && (progress.Done > 0 || !status.FinishedAt.IsZero()) {
		return lacking(workflow, "it has run steps but has no status.nodes, so it is not judged. Argo Server leaves the nodes out of its lists.")
	}
	return nil
}

func lacking(workflow *argo.Workflow, lack string) error {
	command := "kubectl get workflow " + nameAndNamespace(workflow.Name, workflow.Namespace) + " -o json"
	if workflow.ArchivedCopy() && workflow.UID != "" {
		command = "argo archive get " + shellescape.Quote(string(workflow.UID)) + " -o json"
	}
	return partialCopyError(fmt.Sprintf("%s Get a whole copy with `%s`", lack, command))
}

package cli

import (
	"bytes"
	"fmt"

	"github.com/wfmend/wfmend/internal/argo"
)

// archivedCopy is the archiving label that Argo gives to the copy in its archive.
const archivedCopy = "Persisted"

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
		return lacking(workflow, fmt.Sprintf("its phase is %s, but it lacks the label %s, which alone shows that Argo is done with it.",
			phase, argo.CompletedLabel))
	}
	return nil
}

func checkNodesWhole(workflow *argo.Workflow, graph *argo.Graph) error {
	status := workflow.Status
	if status.StartedAt.IsZero() && bytes.ContainsRune(status.Nodes, '"') {
		// YAML that is cut short still parses, and loses this field first.
		return lacking(workflow, "it has nodes but no status.startedAt; is it cut short?")
	}
	if graph == nil || len(graph.Nodes) > 0 {
		return nil
	}
	if status.Phase == "" {
		return partialCopyError("has no status, so there is nothing to judge")
	}
	if _, countsSteps := argo.ParseProgress(status.Progress); countsSteps {
		return lacking(workflow, "it has run steps but has no status.nodes, which Argo Server leaves out of its lists.")
	}
	return nil
}

func lacking(workflow *argo.Workflow, lack string) error {
	command := "kubectl get workflow " + nameAndNamespace(workflow.Name, workflow.Namespace) + " -o json"
	if workflow.Labels[argo.ArchivingLabel] == archivedCopy && workflow.UID != "" {
		command = "argo archive get " + shellWord(string(workflow.UID)) + " -o json"
	}
	return partialCopyError(fmt.Sprintf("not judged: %s Get a whole copy with `%s`", lack, command))
}

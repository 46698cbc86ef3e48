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
	status := workflow.Status
	_, countsWork := argo.ParseProgress(status.Progress)
	_, labelled := workflow.Labels[argo.CompletedLabel]
	var lack string
	switch {
	case status.StartedAt.IsZero() && bytes.ContainsRune(status.Nodes, '"'):
		// YAML that is cut short still parses, and loses this field first.
		lack = "it has nodes but no status.startedAt; is it cut short?"
	case graph == nil:
		return nil
	case len(graph.Nodes) == 0 && status.Phase == "":
		return partialCopyError("has no status, so there is nothing to judge")
	case len(graph.Nodes) == 0 && countsWork && !status.FinishedAt.IsZero():
		lack = "it ran steps but has no status.nodes, which Argo Server leaves out of its lists."
	case !labelled && (status.Phase == argo.Succeeded || status.Phase.Bad()):
		lack = fmt.Sprintf("its phase is %s, but it lacks the label %s, which alone shows that Argo is done with it.",
			status.Phase, argo.CompletedLabel)
	default:
		return nil
	}
	return partialCopyError(fmt.Sprintf("not judged: %s Get a whole copy with `%s`", lack, wholeCopyCommand(workflow)))
}

func wholeCopyCommand(workflow *argo.Workflow) string {
	if workflow.Labels[argo.ArchivingLabel] == archivedCopy && workflow.UID != "" {
		return "argo archive get " + shellWord(string(workflow.UID)) + " -o json"
	}
	return "kubectl get workflow " + nameAndNamespace(workflow.Name, workflow.Namespace) + " -o json"
}

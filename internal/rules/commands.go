package rules

import (
	"encoding/json"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
)

// These build the commands in advice. Every word is quoted for the shell, since users choose the names.

func command(workflow *argo.Workflow, program string, words ...string) string {
	line := []string{program}
	if workflow.Namespace != "" {
		line = append(line, "-n", workflow.Namespace)
	}
	return shellescape.QuoteCommand(append(line, words...))
}

func argoCommand(workflow *argo.Workflow, verb string) string {
	if instance := workflow.Labels[argo.InstanceLabel]; instance != "" {
		return command(workflow, "argo", verb, workflow.Name, "--instanceid", instance)
	}
	return command(workflow, "argo", verb, workflow.Name)
}

// operation is one of a JSON patch. Its value is a string, a number, a boolean or a list of strings.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

// patchCommand should begin with a test, so that a command pasted after the Workflow has moved does nothing.
func patchCommand(workflow *argo.Workflow, operations ...operation) string {
	patch, _ := json.Marshal(operations) // Those values always encode.
	return command(workflow, "kubectl", "patch", "workflows.argoproj.io", workflow.Name, "--type", "json", "-p", string(patch))
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

func nodePath(node *argo.Node, field string) string {
	return "/status/nodes/" + pointerEscapes.Replace(node.ID) + "/" + field
}

func testPhase(node *argo.Node) operation {
	return operation{"test", nodePath(node, "phase"), node.Phase}
}

// closeAsError fails an open node with a message that says why.
func closeAsError(in input, node *argo.Node, message string) []operation {
	return []operation{
		{"replace", nodePath(node, "phase"), argo.Error},
		{"add", nodePath(node, "message"), message},
		{"add", nodePath(node, "finishedAt"), argo.FormatTime(argo.Latest(in.lastMoved, in.Activity().LastEvent))},
	}
}

const (
	nodesOutOfReach = "Its nodes are compressed or offloaded, so no command can edit them."
	startOver       = " Delete the Workflow and submit it again."
)

// adviseStop is for a hang that only the end of the Workflow cures.
func adviseStop(in input, why string) v1alpha1.Advice {
	if in.Definition.Shutdown != "" {
		return v1alpha1.Advice{Text: why + " It has been asked to stop and has not, so check that Argo's controller is running."}
	}
	text := why + " Stop the Workflow: it fails without running its remaining steps, and its exit handler runs. " +
		"`argo resubmit` then runs all of it anew."
	if slices.ContainsFunc(in.Graph.Nodes, func(node *argo.Node) bool { return node.Daemoned }) {
		text += " A daemon that is still running can outlast the stop and keep the Workflow from ending. `wfmend explain` then says how to end it."
	}
	return v1alpha1.Advice{Text: text, Command: argoCommand(in.Workflow, "stop")}
}

package rules

import (
	"al.essio.dev/pkg/shellescape"

	"github.com/wfmend/wfmend/internal/argo"
)

// These build the commands in advice. Every word is quoted for the shell, since users choose the names.

func wfmendCommand(workflow *argo.Workflow, verb string, flags ...string) string {
	return command(workflow, "wfmend", verb, flags...)
}

func argoCommand(workflow *argo.Workflow, verb string) string {
	if instance := workflow.Labels[argo.InstanceLabel]; instance != "" {
		return command(workflow, "argo", verb, "--instanceid", instance)
	}
	return command(workflow, "argo", verb)
}

func command(workflow *argo.Workflow, program, verb string, flags ...string) string {
	words := []string{program, verb, workflow.Name}
	if workflow.Namespace != "" {
		words = append(words, "-n", workflow.Namespace)
	}
	return shellescape.QuoteCommand(append(words, flags...))
}

package rules

import (
	"al.essio.dev/pkg/shellescape"

	"github.com/wfmend/wfmend/internal/argo"
)

// wfmendCommand builds the command in a piece of advice. Every word is quoted for the shell, since users choose the names.
func wfmendCommand(workflow *argo.Workflow, verb string, flags ...string) string {
	words := []string{"wfmend", verb, workflow.Name}
	if workflow.Namespace != "" {
		words = append(words, "-n", workflow.Namespace)
	}
	return shellescape.QuoteCommand(append(words, flags...))
}

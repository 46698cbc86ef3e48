package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wfmend/wfmend/internal/argo"
)

func plural(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}

// stepName is a node's path in its Workflow. It leaves out Argo's numbers for step groups, which no
// author wrote.
func stepName(workflow *argo.Workflow, node *argo.Node) string {
	if node.Type == argo.TypeStepGroup && node.Parent != nil {
		if node.Parent.Parent == nil {
			return node.Label()
		}
		return stepName(workflow, node.Parent) + ", " + node.Label()
	}
	var parts []string
	for ; node.Parent != nil && strings.HasPrefix(node.Name, node.Parent.Name); node = node.Parent {
		if node.Type != argo.TypeStepGroup {
			parts = append(parts, strings.TrimPrefix(node.Name, node.Parent.Name))
		}
	}
	if node.Name != workflow.Name || len(parts) == 0 {
		parts = append(parts, node.Name)
	}
	slices.Reverse(parts)
	return strings.TrimPrefix(strings.Join(parts, ""), ".")
}

var plainWord = regexp.MustCompile(`^[\w.-]+$`)

// shellWord quotes a name for a command that the reader may paste.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// nameAndNamespace gives the arguments that pick a Workflow, for kubectl, argo and wfmend alike.
func nameAndNamespace(name, namespace string) string {
	if namespace == "" {
		return shellWord(name)
	}
	return shellWord(name) + " -n " + shellWord(namespace)
}

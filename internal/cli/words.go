package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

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
	if node.Role == argo.RoleStepGroup {
		return fmt.Sprintf("step group %d of %s", node.Number+1, stepName(workflow, node.Parent))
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
	return cmp.Or(strings.TrimPrefix(strings.Join(parts, ""), "."), node.ID)
}

// nameAndNamespace gives the arguments that pick a Workflow, for kubectl, argo and wfmend alike.
func nameAndNamespace(name, namespace string) string {
	if namespace == "" {
		return shellescape.Quote(name)
	}
	return shellescape.Quote(name) + " -n " + shellescape.Quote(namespace)
}

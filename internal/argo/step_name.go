package argo

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxListedNames keeps a sentence short.
const maxListedNames = 3

// StepName is a node's path in its Workflow. It leaves out Argo's numbers for step groups, which no
// author wrote.
func StepName(workflow *Workflow, node *Node) string {
	if node.Role == RoleStepGroup {
		return fmt.Sprintf("step group %d of %s", node.Number+1, StepName(workflow, node.Parent))
	}
	var parts []string
	for ; node.Parent != nil && strings.HasPrefix(node.Name, node.Parent.Name); node = node.Parent {
		if node.Type != TypeStepGroup {
			parts = append(parts, strings.TrimPrefix(node.Name, node.Parent.Name))
		}
	}
	if node.Name != workflow.Name || len(parts) == 0 {
		parts = append(parts, node.Name)
	}
	slices.Reverse(parts)
	return cmp.Or(strings.TrimPrefix(strings.Join(parts, ""), "."), node.ID)
}

// ListNames quotes the first few names for a sentence, and counts the rest.
func ListNames(all []string) string {
	var names []string
	for _, name := range all[:min(len(all), maxListedNames)] {
		names = append(names, strconv.Quote(name))
	}
	if len(all) > maxListedNames {
		names = append(names, fmt.Sprint(len(all)-maxListedNames, " more"))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}

package cli

import (
	"fmt"

	"al.essio.dev/pkg/shellescape"
)

func plural(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}

// nameAndNamespace gives the arguments that pick a Workflow, for kubectl, argo and wfmend alike.
func nameAndNamespace(name, namespace string) string {
	if namespace == "" {
		return shellescape.Quote(name)
	}
	return shellescape.Quote(name) + " -n " + shellescape.Quote(namespace)
}

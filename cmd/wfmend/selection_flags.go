package main

import (
	"slices"

	"github.com/spf13/pflag"
)

// selecting has the flags that say where the Workflows are, and which. None carries a credential.
var selecting = []string{
	"kubeconfig", "context", "namespace", "all-namespaces", "selector", "instance-id", "filename", "earlier", "disable-rules",
	"database-url-file", "database-cluster-name", "database-table", "finished-after", "finished-before", "opted-in", "skip-live", "no-cluster",
}

// selectionFlags spells out those that were given, so that another command can select the same Workflows.
func selectionFlags(flags *pflag.FlagSet) (words []string) {
	flags.Visit(func(flag *pflag.Flag) {
		if !slices.Contains(selecting, flag.Name) {
			return
		}
		name, values := "--"+flag.Name, []string{flag.Value.String()}
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand
		}
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			values = list.GetSlice()
		}
		for _, value := range values {
			if flag.NoOptDefVal == "" {
				words = append(words, name, value)
			} else if value == flag.NoOptDefVal {
				words = append(words, name)
			}
		}
	})
	return words
}

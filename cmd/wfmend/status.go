package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/wfmend/wfmend/internal/cli"
)

func newStatus(terminal *cli.Terminal) *cobra.Command {
	command := &cobra.Command{
		Use: "status", Short: "Show whether the operator is at work, and in which namespaces", Args: cobra.NoArgs,
		Long: "Show whether the operator is at work, and in which namespaces.\n\n" +
			"It shows every namespace that has to do with wfmend, or with -n only one. It exits with 2 if it finds a problem.",
	}
	connection := newConnection(command)
	job := cli.StatusJob{Terminal: terminal, Now: time.Now}
	bindFormat(command, &job.Format)
	command.Flags().StringVar(&job.OperatorNamespace, "operator-namespace", "wfmend-system",
		"Where to look for the operator if a search of all namespaces is forbidden")
	all := command.Flags().BoolP("all-namespaces", "A", false, "Look in all namespaces, which is the default without -n")
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		if job.Client, job.Namespace, err = connection.connect(); err != nil {
			return err
		}
		job.AllNamespaces = *all || *connection.Namespace == ""
		return job.Run(command.Context())
	}
	return command
}

package main

import (
	"github.com/spf13/cobra"

	"github.com/wfmend/wfmend/internal/cli"
)

func newScan(terminal *cli.Terminal, store store) *cobra.Command {
	command := &cobra.Command{Use: "scan [NAME...]", Short: "List wrong statuses, and change nothing"}
	s := newSelection(command, terminal, store)
	s.readOnly = true
	s.bindRules(command)
	s.bindEarlier(command)
	bindAcceptLikely(command.Flags(), &s.acceptLikely)
	exitCode := command.Flags().Bool("exit-code", false, "Exit with 2 if there are findings, or Workflows that cannot be judged")
	command.RunE = func(command *cobra.Command, names []string) error {
		job, err := s.job(command.Context(), names)
		if err != nil {
			return err
		}
		return job.Scan(command.Context(), *exitCode)
	}
	return command
}

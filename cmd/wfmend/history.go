package main

import (
	"github.com/spf13/cobra"

	"github.com/wfmend/wfmend/internal/cli"
)

func newHistory(terminal *cli.Terminal, store store) *cobra.Command {
	command := &cobra.Command{Use: "history [NAME...]", Short: "List the repairs, undos and objections that are recorded on Workflows"}
	s := newSelection(command, terminal, store)
	s.readOnly = true
	entries := newLedgerFlags(command, "List")
	command.RunE = func(command *cobra.Command, names []string) error {
		selection, err := entries.selection(command)
		if err != nil {
			return err
		}
		job, err := s.job(command.Context(), names)
		if err != nil {
			return err
		}
		return job.History(command.Context(), selection)
	}
	return command
}

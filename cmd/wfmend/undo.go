package main

import (
	"github.com/spf13/cobra"

	"github.com/wfmend/wfmend/internal/cli"
)

func newUndo(terminal *cli.Terminal, store store) *cobra.Command {
	command := &cobra.Command{Use: "undo [NAME...|--all]", Short: "Take repairs back, and keep the operator from redoing them"}
	flags := newWriteFlags(command, terminal, store)
	entries := newLedgerFlags(command, "Undo")
	command.RunE = func(command *cobra.Command, names []string) error {
		selection, err := entries.selection(command)
		if err != nil {
			return err
		}
		return flags.run(command, names, func(job *cli.Job, options cli.WriteOptions) error {
			return job.Undo(command.Context(), selection, options)
		})
	}
	return command
}

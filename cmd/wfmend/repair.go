package main

import (
	"github.com/spf13/cobra"

	"github.com/wfmend/wfmend/internal/cli"
)

func newRepair(terminal *cli.Terminal, store store) *cobra.Command {
	command := &cobra.Command{Use: "repair [NAME...|--all]", Short: "Repair the statuses that are proven wrong"}
	flags := newWriteFlags(command, terminal, store)
	flags.bindRules(command)
	flags.bindEarlier(command)
	bindAcceptLikely(command.Flags(), &flags.acceptLikely)
	redo := command.Flags().Bool("redo", false, "Also repair what was undone")
	observeOnly := command.Flags().Bool("observe-only", false, "Write to no Workflow, and list what is proven as observed")
	command.RunE = func(command *cobra.Command, names []string) error {
		return flags.run(command, names, func(job *cli.Job, options cli.WriteOptions) error {
			job.Policy.Redo = *redo
			if *observeOnly {
				job.Policy = job.Policy.Observing()
			}
			return job.Repair(command.Context(), options)
		})
	}
	return command
}

package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/wfmend/wfmend/internal/cli"
	"github.com/wfmend/wfmend/internal/repair"
)

func newUndo(terminal *cli.Terminal, store store) *cobra.Command {
	command := &cobra.Command{Use: "undo [NAME...|--all]", Short: "Take repairs back, and keep the operator from redoing them"}
	flags := newWriteFlags(command, terminal, store)
	var rules ruleList
	var since moment
	command.Flags().Var(&rules, "rule", "Undo only the repairs of these rules")
	command.Flags().Var(&since, "since", "Undo only repairs made since then, such as 3h, 7d or 2026-01-31")
	completeWith(command, "rule", ruleNames())
	command.RunE = func(command *cobra.Command, names []string) error {
		if command.Flags().Changed("rule") && len(rules) == 0 {
			return errors.New("--rule names no rule; leave it out to undo them all")
		}
		return flags.run(command, names, func(job *cli.Job, options cli.WriteOptions) error {
			return job.Undo(command.Context(), repair.Selection{Rules: rules, Since: since.Time}, options)
		})
	}
	return command
}

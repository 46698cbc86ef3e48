package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/wfmend/wfmend/internal/cli"
)

// writeFlags are those that repair and undo share.
type writeFlags struct {
	*selection
	limits           writeLimits
	all, yes, dryRun bool
}

func newWriteFlags(command *cobra.Command, terminal *cli.Terminal, store store) *writeFlags {
	w := &writeFlags{selection: newSelection(command, terminal, store)}
	flags := command.Flags()
	if flags.Lookup("filename") != nil {
		command.Long = command.Short + ".\n\nWith -f no file is changed: the Workflows are printed as a List, in YAML or with -o json."
	}
	flags.BoolVar(&w.all, "all", false, "Take every Workflow in the namespace, or with -A in all of them")
	flags.BoolVarP(&w.yes, "yes", "y", false, "Do not ask before a bulk write")
	flags.BoolVar(&w.dryRun, "dry-run", false, "Show the changes, and write nothing")
	w.limits.bind(flags)
	return w
}

func (w *writeFlags) run(command *cobra.Command, names []string, write func(*cli.Job, cli.WriteOptions) error) error {
	fromFiles := command.Flags().Changed("filename")
	switch {
	case w.all && len(names) > 0:
		return errors.New("give names or --all, not both")
	case !w.all && len(names) == 0 && w.selector == "" && !fromFiles:
		return errors.New("name the Workflows, or select them with --all or -l")
	}
	if err := w.limits.validate(); err != nil {
		return err
	}
	w.readOnly = w.dryRun
	job, err := w.job(command.Context(), names)
	if err != nil {
		return err
	}
	job.Policy.Rearchive = w.limits.rearchive
	return write(job, cli.WriteOptions{
		DryRun: w.dryRun, Confirm: len(names) == 0 && !w.yes,
		PerSecond: w.limits.perSecond, MaxRearchives: w.limits.maxRearchives,
	})
}

package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wfmend/wfmend/internal/cli"
)

func newRetry(terminal *cli.Terminal, store store) *cobra.Command {
	command := &cobra.Command{
		Use:   "retry NAME...",
		Short: "Run the failed work of a Workflow again, and keep the rest",
		Long: "Run the failed work of a Workflow again, with all that follows it and the daemons that it may use.\n" +
			"It shows its plan and asks first. It also takes a Workflow that hangs, or that `argo retry` has damaged.",
	}
	s, flags := newSingleSelection(command, terminal, store), command.Flags()
	bindFormat(command, &s.format)
	var options cli.RetryOptions
	flags.BoolVarP(&options.Yes, "yes", "y", false, "Do not ask")
	flags.BoolVar(&options.DryRun, "dry-run", false, "Show the plan, and write nothing")
	flags.StringArrayVar(&options.From, "from", nil, "Also repeat this step and all that follows it; can be given more than once")
	parameters := flags.StringArrayP("parameter", "p", nil, "Set a parameter of the Workflow, as NAME=VALUE; can be given more than once")
	command.RunE = func(command *cobra.Command, names []string) (err error) {
		switch fromFiles := flags.Changed("filename"); {
		case fromFiles && !options.DryRun:
			return errors.New("a file cannot be retried; add --dry-run to see the plan")
		case !fromFiles && len(names) == 0:
			return errors.New("name the Workflows to retry")
		}
		if options.Parameters, err = parseParameters(*parameters); err != nil {
			return err
		}
		s.readOnly = options.DryRun
		job, err := s.job(command.Context(), names)
		if err != nil {
			return err
		}
		return job.Retry(command.Context(), options)
	}
	return command
}

func parseParameters(assignments []string) (map[string]string, error) {
	values := map[string]string{}
	for _, assignment := range assignments {
		name, value, found := strings.Cut(assignment, "=")
		if !found || name == "" {
			return nil, fmt.Errorf("-p takes NAME=VALUE, not %q", assignment)
		}
		values[name] = value
	}
	return values, nil
}

package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/cli"
	"github.com/wfmend/wfmend/internal/stall"
)

func newFree(terminal *cli.Terminal, store store) *cobra.Command {
	command := &cobra.Command{
		Use:   "free [NAME...|--all]",
		Short: "Get a hung Workflow moving, or end it as a failure",
		Long: "Get a hung Workflow moving where that cannot change how any step ends, and otherwise end it as a failure.\n" +
			"It shows its plan and asks first. It refuses a Workflow in which anything but a daemon still runs or waits.",
	}
	s, flags := newSelection(command, terminal, store), command.Flags()
	s.bindEarlier(command)
	var options cli.FreeOptions
	all := flags.Bool("all", false, "Take every Workflow that is stalled with a proven cause, in the namespace or with -A in all of them")
	cause := flags.String("cause", "", "Take only the Workflows that are stalled with this cause, proven or not")
	completeWith(command, "cause", causeNames())
	flags.BoolVarP(&options.Yes, "yes", "y", false, "Do not ask")
	flags.BoolVar(&options.DryRun, "dry-run", false, "Show the plan, and write nothing")
	flags.DurationVar(&options.Wait, "wait", 90*time.Second, "How long to wait for Argo to react; 0 does not wait")
	command.RunE = func(command *cobra.Command, names []string) error {
		switch fromFiles := flags.Changed("filename"); {
		case fromFiles && !options.DryRun:
			return errors.New("a file cannot be freed; add --dry-run to see the plan")
		case *all && len(names) > 0:
			return errors.New("give names or --all, not both")
		case !*all && len(names) == 0 && s.selector == "" && !fromFiles:
			return errors.New("name the Workflows, or select them with --all or -l")
		case *cause != "" && !slices.Contains(causeNames(), *cause):
			return fmt.Errorf("--cause: %q is none of %s", *cause, strings.Join(causeNames(), ", "))
		case options.Wait < 0:
			return errors.New("--wait cannot be negative")
		}
		options.Cause, s.readOnly = v1alpha1.Reason(*cause), options.DryRun
		job, err := s.job(command.Context(), names)
		if err != nil {
			return err
		}
		return job.Free(command.Context(), options)
	}
	return command
}

func causeNames() []string {
	var names []string
	for _, reason := range stall.Reasons() {
		names = append(names, string(reason))
	}
	return append(names, cli.UnnamedCause)
}

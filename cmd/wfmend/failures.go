package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/wfmend/wfmend/internal/cli"
)

// ownNodeVariable is set by Argo in every container that it runs.
const ownNodeVariable = "ARGO_NODE_ID"

func newFailures(terminal *cli.Terminal) *cobra.Command {
	command := &cobra.Command{
		Use: "failures NAME", Short: "Print Argo's workflow.failures without the daemons that Argo stopped",
		Long: "Print Argo's workflow.failures without the daemons that Argo stopped.\n\n" +
			"It is meant for a Workflow's own exit handler, and only reads. In doubt, an entry stays. If it cannot read\n" +
			"the Workflow it prints nothing and fails, and the handler must then use Argo's own list.",
	}
	s := newSingleSelection(command, terminal, &liveStore{})
	bindAcceptLikely(command.Flags(), &s.acceptLikely)
	command.RunE = func(command *cobra.Command, names []string) error {
		if len(names) != 1 && !command.Flags().Changed("filename") {
			return errors.New("name one Workflow")
		}
		job, err := s.job(command.Context(), names)
		if err != nil {
			return err
		}
		return job.Failures(command.Context(), os.Getenv(ownNodeVariable))
	}
	return command
}

package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/wfmend/wfmend/internal/cli"
)

func newExplain(terminal *cli.Terminal, store store) *cobra.Command {
	command := &cobra.Command{Use: "explain NAME", Short: "Say why a Workflow is red or stuck, with the evidence on each wrong node"}
	s := newSelection(command, terminal, store)
	s.readOnly = true
	s.bindEarlier(command)
	bindAcceptLikely(command.Flags(), &s.acceptLikely)
	command.RunE = func(command *cobra.Command, names []string) error {
		if len(names) == 0 && !command.Flags().Changed("filename") {
			return errors.New("name the Workflow to explain")
		}
		job, err := s.job(command.Context(), names)
		if err != nil {
			return err
		}
		return job.Explain(command.Context())
	}
	return command
}

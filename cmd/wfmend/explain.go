package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/wfmend/wfmend/internal/cli"
)

func newExplain(terminal *cli.Terminal) *cobra.Command {
	command := &cobra.Command{Use: "explain NAME", Short: "Draw a Workflow's nodes, with the evidence on each wrong one"}
	store := &liveStore{}
	s := newSelection(command, terminal, store)
	s.readOnly = true
	command.RunE = func(command *cobra.Command, names []string) error {
		if len(names) == 0 && len(store.files) == 0 {
			return errors.New("name the Workflow to explain, or read one with -f")
		}
		job, err := s.job(command.Context(), names)
		if err != nil {
			return err
		}
		return job.Explain(command.Context())
	}
	return command
}

package main

import (
	"runtime"

	"github.com/spf13/cobra"

	"github.com/wfmend/wfmend/internal/cli"
	"github.com/wfmend/wfmend/internal/version"
)

func newVersion(terminal *cli.Terminal) *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			terminal.Say("wfmend %s (%s, %s/%s)", version.String(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}

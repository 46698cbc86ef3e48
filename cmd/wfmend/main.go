// Command wfmend is the operator and the command line. Named kubectl-wfmend, it is a kubectl plugin.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // The same ways to log in as kubectl.
	"k8s.io/klog/v2"

	"github.com/wfmend/wfmend/internal/cli"
	"github.com/wfmend/wfmend/internal/version"
)

// Exit codes.
const (
	exitError       = 1
	exitFindings    = 2
	exitInterrupted = 130
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	klog.SetLogger(logr.Discard())
	os.Exit(execute(ctx, os.Args, &cli.Terminal{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}

func execute(ctx context.Context, args []string, terminal *cli.Terminal) int {
	root := newRoot(terminal)
	switch program := filepath.Base(args[0]); {
	case strings.HasPrefix(program, "kubectl_complete-"):
		args = append([]string{program, cobra.ShellCompRequestCmd}, args[1:]...)
	case strings.HasPrefix(program, "kubectl-"):
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl wfmend"}
		root.Example = strings.ReplaceAll(examples, "  wfmend ", "  kubectl wfmend ")
	}
	root.SetArgs(args[1:])
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return 0
	case errors.Is(err, cli.ErrFindings):
		return exitFindings
	case ctx.Err() != nil:
		terminal.Note("interrupted; it is safe to run the command again")
		return exitInterrupted
	default:
		terminal.Note("error: %s", strings.Join(strings.Fields(err.Error()), " "))
		return exitError
	}
}

const examples = `  wfmend scan -A                  what is wrong in the cluster; needs only read rights
  wfmend scan -f workflow.yaml    the same without a cluster
  wfmend explain NAME             why a run is red or stuck
  wfmend repair NAME --dry-run    what a repair would change
  wfmend undo NAME                take a repair back
  wfmend free NAME                get a hung run moving, or end it
  wfmend retry NAME               run the failed work again
  wfmend history -A --since 7d    what was changed last week
  wfmend status                   whether the operator is at work, and where`

func newRoot(terminal *cli.Terminal) *cobra.Command {
	root := &cobra.Command{
		Use:           "wfmend",
		Short:         "Find and repair wrong statuses in Argo Workflows",
		Example:       examples,
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, command.CommandPath())
	})
	root.SetOut(terminal.Out)
	root.SetErr(terminal.Err)
	live := func() store { return &liveStore{} }
	root.AddCommand(
		newScan(terminal, live()), newExplain(terminal, live()), newRepair(terminal, live()), newUndo(terminal, live()),
		newFree(terminal, live()), newRetry(terminal, live()), newHistory(terminal, live()), newFailures(terminal), newStatus(terminal),
		newArchive(terminal), newRun(), newVersion(terminal),
	)
	return root
}

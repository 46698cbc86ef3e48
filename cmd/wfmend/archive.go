package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wfmend/wfmend/internal/archive"
	"github.com/wfmend/wfmend/internal/cli"
	"github.com/wfmend/wfmend/internal/database"
)

func newArchive(terminal *cli.Terminal) *cobra.Command {
	command := &cobra.Command{
		Use: "archive", Short: "Run a command on Argo's archive, for Workflows whose object is gone",
		Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(
		newScan(terminal, &archiveStore{}), newRepair(terminal, &archiveStore{}), newUndo(terminal, &archiveStore{}),
		newExplain(terminal, &archiveStore{keepsLive: true}), newHistory(terminal, &archiveStore{keepsLive: true}),
	)
	return command
}

type archiveStore struct {
	after, before                moment
	optedIn, skipLive, noCluster bool
	// keepsLive is for a command that has no work to leave to the operator.
	keepsLive bool
}

func (a *archiveStore) bind(flags *pflag.FlagSet) {
	flags.Var(&a.after, "finished-after", "Take only Workflows that finished since then, such as 3h, 7d or 2026-01-31")
	flags.Var(&a.before, "finished-before", "Take only Workflows that finished before then")
	flags.BoolVar(&a.optedIn, "opted-in", false, "Look in the namespaces that are labelled wfmend.io/mode=repair")
	if !a.keepsLive {
		flags.BoolVar(&a.skipLive, "skip-live", false, "Leave Workflows that still exist to the operator")
	}
	flags.BoolVar(&a.noCluster, "no-cluster", false, "Take every object for gone and use no RepairPolicy, for a cluster that is no more")
}

func (a *archiveStore) open(ctx context.Context, s *selection, job *cli.Job) error {
	if a.noCluster && (a.optedIn || !s.allNamespaces && len(job.Query.Namespaces) == 0) {
		return errors.New("--no-cluster needs -n or -A, and cannot go with --opted-in")
	}
	s.allNamespaces = s.allNamespaces || a.optedIn && len(job.Query.Namespaces) == 0
	if err := s.checkNames(job.Query); err != nil {
		return err
	}
	db, offloads, err := s.database.open()
	if err != nil {
		return err
	}
	if db == nil {
		return errors.New("the archive is in Argo's database; give its URL with --database-url-file or " + database.URLVariable)
	}
	store := &cli.Archive{Filter: archive.Filter{InstanceID: s.instanceID, FinishedAfter: a.after.Time, FinishedBefore: a.before.Time}}
	job.UseArchive(store)
	job.Offloads, job.SkipLive = offloads, a.skipLive
	if store.Rows, err = archive.Open(ctx, db); err != nil || a.noCluster {
		return err
	}
	if store.Cluster, err = s.connect(job); err != nil {
		return fmt.Errorf("the cluster must say which Workflows still exist, unless you pass --no-cluster: %w", err)
	}
	if !a.optedIn {
		return nil
	}
	repairing, err := store.Cluster.Repairing(ctx)
	if wanted := job.Query.Namespaces; len(wanted) > 0 {
		repairing = slices.DeleteFunc(repairing, func(namespace string) bool { return !slices.Contains(wanted, namespace) })
	}
	job.Query.Namespaces, store.Nothing = repairing, len(repairing) == 0
	return err
}

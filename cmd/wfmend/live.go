package main

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/pflag"

	"github.com/wfmend/wfmend/internal/cli"
	"github.com/wfmend/wfmend/internal/input"
)

// liveStore is the cluster, or files in its place.
type liveStore struct {
	files []string
}

func (l *liveStore) bind(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&l.files, "filename", "f", nil,
		"Read Workflows, pods and task results from this file or folder, or - for standard input, and never touch a cluster")
}

func (l *liveStore) open(ctx context.Context, s *selection, job *cli.Job) error {
	if len(l.files) > 0 {
		return l.openFiles(ctx, s, job)
	}
	if err := s.checkNames(job.Query); err != nil {
		return err
	}
	cluster, err := s.connect(job)
	if err != nil {
		return err
	}
	job.UseCluster(cluster)
	_, offloads, err := s.database.open()
	if offloads != nil {
		job.Offloads = offloads
	}
	return err
}

func (l *liveStore) openFiles(ctx context.Context, s *selection, job *cli.Job) error {
	if slices.Contains(l.files, "-") && slices.Contains(s.earlier, "-") {
		return errors.New("-f and --earlier cannot both read standard input")
	}
	// A shell turns `-f *.yaml` into one flag and many arguments.
	names := job.Query.Names
	job.Query.Names = nil
	for _, name := range names {
		switch {
		case !input.IsFileName(name):
			job.Query.Names = append(job.Query.Names, name)
		case len(s.earlier) > 0:
			return errors.New(name + " could belong to -f or to --earlier; put one of them before each file, or name a folder")
		default:
			l.files = append(l.files, name)
		}
	}
	return job.UseFiles(ctx, l.files)
}

package main

import (
	"context"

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
		"Read Workflows and pods from this file or folder, or - for standard input, and never touch a cluster")
}

func (l *liveStore) open(ctx context.Context, s *selection, job *cli.Job) (err error) {
	if len(l.files) > 0 {
		return l.openFiles(ctx, job)
	}
	if err := s.checkNames(job.Query); err != nil {
		return err
	}
	if job.Store, err = s.connect(job); err != nil {
		return err
	}
	if _, offloads, err := s.database.open(); offloads != nil {
		job.Offloads = offloads
	} else if err != nil {
		return err
	}
	return nil
}

func (l *liveStore) openFiles(ctx context.Context, job *cli.Job) error {
	// A shell turns `-f *.yaml` into one flag and many arguments.
	names := job.Query.Names
	job.Query.Names = nil
	for _, name := range names {
		if input.IsFileName(name) {
			l.files = append(l.files, name)
		} else {
			job.Query.Names = append(job.Query.Names, name)
		}
	}
	// A read of standard input cannot be cancelled, and an interrupt must not wait for it.
	var objects *input.Objects
	done := make(chan error, 1)
	go func() {
		var err error
		objects, err = input.Read(l.files, job.Terminal.In)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-done:
		if err != nil {
			return err
		}
	}
	for _, warning := range objects.Warnings {
		job.Terminal.Warn("%s", warning)
	}
	job.Store = cli.NewFiles(objects)
	return nil
}

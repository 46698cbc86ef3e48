package main

import (
	"context"
	"errors"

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

func (l *liveStore) open(ctx context.Context, s *selection, session *cli.Session) (err error) {
	if len(l.files) > 0 {
		return l.openFiles(ctx, session)
	}
	if s.allNamespaces && len(session.Query.Names) > 0 {
		return errors.New("a Workflow cannot be picked by name across all namespaces; use -n")
	}
	if session.Store, err = s.connect(session); err != nil {
		return err
	}
	if _, offloads, err := s.database.open(); offloads != nil {
		session.Offloads = offloads
	} else if err != nil {
		return err
	}
	return nil
}

func (l *liveStore) openFiles(ctx context.Context, session *cli.Session) error {
	// A shell turns `-f *.yaml` into one flag and many arguments.
	names := session.Query.Names
	session.Query.Names = nil
	for _, name := range names {
		if input.IsFileName(name) {
			l.files = append(l.files, name)
		} else {
			session.Query.Names = append(session.Query.Names, name)
		}
	}
	// A read of standard input cannot be cancelled, and an interrupt must not wait for it.
	var objects *input.Objects
	done := make(chan error, 1)
	go func() {
		var err error
		objects, err = input.Read(l.files, session.Terminal.In)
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
		session.Terminal.Warn("%s", warning)
	}
	session.Store = cli.NewFiles(objects)
	return nil
}

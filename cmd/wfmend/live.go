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

func (l *liveStore) open(_ context.Context, s *selection, session *cli.Session) (err error) {
	if len(l.files) > 0 {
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
		objects, err := input.Read(l.files, s.terminal.In)
		if err != nil {
			return err
		}
		session.Store = cli.NewFiles(objects)
		return nil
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

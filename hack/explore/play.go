package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/wfmend/wfmend/test/explore/history"
	"github.com/wfmend/wfmend/test/explore/oracle"
	"github.com/wfmend/wfmend/test/explore/scenario"
	"github.com/wfmend/wfmend/test/explore/simulate"
	"github.com/wfmend/wfmend/test/harness"
)

func (o *options) playAll(scenarios []*scenario.Scenario) error {
	scratch, err := os.MkdirTemp("", "wfmend-explore-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // It holds nothing of value.
	controlPlane, err := simulate.Options(scratch)
	// The API server inherits this, and trades memory for a good part of its work.
	if err := errors.Join(err, os.MkdirAll(o.out, 0o750), os.Setenv("GOGC", "300")); err != nil {
		return err
	}

	fmt.Fprintln(os.Stderr, "Starting kube-apiserver, etcd and wfmend.")
	report := newReport()
	code := harness.Run(controlPlane, func(t harness.T, started *harness.Cluster) {
		cluster := simulate.Start(t, started, scratch, o.Programs, o.out)
		ctx, cancel := context.WithCancel(context.Background())
		done := make(chan struct{})
		defer close(done)
		t.Cleanup(func() {
			cancel()
			<-done
		})
		release, err := cluster.ArgoRelease(ctx)
		harness.Must(t, err)
		harness.Must(t, cluster.CheckArgo(ctx, o.out))
		report.begin(release, len(scenarios))
		harness.Must(t, o.playOn(ctx, cluster, scenarios, report))
	})
	// An interrupted test still shows what it has found.
	fmt.Print(report.table())
	if code != 0 {
		return errors.New("the test did not run to its end")
	}
	return report.verdict()
}

func (o *options) playOn(ctx context.Context, cluster *simulate.Cluster, scenarios []*scenario.Scenario, report *report) error {
	all, ctx := errgroup.WithContext(ctx)
	all.SetLimit(o.parallel)
	for _, each := range scenarios {
		if ctx.Err() != nil {
			break
		}
		all.Go(func() error {
			findings, err := o.playOne(ctx, cluster, each)
			if ctx.Err() == nil {
				report.add(filepath.Join(o.out, each.Name), findings, err)
			}
			return cluster.Check()
		})
	}
	return all.Wait()
}

func (o *options) playOne(ctx context.Context, cluster *simulate.Cluster, s *scenario.Scenario) ([]oracle.Finding, error) {
	folder := filepath.Join(o.out, s.Name)
	if err := errors.Join(os.RemoveAll(folder), os.Mkdir(folder, 0o750)); err != nil {
		return nil, err
	}
	h, err := cluster.Play(ctx, s, folder, func(h *history.History) []history.Twin { return oracle.TwinsNeeded(h, o.argoTwins) })
	if ctx.Err() != nil {
		return nil, os.RemoveAll(folder)
	}
	if err != nil {
		return nil, err
	}
	findings := oracle.Judge(h)
	if worst(findings).Outcome.Severity == oracle.Counted && !o.keepAll {
		return findings, os.RemoveAll(folder)
	}
	return findings, save(folder, h, findings)
}

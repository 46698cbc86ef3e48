package controllers

import (
	"context"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/kube"
	"github.com/wfmend/wfmend/internal/mend"
)

// sweepUntilDone judges the Workflows that a namespace already has, from a list rather than one read each.
func (o *operator) sweepUntilDone(ctx context.Context, s *scope) {
	log := o.log.WithValues("namespace", s.namespace)
	for backoff := minErrorBackoff; ctx.Err() == nil; backoff = min(2*backoff, maxErrorBackoff) {
		started := time.Now()
		count, err := o.sweep(ctx, s)
		if err == nil {
			log.Info("Swept the namespace", "workflows", count, "took", time.Since(started).String())
			return
		}
		if ctx.Err() == nil {
			log.Error(err, "Could not sweep the namespace; trying again")
			o.metrics.countError(s.namespace, errorRead)
		}
		sleep(ctx, backoff)
	}
}

func (o *operator) sweep(ctx context.Context, s *scope) (count int, err error) {
	select {
	case o.sweeps <- struct{}{}:
		defer func() { <-o.sweeps }()
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	mender := &mend.Mender{Source: watchedCluster{o.client, o.pods, true}, Now: time.Now}
	err = o.client.List(ctx, s.namespace, kube.InstanceSelector(o.InstanceID), func(raw []byte) error {
		count++
		o.skim(ctx, s, mender, raw)
		return ctx.Err()
	})
	return count, err
}

// skim records a Workflow, and queues it only if it needs a proper look now or later.
func (o *operator) skim(ctx context.Context, s *scope, mender *mend.Mender, raw []byte) {
	stored := storageOf(raw)
	postpone := func() {
		metadata, _ := argo.DecodeMetadata(raw) // The proper look reports what cannot be read.
		o.tracker.postpone(metadata.Key(), stored)
		o.enqueue(metadata.Key(), true, 0)
	}
	if stored != storedInline {
		postpone() // These are costly, or need the database: they go through their lanes.
		return
	}
	defer func() {
		// No Workflow may end the process. In a worker, controller-runtime contains and reports the panic.
		if recover() != nil {
			postpone()
		}
	}()
	var memory mend.Memory
	result, err := mender.Judge(ctx, raw, s.policy, &memory)
	key := result.Workflow.Key()
	switch {
	case err != nil || !o.tracker.skimmed(s, result, memory):
		o.enqueue(key, true, 0)
	case result.Change != nil && result.Rearchives():
		o.enqueue(key, true, mend.ArchiveSettleTime)
	case len(result.Findings) > 0:
		o.enqueue(key, true, 0)
	case !result.NextCheck.IsZero():
		o.enqueue(key, true, time.Until(result.NextCheck))
	}
}

package controllers

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"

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
	// The looks wait for the end of the list, which their patches would slow down severalfold.
	due := map[types.NamespacedName]time.Time{}
	err = o.client.List(ctx, s.namespace, kube.InstanceSelector(o.InstanceID), func(raw []byte) error {
		count++
		if key, at := o.skim(ctx, s, mender, raw); !at.IsZero() {
			due[key] = at
		}
		return ctx.Err()
	})
	for key, at := range due {
		o.enqueue(key, true, time.Until(at))
	}
	return count, err
}

// skim records a Workflow, and returns when it needs a proper look, or zero if it needs none.
func (o *operator) skim(ctx context.Context, s *scope, mender *mend.Mender, raw []byte) (key types.NamespacedName, at time.Time) {
	stored := storageOf(raw)
	if stored != storedInline {
		return o.postpone(raw, stored) // These are costly, or need the database: they go through their lanes.
	}
	defer func() {
		// No Workflow may end the process. In a worker, controller-runtime contains and reports the panic.
		if recover() != nil {
			key, at = o.postpone(raw, stored)
		}
	}()
	var memory mend.Memory
	result, err := mender.Judge(ctx, raw, s.policy, &memory)
	switch key = result.Workflow.Key(); {
	case err != nil || !o.tracker.skimmed(s, result, memory):
		return key, time.Now()
	case result.Change != nil && result.Rearchives():
		return key, time.Now().Add(mend.ArchiveSettleTime)
	case len(result.Findings) > 0:
		return key, time.Now()
	}
	return key, result.NextCheck
}

func (o *operator) postpone(raw []byte, stored storage) (types.NamespacedName, time.Time) {
	metadata, _ := argo.DecodeMetadata(raw) // The proper look reports what cannot be read.
	o.tracker.postpone(metadata.Key(), stored)
	return metadata.Key(), time.Now()
}

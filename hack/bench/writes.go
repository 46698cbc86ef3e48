package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/test/harness"
)

const (
	// samples is the least for which a p99 is not simply the maximum.
	samples    = 200
	drainTurns = 2
)

// measureDrain times a namespace of faulty Workflows from its label to its last repair. The operator and
// the baseline take turns, since the speed of a shared machine drifts.
func (b *bench) measureDrain() {
	namespace, count := b.cluster.Namespace(b.t, ""), b.count/faultyEvery
	b.fixtures.populate(namespace, 0, count, 1)
	var drain, bare time.Duration
	for range drainTurns {
		operator := b.launch()
		began := time.Now()
		namespace.SetMode(v1alpha1.ModeRepair)
		b.await(operator, count, "wfmend_repairs_total")
		drain += time.Since(began)
		operator.Kill()
		began = time.Now()
		inParallel(b.t, count, func(i int) error { return b.bare(namespace, name(i)) })
		bare += time.Since(began)
		namespace.SetMode("")
	}
	total := float64(drainTurns * count)
	row("draining a backlog / bare GET and PATCH", total/drain.Seconds(), total/bare.Seconds(), "/s", ">= 0.8")
}

// probe takes turns at completing a faulty Workflow, and at a bare GET and PATCH of one that is skipped.
type probe struct {
	*bench
	namespace      *harness.Namespace
	events         watch.Interface
	serial         int
	repairs, bares []time.Duration
}

func (b *bench) measureLatency() {
	p := &probe{bench: b, namespace: b.cluster.Namespace(b.t, v1alpha1.ModeRepair)}
	skipped := b.fixtures.workflow("bare", true)
	skipped.SetLabels(map[string]string{v1alpha1.SkipLabel: "true", argo.InstanceLabel: "none"})
	p.namespace.Put(skipped)
	var err error
	p.events, err = metadata.NewForConfigOrDie(b.cluster.Config).Resource(argo.Workflows).Namespace(p.namespace.Name).
		Watch(context.Background(), metav1.ListOptions{})
	harness.Must(b.t, err)
	defer p.events.Stop()

	b.big.SetMode("")
	operator := b.launch()
	for len(p.repairs) < samples {
		p.sample()
	}
	p.report("idle")
	// Each sweep lasts for only so many samples.
	for operator.Kill(); len(p.repairs) < samples; operator.Kill() {
		b.breakAgain(b.count)
		b.big.SetMode("")
		operator = b.launch()
		b.big.SetMode(v1alpha1.ModeRepair)
		for operator.Metric("wfmend_repairs_total", b.big.Label()) < float64(b.count/faultyEvery) {
			p.sample()
		}
	}
	p.report("during a sweep")
	p.namespace.SetMode("")
}

func (p *probe) sample() {
	name := fmt.Sprint("probe-", p.serial)
	p.serial++
	p.fixtures.putRunning(p.namespace, name)
	p.namespace.Patch(name, complete)
	began := time.Now()
	for event := range p.events.ResultChan() {
		if w, ok := event.Object.(*metav1.PartialObjectMetadata); ok && w.Name == name && strings.Contains(w.Annotations[v1alpha1.LedgerAnnotation], `"repairs"`) {
			p.repairs = append(p.repairs, time.Since(began))
			began = time.Now()
			harness.Must(p.t, p.bare(p.namespace, "bare"))
			p.bares = append(p.bares, time.Since(began))
			harness.Must(p.t, p.namespace.Workflows.Delete(context.Background(), name, metav1.DeleteOptions{}))
			return
		}
	}
	p.t.Fatalf("the watch of the probes ended")
}

func (p *probe) report(when string) {
	row("completion to patch, p50, "+when+" / bare", percentile(p.repairs, 50), percentile(p.bares, 50), "ms", "")
	row("completion to patch, p99, "+when+" / bare", percentile(p.repairs, 99), percentile(p.bares, 99), "ms", "<= 3")
	p.repairs, p.bares = nil, nil
}

func percentile(durations []time.Duration, percent int) float64 {
	return slices.Sorted(slices.Values(durations))[(len(durations)*percent+99)/100-1].Seconds() * 1000
}

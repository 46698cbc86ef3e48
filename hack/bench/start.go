package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/test/harness"
)

const (
	streamingLists = "KUBE_FEATURE_WatchListClient="
	idleTime       = 10 * time.Second
	timedStarts    = 5
)

// start is one life of the operator, from its start to the last repair.
type start struct {
	judged                time.Duration
	peak                  float64
	patches, idleRequests float64
}

// startAndJudge returns once the operator has judged all the Workflows. Its repairs begin only then.
func (b *bench) startAndJudge(count int, streaming bool) (*harness.Operator, time.Duration) {
	harness.Must(b.t, os.Setenv(strings.TrimSuffix(streamingLists, "="), strconv.FormatBool(streaming)))
	began := time.Now()
	operator := b.launch()
	b.await(operator, count, "wfmend_workflows", b.big.Label())
	return operator, time.Since(began)
}

// startTimes are in seconds, and sorted.
type startTimes struct{ judged, cpu []float64 }

// timeStarts repeats the start, because the API server can take twice the CPU time for the same lists.
// The namespace is only observed, so that each start finds the same Workflows.
func (b *bench) timeStarts(count int) (times startTimes) {
	b.big.SetMode(v1alpha1.ModeObserve)
	for range timedStarts {
		operator, took := b.startAndJudge(count, true)
		times.judged = append(times.judged, took.Seconds())
		times.cpu = append(times.cpu, operator.Metric("process_cpu_seconds_total"))
		operator.Kill()
	}
	slices.Sort(times.judged)
	slices.Sort(times.cpu)
	return times
}

func median(sorted []float64) float64 { return sorted[len(sorted)/2] }

func (b *bench) startAndRepair(count int, streaming bool) (s start) {
	b.big.SetMode(v1alpha1.ModeRepair)
	operator, took := b.startAndJudge(count, streaming)
	defer operator.Kill()
	s.judged = took
	b.await(operator, count/faultyEvery, "wfmend_repairs_total")
	operator.AwaitIdle()
	b.await(operator, 0, "wfmend_findings", b.big.Label())
	if count == b.count && streaming {
		time.Sleep(time.Second)
		before := operator.Metric("rest_client_requests_total")
		time.Sleep(idleTime)
		s.idleRequests = operator.Metric("rest_client_requests_total") - before
	}
	s.patches, s.peak = operator.Metric("rest_client_requests_total", `method="PATCH"`), b.peak(operator)
	return s
}

func (b *bench) measureStart() start {
	baseline := filepath.Join(b.cluster.Dir, "baseline")
	build := exec.CommandContext(context.Background(), "go", "build", "-ldflags=-s -w", "-o", baseline, "./hack/bench/cache")
	build.Dir, build.Env, build.Stderr = harness.Root(), append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	harness.Must(b.t, build.Run())
	// The floor is the lower one, with streaming lists, also for the run without them.
	_, floor := b.runBaseline(baseline)
	stockTime, stockPeak := b.runBaseline(baseline, "-full")
	paged := b.startAndRepair(b.count, false)
	b.breakAgain(b.count)
	streamed := b.startAndRepair(b.count, true)
	row("peak memory, streaming lists / metadata cache", streamed.peak, floor, "MiB", "<= 1.25")
	row("peak memory, paged lists / metadata cache", paged.peak, floor, "MiB", "<= 1.25")
	row("peak memory / stock cache", streamed.peak, stockPeak, "MiB", "")
	row("start to all judged, streaming / stock cache sync", streamed.judged.Seconds(), stockTime.Seconds(), "s", "<= 1")
	row("start to all judged, paged / stock cache sync", paged.judged.Seconds(), stockTime.Seconds(), "s", "<= 1")
	row("patches / faulty Workflows", streamed.patches, float64(b.count/faultyEvery), "", "1")
	row(fmt.Sprintf("requests in %s of idling", idleTime), streamed.idleRequests, 0, "", "0")
	return streamed
}

// runBaseline polls the peak: a child's rusage starts from its parent's.
func (b *bench) runBaseline(program string, args ...string) (took time.Duration, peakMiB float64) {
	command := exec.CommandContext(context.Background(), program, append(args, "-kubeconfig", b.cluster.Kubeconfig)...)
	command.Env, command.Stderr = append(os.Environ(), streamingLists+"true"), os.Stderr
	began := time.Now()
	harness.Must(b.t, command.Start())
	for now := 1.0; now > 0; time.Sleep(10 * time.Millisecond) {
		now = harness.PeakMiB(command.Process)
		peakMiB = max(peakMiB, now)
	}
	harness.Must(b.t, command.Wait())
	return time.Since(began), peakMiB
}

func (b *bench) peak(operator *harness.Operator) float64 {
	peak := harness.PeakMiB(operator.Process)
	if peak == 0 {
		b.t.Fatalf("/proc does not show the operator's memory")
	}
	return peak
}

func (b *bench) measureNotOptedIn() {
	b.big.SetMode("")
	proxy := b.cluster.Proxy(b.t)
	operator := b.cluster.StartOperator(b.t, harness.OperatorOptions{Kubeconfig: proxy.Kubeconfig})
	defer operator.Kill()
	time.Sleep(idleTime / 2)
	row("reads of a namespace that did not opt in", float64(proxy.Count("GET", "/"+b.big.Name+"/")), 0, "", "0")
}

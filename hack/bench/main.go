// Command bench runs the real operator and its baselines on throwaway control planes, and prints their ratios.
// It reads memory from /proc, so it needs Linux. docs/performance.md describes the method.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"time"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/test/harness"
)

type bench struct {
	t          harness.T
	cluster    *harness.Cluster
	fixtures   *fixtures
	asOperator rest.Interface
	// big has all the Workflows but those for the drain and the latency.
	big   *harness.Namespace
	count int
}

func main() {
	count := flag.Int("workflows", 10_000, "How many Workflows, and pods, to create")
	flag.Parse()
	fmt.Printf("%-52s %12s %12s %7s  %s\n", "", "wfmend", "baseline", "ratio", "target")
	var full start
	code := onControlPlane(*count, func(b *bench) { full = b.measureFullSize() })
	if code == 0 {
		code = onControlPlane(*count, func(b *bench) { b.measureSmallSizes(full) })
	}
	os.Exit(code)
}

func onControlPlane(count int, measure func(*bench)) int {
	return harness.Run(harness.Options{}, func(t harness.T, cluster *harness.Cluster) {
		harness.Binary(t)
		config, err := clientcmd.BuildConfigFromFlags("", cluster.KubeconfigFor(t, "wfmend-system", "wfmend"))
		harness.Must(t, err)
		config.QPS = -1
		measure(&bench{
			t: t, cluster: cluster, fixtures: newFixtures(t), big: cluster.Namespace(t, ""), count: count,
			asOperator: discovery.NewDiscoveryClientForConfigOrDie(config).RESTClient(),
		})
	})
}

func (b *bench) measureFullSize() start {
	step("Creating the Workflows")
	// This operator sees everything come and go, and sleeps while the others are measured.
	resident := b.startResident()
	b.fixtures.populate(b.big, b.count, faultyEvery)
	resident.pause()
	b.describeWorkflow()
	step("Starting the operator and its baselines")
	full := b.measureStart()
	step("Sampling the time to a patch")
	b.measureLatency()
	b.measureNotOptedIn()
	step("Deleting the Workflows")
	resident.resume()
	resident.measureAfterDeletion()
	return full
}

// measureSmallSizes has a control plane of its own, since etcd lists slowly after many deletions.
func (b *bench) measureSmallSizes(full start) {
	step("Starting the operator on a tenth of the Workflows")
	b.fixtures.populate(b.big, b.count/10, faultyEvery)
	tenth := b.startAndRepair(b.count/10, true)
	b.big.SetMode("")
	row("time to judge all, ten times the Workflows", full.judged.Seconds(), tenth.judged.Seconds(), "s", "<= 10")
	// The API server shares the cores, so the operator's own time says more about its growth.
	row("its own CPU time for that, ten times the Workflows", full.cpuSeconds, tenth.cpuSeconds, "s", "<= 10")
	row("peak memory, ten times the Workflows", full.peak, tenth.peak, "MiB", "<= 10")
	step("Draining a backlog")
	b.measureDrain()
	step("Repairing large Workflows")
	b.measureLarge()
	step("Done")
}

func step(what string) { fmt.Fprintln(os.Stderr, time.Now().Format(time.TimeOnly), what) }

// describeWorkflow shows that the API server tracks each field of each node, as under Argo 4's full CRD.
func (b *bench) describeWorkflow() {
	workflow := b.big.Get(name(1))
	managed, err := json.Marshal(workflow.GetManagedFields())
	harness.Must(b.t, err)
	workflow.SetManagedFields(nil)
	rest, err := workflow.MarshalJSON()
	harness.Must(b.t, err)
	row("a Workflow's managedFields / the rest of it", float64(len(managed))/1000, float64(len(rest))/1000, "KB", "")
}

func row(what string, value, baseline float64, unit, target string) {
	ratio := "-"
	if baseline != 0 {
		ratio = fmt.Sprintf("%.2f", value/baseline)
	}
	fmt.Printf("%-52s %8.1f %-3s %8.1f %-3s %7s  %s\n", what, value, unit, baseline, unit, ratio, target)
}

func (b *bench) launch(args ...string) *harness.Operator {
	return b.cluster.StartOperator(b.t, harness.OperatorOptions{Args: append(args, "--max-age=0", "--max-repairs-per-second=0")})
}

// await polls seldom, since a scrape costs the operator time and memory.
func (b *bench) await(operator *harness.Operator, want int, metric string, labels ...string) {
	for deadline := time.Now().Add(10 * time.Minute); operator.Metric(metric, labels...) != float64(want); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("%s did not reach %d", metric, want)
		}
	}
}

// breakAgain needs the label for the admission policy's sake, so no operator may be running.
func (b *bench) breakAgain(count int) {
	b.big.SetMode(v1alpha1.ModeRepair)
	inParallel(b.t, count/faultyEvery, func(i int) error { return b.bare(b.big, name(i*faultyEvery)) })
}

// Command bench runs the real operator and its baselines on throwaway control planes, and prints their ratios.
// It reads memory from /proc, so it needs Linux. docs/performance.md describes the method.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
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
	// big has the Workflows of measureScale, but for those of the latency.
	big   *harness.Namespace
	count int
}

// part has a control plane of its own, so that its Workflows do not slow the next.
type part struct {
	name    string
	measure func(*bench)
}

var parts = []part{
	{"scale", (*bench).measureScale},
	{"drain", (*bench).measureDrain},
	{"running", (*bench).measureRunning},
	{"large", (*bench).measureLarge},
}

func main() {
	count := flag.Int("workflows", 10_000, "How many Workflows, and pods, to create")
	only := flag.String("only", "", "Run one part: scale, drain, running or large")
	flag.Parse()
	chosen := slices.DeleteFunc(parts, func(p part) bool { return *only != "" && *only != p.name })
	if len(chosen) == 0 {
		flag.Usage()
		os.Exit(1)
	}
	fmt.Printf("%-52s %12s %12s %7s  %s\n", "", "wfmend", "baseline", "ratio", "target")
	for _, part := range chosen {
		step("Measuring the part " + part.name)
		if code := onControlPlane(*count, part.measure); code != 0 {
			os.Exit(code)
		}
	}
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

// measureScale has what depends on the number of Workflows in the cluster.
func (b *bench) measureScale() {
	step("Starting the operator on a tenth of the Workflows")
	b.fixtures.populate(b.big, 0, b.count/10, faultyEvery)
	tenthTimes := b.timeStarts(b.count / 10)
	tenth := b.startAndRepair(b.count/10, true)
	b.breakAgain(b.count / 10)
	step("Creating the other Workflows")
	b.fixtures.populate(b.big, b.count/10, b.count, faultyEvery)
	b.describeWorkflow()
	step("Starting the operator and its baselines")
	fullTimes := b.timeStarts(b.count)
	full := b.measureStart()
	row("time to judge all, ten times the Workflows", median(fullTimes.judged), median(tenthTimes.judged), "s", "<= 10")
	row("the slowest of those starts / the fastest", slices.Max(fullTimes.judged), slices.Min(fullTimes.judged), "s", "")
	// The API server shares the cores, so the operator's own time says more about its growth.
	row("its own CPU time for that, ten times the Workflows", median(fullTimes.cpu), median(tenthTimes.cpu), "s", "<= 10")
	row("peak memory, ten times the Workflows", full.peak, tenth.peak, "MiB", "<= 10")
	b.measureNotOptedIn()
	step("Sampling the time to a patch")
	b.measureLatency()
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

func (b *bench) launch() *harness.Operator {
	return b.cluster.StartOperator(b.t, harness.OperatorOptions{Args: []string{"--max-age=0", "--max-repairs-per-second=0"}})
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

// Command demo replays recorded runs of Argo under the real operator, on a throwaway control plane.
package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/test/harness"
	"github.com/wfmend/wfmend/test/recordings"
)

func main() {
	os.Exit(harness.Run(harness.Options{}, demo))
}

func demo(t harness.T, cluster *harness.Cluster) {
	operator := cluster.StartOperator(t, harness.OperatorOptions{})
	namespace := cluster.Namespace(t, v1alpha1.ModeRepair)
	runs := []struct{ recording, title string }{
		{"v4.1.2/daemon-crash-dag", "A daemon that crashed by itself with exit code 143 stays Failed"},
		{"v4.1.2/daemon-sigterm", "A daemon that Argo stopped, with the same exit code, is repaired"},
		{"v4.1.2/retry-dag", "A group that `argo retry` reopened and left Running gets its phase back"},
	}
	var before []*unstructured.Unstructured
	for _, run := range runs {
		before = append(before, namespace.Replay(recordings.LoadAged(run.recording, time.Minute).History))
	}
	harness.Eventually(t, "two repairs", func() bool {
		repairs := slices.DeleteFunc(namespace.Events(), func(event eventsv1.Event) bool { return event.Reason != "Repaired" })
		return len(repairs) == 2
	})
	operator.AwaitMetric(float64(len(runs)), "wfmend_workflows")
	operator.AwaitIdle()
	for i, run := range runs {
		fmt.Printf("\n%s (Argo %s)\n", run.title, run.recording)
		printNodes(t, before[i], namespace.Get(before[i].GetName()))
	}
	fmt.Println("\nEvents")
	for _, event := range namespace.Events() {
		fmt.Printf("  %s %s workflow/%s: %s\n", event.Type, event.Reason, event.Regarding.Name, event.Note)
	}
	fmt.Println("\nMetrics")
	for _, name := range []string{"wfmend_repairs_total", "wfmend_workflows", "wfmend_repair_delay_seconds_count", "wfmend_repair_delay_seconds_sum"} {
		fmt.Println("  " + strings.Join(operator.Series(name), "\n  "))
	}
}

func printNodes(t harness.T, before, after *unstructured.Unstructured) {
	old, now := graphOf(t, before), graphOf(t, after)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	rows := []string{"NODE\tBEFORE\tAFTER\tMESSAGE"}
	for _, node := range now.Nodes {
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s", node.Name, old.ByID[node.ID].Phase, node.Phase, node.Message))
	}
	_, err := fmt.Fprintln(table, "  "+strings.Join(rows, "\n  "))
	harness.Must(t, err)
	harness.Must(t, table.Flush())
}

func graphOf(t harness.T, object *unstructured.Unstructured) *argo.Graph {
	raw, err := object.MarshalJSON()
	harness.Must(t, err)
	workflow, err := argo.DecodeWorkflow(raw)
	harness.Must(t, err)
	graph, err := argo.NewGraph(workflow.Status.Nodes)
	harness.Must(t, err)
	return graph
}

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/test/harness"
	"github.com/wfmend/wfmend/test/recordings"
)

const (
	clients     = 8
	faultyEvery = 10
	failedEvery = 5
	daemonIP    = "10.0.0.1"
	// placeholder stands for a copy's name, wherever the recorded name was.
	placeholder = "workflow-name"
)

// fixtures makes copies of the benchmark's Workflow. In a faulty one, one pod is a daemon that Argo stopped.
type fixtures struct {
	t       harness.T
	healthy string
	// daemon is the node that a faulty copy has wrong.
	daemon *argo.Node
	pod    *unstructured.Unstructured
}

func newFixtures(t harness.T) *fixtures {
	raw := recordings.BenchWorkflow()
	metadata, err := argo.DecodeMetadata(raw)
	harness.Must(t, err)
	f := &fixtures{t: t, healthy: strings.ReplaceAll(string(raw), metadata.Name, placeholder)}
	workflow, err := argo.DecodeWorkflow([]byte(f.healthy))
	harness.Must(t, err)
	graph, err := argo.NewGraph(workflow.Status.Nodes)
	harness.Must(t, err)
	for _, node := range graph.Nodes {
		if node.Type == argo.TypePod && node.TemplateName == "db" {
			f.daemon = node
		}
	}
	f.pod = stoppedPod(t, f.daemon)
	return f
}

// stoppedPod is a recorded daemon's pod, with times which prove that it ran until Argo stopped this daemon.
func stoppedPod(t harness.T, daemon *argo.Node) *unstructured.Unstructured {
	raw, err := recordings.Load("v4.1.2/daemon-sigterm").Pods()[0].MarshalJSON()
	harness.Must(t, err)
	for pattern, value := range map[string]string{
		`("(?:startTime|startedAt)":")[^"]+`: argo.FormatTime(daemon.StartedAt),
		`("finishedAt":")[^"]+`:              argo.FormatTime(daemon.Boundary.FinishedAt.Add(2 * time.Second)),
		`("(?:podIP|ip)":")[^"]+`:            daemonIP,
	} {
		raw = regexp.MustCompile(pattern).ReplaceAll(raw, []byte("${1}"+value))
	}
	pod := &unstructured.Unstructured{}
	harness.Must(t, pod.UnmarshalJSON(raw))
	return pod
}

func name(i int) string { return fmt.Sprintf("bench-%06d", i) }

func (f *fixtures) daemonID(name string) string {
	return strings.ReplaceAll(f.daemon.ID, placeholder, name)
}

func (f *fixtures) workflow(name string, faulty bool) *unstructured.Unstructured {
	workflow := &unstructured.Unstructured{}
	harness.Must(f.t, json.Unmarshal([]byte(strings.ReplaceAll(f.healthy, placeholder, name)), workflow))
	if faulty {
		node := harness.Node(workflow, strings.ReplaceAll(f.daemon.Name, placeholder, name))
		node["phase"], node["podIP"], node["message"] = "Failed", daemonIP, "main: Error (exit code 143)"
		node["outputs"] = map[string]any{"exitCode": "143"}
	}
	return workflow
}

// fail makes the Workflow one whose last step failed, which `argo retry` could reopen.
func fail(workflow *unstructured.Unstructured) {
	name := workflow.GetName()
	for _, failed := range []string{name, name + "[1]", name + "[1].after"} {
		node := harness.Node(workflow, failed)
		node["phase"], node["message"] = "Failed", "child '"+name+"-1482334110' failed"
	}
	workflow.Object["status"].(map[string]any)["phase"] = "Failed"
}

// populate creates the Workflows with these numbers, each with one finished pod that the operator has to watch.
// A fifth of them are Failed, unless all are faulty.
func (f *fixtures) populate(namespace *harness.Namespace, first, end, faultyEvery int) {
	inParallel(f.t, end-first, func(i int) error {
		i += first
		faulty := i%faultyEvery == 0
		workflow := f.workflow(name(i), faulty)
		if !faulty && i%failedEvery == 1 {
			fail(workflow)
		}
		f.putPod(namespace, namespace.Put(workflow))
		return nil
	})
}

// putPod creates the pod of a Workflow's daemon.
func (f *fixtures) putPod(namespace *harness.Namespace, owner *unstructured.Unstructured) {
	name, pod := owner.GetName(), f.pod.DeepCopy()
	pod.SetName(name + "-" + f.daemon.TemplateName + strings.TrimPrefix(f.daemonID(name), name))
	labels, annotations := pod.GetLabels(), pod.GetAnnotations()
	labels[argo.WorkflowLabel], annotations[argo.NodeIDAnnotation] = name, f.daemonID(name)
	pod.SetLabels(labels)
	pod.SetAnnotations(annotations)
	namespace.PutPod(pod, owner)
}

// putRunning creates a faulty Workflow that has yet to complete, with its pod.
func (f *fixtures) putRunning(namespace *harness.Namespace, name string) {
	workflow := f.workflow(name, true)
	workflow.SetLabels(map[string]string{argo.CompletedLabel: "false"})
	f.putPod(namespace, namespace.Put(workflow))
}

const complete = `{"metadata":{"labels":{"` + argo.CompletedLabel + `":"true"}}}`

// breakAgain is the patch that undoes a repair. It is the bare baseline's too, being a repair's size.
func (f *fixtures) breakAgain(name string) []byte {
	return fmt.Appendf(nil,
		`{"metadata":{"annotations":{%q:%q}},"status":{"nodes":{%q:{"phase":"Failed","message":"main: Error (exit code 143): %d"}}}}`,
		v1alpha1.LedgerAnnotation, `{"version":1}`, f.daemonID(name), time.Now().UnixNano())
}

// bare is one GET and one PATCH with the operator's credentials, and no decoding.
func (b *bench) bare(namespace *harness.Namespace, name string) error {
	path := "/apis/" + argo.Workflows.GroupVersion().String() + "/namespaces/" + namespace.Name + "/workflows/" + name
	if _, err := b.asOperator.Get().AbsPath(path).DoRaw(context.Background()); err != nil {
		return err
	}
	return b.asOperator.Patch(types.MergePatchType).AbsPath(path).Body(b.fixtures.breakAgain(name)).Do(context.Background()).Error()
}

func inParallel(t harness.T, count int, step func(i int) error) {
	var group errgroup.Group
	var next atomic.Int64
	for range clients {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				if err := step(i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	harness.Must(t, group.Wait())
}

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
		if f.daemon == nil && node.Type == argo.TypePod && node.Boundary != nil {
			f.daemon = node
		}
	}
	f.pod = recordings.LoadAged("v4.1.2/daemon-sigterm", 0).Pods()[0]
	return f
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
		node["phase"], node["podIP"], node["message"] = "Failed", "10.0.0.1", "main: Error (exit code 143)"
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

// populate creates this many Workflows, each with one finished pod that the operator has to watch.
// A fifth of them are Failed, unless all are faulty.
func (f *fixtures) populate(namespace *harness.Namespace, count, faultyEvery int) {
	inParallel(f.t, count, func(i int) error {
		name, pod := name(i), f.pod.DeepCopy()
		faulty := i%faultyEvery == 0
		workflow := f.workflow(name, faulty)
		if !faulty && i%failedEvery == 1 {
			fail(workflow)
		}
		owner := namespace.Put(workflow)
		pod.SetName(name + "-" + f.daemon.TemplateName + strings.TrimPrefix(f.daemonID(name), name))
		labels, annotations := pod.GetLabels(), pod.GetAnnotations()
		labels[argo.WorkflowLabel], annotations[argo.NodeIDAnnotation] = name, f.daemonID(name)
		pod.SetLabels(labels)
		pod.SetAnnotations(annotations)
		namespace.PutPod(pod, owner)
		return nil
	})
}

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

func deleteAll(t harness.T, namespace *harness.Namespace, count int) {
	inParallel(t, count, func(i int) error {
		return namespace.Workflows.Delete(context.Background(), name(i), metav1.DeleteOptions{})
	})
	namespace.DeletePods()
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

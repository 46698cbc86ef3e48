package main

import (
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/test/harness"
	"github.com/wfmend/wfmend/test/recordings"
)

func (b *bench) measureRunning() {
	b.measureProofs()
	b.measureLongRunning()
}

// measureProofs counts the patches for daemons that Argo marks Failed while their Workflows still run. Each
// gets one with its proof, and one with its repair.
func (b *bench) measureProofs() {
	namespace, count := b.cluster.Namespace(b.t, v1alpha1.ModeRepair), b.count/100
	defer namespace.SetMode("")
	operator := b.launch()
	defer operator.Kill()
	inParallel(b.t, count, func(i int) error {
		b.fixtures.putRunning(namespace, name(i))
		return nil
	})
	harness.Eventually(b.t, "the proofs", func() bool {
		return operator.Metric("rest_client_requests_total", `method="PATCH"`, `code="200"`) > float64(count)
	})
	operator.AwaitIdle() // That count includes the namespace's first dry runs.
	inParallel(b.t, count, func(i int) error {
		namespace.Patch(name(i), complete)
		return nil
	})
	b.await(operator, count, "wfmend_repairs_total")
	operator.AwaitIdle()
	row("patches / daemons marked Failed in a running one", operator.Metric("rest_client_requests_total", `method="PATCH"`), float64(count), "", "2")
}

// measureLongRunning has healthy Workflows whose one step passes ten minutes, after which a hang would count.
func (b *bench) measureLongRunning() {
	// lead is the time from a Workflow's creation to its tenth minute.
	const lead = 30 * time.Second
	namespace, count := b.cluster.Namespace(b.t, v1alpha1.ModeRepair), b.count/10
	defer namespace.SetMode("")
	inParallel(b.t, count, func(i int) error {
		recording := recordings.LongStep(10*time.Minute - lead)
		workflow, pod := recording.Workflow(), recording.Pods()[0]
		workflow.SetName(name(i))
		pod.SetName(name(i))
		namespace.PutPod(pod, namespace.Put(workflow))
		return nil
	})
	proxy := b.cluster.Proxy(b.t)
	operator := b.cluster.StartOperator(b.t, harness.OperatorOptions{Kubeconfig: proxy.Kubeconfig})
	defer operator.Kill()
	b.await(operator, count, "wfmend_workflows", namespace.Label())
	time.Sleep(lead + time.Second)
	operator.AwaitIdle()
	b.await(operator, 0, "wfmend_findings", namespace.Label())
	reads := proxy.Count("GET", "/"+namespace.Name+"/workflows/") + proxy.Count("GET", "/"+namespace.Name+"/pods")
	row("reads / Workflows whose step passes ten minutes", float64(reads), float64(count), "", "0")
	row("its CPU time with those, from its start", operator.Metric("process_cpu_seconds_total"), 0, "s", "")
}

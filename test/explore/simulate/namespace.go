package simulate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/test/explore/history"
	"github.com/wfmend/wfmend/test/explore/scenario"
)

// namespace is where one scenario plays. It has a controller of its own, so a Workflow that makes Argo exit
// takes no other with it, and Argo's limit of ten pod cleanups a second does not slow the others down.
type namespace struct {
	*Cluster
	name       string
	scenario   *scenario.Scenario
	workflows  resource
	controller *process
	// fail ends the scenario's context, and background waits for all that runs under it.
	fail       context.CancelCauseFunc
	background sync.WaitGroup

	mu        sync.Mutex
	recorders map[string]*recorder
	probes    int
}

func (n *namespace) policies() resource {
	return n.resourceOf(v1alpha1.GroupVersion.String(), n.name, "repairpolicies")
}

func (n *namespace) create(ctx context.Context) error {
	object := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: n.name}}
	if !n.scenario.RestartOperator {
		object.Labels = map[string]string{v1alpha1.ModeLabel: string(v1alpha1.ModeRepair)}
	}
	if _, err := n.core.CoreV1().Namespaces().Create(ctx, object, metav1.CreateOptions{}); err != nil {
		return err
	}
	config := &corev1.ConfigMap{Data: map[string]string{"config": controllerConfig}}
	config.Name = "workflow-controller-configmap"
	_, err := n.core.CoreV1().ConfigMaps(n.name).Create(ctx, config, metav1.CreateOptions{})

	policy := &v1alpha1.RepairPolicy{}
	policy.APIVersion, policy.Kind, policy.Name = v1alpha1.GroupVersion.String(), "RepairPolicy", v1alpha1.PolicyName
	policy.Spec.QuietTimes.BlockingGroup = &metav1.Duration{Duration: operatorQuietTime}
	return errors.Join(err, n.policies().create(ctx, policy),
		n.resource(n.name, "workflowtemplates").create(ctx, n.scenario.WorkflowTemplate()))
}

// empty keeps the memory of a long test flat. No controller runs that would do it for a deleted namespace.
func (n *namespace) empty(ctx context.Context) error {
	return errors.Join(
		n.workflows.deleteAll(ctx), n.policies().deleteAll(ctx), n.resource(n.name, "workflowtaskresults").deleteAll(ctx),
		n.core.CoreV1().Pods(n.name).DeleteCollection(ctx, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}, metav1.ListOptions{}),
	)
}

func (n *namespace) inBackground(job func() error) {
	n.background.Go(func() {
		if err := job(); err != nil {
			n.fail(err)
		}
	})
}

// watch records until the context ends. A gap would spoil the history, so the end of a watch is an error.
func (n *namespace) watch(ctx context.Context) error {
	workflows, err := n.workflows.watch(ctx)
	if err != nil {
		return err
	}
	n.inBackground(func() error {
		return fmt.Errorf("watching Workflows: %w", errors.Join(n.recordWorkflows(workflows), workflows.Close()))
	})
	pods, err := n.core.CoreV1().Pods(n.name).Watch(ctx, metav1.ListOptions{ResourceVersion: "0"})
	if err != nil {
		return err
	}
	n.inBackground(func() error {
		defer pods.Stop()
		return fmt.Errorf("watching pods: %w", n.recordPods(ctx, pods))
	})
	return nil
}

func (n *namespace) recordWorkflows(stream io.Reader) error {
	for events := json.NewDecoder(stream); ; {
		var event struct {
			Type   watch.EventType
			Object json.RawMessage
		}
		if err := events.Decode(&event); err != nil {
			return err
		}
		if event.Type == watch.Error {
			return errors.New(string(event.Object))
		}
		workflow, err := history.DecodeWorkflow(event.Object)
		if err != nil {
			return err
		}
		if recorder := n.recorderOf(workflow.Name); recorder != nil {
			recorder.workflowWritten(event.Object, workflow)
		}
	}
}

func (n *namespace) recordPods(ctx context.Context, pods watch.Interface) error {
	for event := range pods.ResultChan() {
		object, isPod := event.Object.(*corev1.Pod)
		if !isPod {
			return fmt.Errorf("%v", event.Object)
		}
		recorder := n.recorderOf(workflowOf(object))
		if recorder == nil {
			continue
		}
		created, err := recorder.podWritten(n.Cluster, event.Type, object)
		if err != nil {
			return err
		}
		if created != nil {
			n.inBackground(func() error { return created.live(ctx) })
		}
	}
	return io.EOF
}

// recorderOf is nil for a Workflow that has been resubmitted. Argo names the new one after it, and that takes over.
func (n *namespace) recorderOf(name string) *recorder {
	n.mu.Lock()
	defer n.mu.Unlock()
	if known, found := n.recorders[name]; found {
		return known
	}
	original := name[:max(0, strings.LastIndex(name, "-"))]
	n.recorders[name], n.recorders[original] = n.recorders[original], nil
	return n.recorders[name]
}

func (n *namespace) submit(ctx context.Context, workflow *scenario.Manifest, r *recorder) error {
	n.mu.Lock()
	n.recorders[workflow.Name] = r
	n.mu.Unlock()
	if err := n.workflows.create(ctx, workflow); err != nil {
		return err
	}
	// The API server then stops tracking who wrote which field, which is much of the cost of a write.
	return n.workflows.patch(ctx, workflow.Name, json.RawMessage(`{"metadata":{"managedFields":[{}]}}`))
}

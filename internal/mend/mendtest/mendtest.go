// Package mendtest runs the real mend loop on one Workflow in memory, for tests to edit and judge.
package mendtest

import (
	"context"
	"encoding/json"
	"strings"
	"sync"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts/history"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/repair"
	"github.com/wfmend/wfmend/test/recordings"
)

// Object is decoded JSON.
type Object = map[string]any

// Case is a Workflow, and everything else that decides what happens to it. It is its own mend.Source.
type Case struct {
	Workflow Object
	Evidence []*argo.Pod
	// TaskResults is what a list of them gives, and TaskResultsErr how it fails.
	TaskResults    []*argo.TaskResult
	TaskResultsErr error
	// Peers are the other Workflows.
	Peers []argo.Peer
	// InCluster says that a pod or task result which the case lacks does not exist.
	InCluster bool
	// PodReads has the nodes of each request for pods. Nil is a request for all.
	PodReads [][]*argo.Node
	Policy   mend.Policy
	Memory   mend.Memory
	Now      time.Time
	// ControllerActiveAt is when Argo was last seen at work on another Workflow.
	ControllerActiveAt time.Time
	// OnPatch, if set, stands between the loop and each write.
	OnPatch func(apply func()) error
}

// New returns a case under the default policy, long after every recording ended.
func New(workflow Object, others ...*unstructured.Unstructured) *Case {
	c := &Case{Workflow: workflow, Policy: mend.DefaultPolicy(), Now: time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)}
	for _, object := range others {
		switch object.GetKind() {
		case "Pod":
			c.Evidence = append(c.Evidence, Must(argo.DecodePod(JSON(object.Object))))
		case argo.Kind:
			c.Peers = append(c.Peers, Must(argo.DecodeWorkflow(JSON(object.Object))).Peer())
		case argo.TaskResultKind:
			c.TaskResults = append(c.TaskResults, argo.NewTaskResult(object))
		}
	}
	return c
}

// Witness adds the record of an earlier run to the case's memory.
func (c *Case) Witness(earlier Object) {
	workflow := Must(argo.DecodeWorkflow(JSON(earlier)))
	if run, ended := history.EndedRun(workflow, Must(argo.NewGraph(workflow.Status.Nodes))); ended {
		c.Memory.Earlier = append(c.Memory.Earlier, run)
	}
}

var loaded sync.Map

// Load returns the end of a recording, with its pods. A name without a release is of Argo 4.1.2.
func Load(name string) *Case {
	if !strings.Contains(name, "/") {
		name = "v4.1.2/" + name
	}
	objects, ok := loaded.Load(name)
	if !ok {
		objects = recordings.Load(name).Objects
		loaded.Store(name, objects)
	}
	all := objects.([]*unstructured.Unstructured)
	return New(all[0].DeepCopy().Object, all[1:]...)
}

// Must panics on an error, which is a mistake in a test.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// JSON encodes a value.
func JSON(value any) []byte { return Must(json.Marshal(value)) }

// Decode decodes an object.
func Decode(raw []byte) (object Object) { return *Must(&object, json.Unmarshal(raw, &object)) }

// At returns the object at a path of keys, and creates what is missing.
func At(object Object, path ...string) Object {
	for _, key := range path {
		if object[key] == nil {
			object[key] = Object{}
		}
		object = object[key].(Object)
	}
	return object
}

// Name is the Workflow's.
func (c *Case) Name() string { return At(c.Workflow, "metadata")["name"].(string) }

// Nodes returns the inline nodes by id.
func (c *Case) Nodes() Object {
	nodes, _ := At(c.Workflow, "status")["nodes"].(Object)
	return nodes
}

// Node returns the node whose name is the Workflow's plus this suffix.
func (c *Case) Node(suffix string) Object {
	for id := range c.Nodes() {
		if node := At(c.Nodes(), id); node["name"] == c.Name()+suffix {
			return node
		}
	}
	panic("no node " + suffix)
}

// Pod returns the newest pod of that node.
func (c *Case) Pod(suffix string) (pod *argo.Pod) {
	for _, candidate := range c.Evidence {
		if candidate.NodeID == c.Node(suffix)["id"] {
			pod = candidate
		}
	}
	return pod
}

// Merge applies a JSON merge patch to the Workflow.
func (c *Case) Merge(patch string) {
	c.Workflow = Decode(Must(jsonpatch.MergePatch(JSON(c.Workflow), []byte(patch))))
}

// Annotate sets the text of the ledger.
func (c *Case) Annotate(ledger string) {
	At(c.Workflow, "metadata", "annotations")[v1alpha1.LedgerAnnotation] = ledger
}

func (c *Case) mender() *mend.Mender {
	return &mend.Mender{
		Source: c, Now: func() time.Time { return c.Now },
		ControllerActiveAt: func(*argo.Workflow) time.Time { return c.ControllerActiveAt }, SeesAllPods: c.InCluster,
		Peers: func(context.Context, *argo.Workflow) ([]argo.Peer, error) { return c.Peers, nil },
		TaskResults: func(context.Context, *argo.Workflow) ([]*argo.TaskResult, error) {
			return c.TaskResults, c.TaskResultsErr
		},
	}
}

// Judge runs mend.Mender.Judge.
func (c *Case) Judge() (*mend.Result, error) {
	return c.mender().Judge(context.Background(), JSON(c.Workflow), c.Policy, &c.Memory)
}

// Diagnose runs mend.Mender.Diagnose.
func (c *Case) Diagnose() (*mend.Hang, error) {
	return c.mender().Diagnose(context.Background(), JSON(c.Workflow), &c.Memory)
}

// Repair runs mend.Mender.Repair.
func (c *Case) Repair() (*mend.Result, error) {
	return c.mender().Repair(context.Background(), JSON(c.Workflow), c.Policy, &c.Memory)
}

// Undo runs mend.Mender.Undo for these rules, or for all.
func (c *Case) Undo(rules ...v1alpha1.Rule) (*mend.Result, error) {
	return c.mender().Undo(context.Background(), JSON(c.Workflow), c.Policy, repair.Selection{Rules: rules}, &c.Memory)
}

// Says sums up the findings by node suffix: the phase of a repair, or the reason of a hold. A report is
// under its rule.
func Says(r *mend.Result) map[string]string {
	says := map[string]string{}
	for _, f := range r.Findings {
		switch {
		case f.Node == nil:
			says[string(f.Rule)] = string(f.Verdict)
		case f.Verdict == v1alpha1.VerdictRepair:
			says[strings.TrimPrefix(f.Node.Name, r.Workflow.Name)] = string(f.To)
		default:
			says[strings.TrimPrefix(f.Node.Name, r.Workflow.Name)] = string(f.Reason)
		}
	}
	return says
}

// Reload implements mend.Source.
func (c *Case) Reload(context.Context, *argo.Workflow) ([]byte, error) { return JSON(c.Workflow), nil }

// Pods implements mend.Source.
func (c *Case) Pods(_ context.Context, _ *argo.Workflow, nodes []*argo.Node) (existing, gone []*argo.Pod, err error) {
	c.PodReads = append(c.PodReads, nodes)
	return c.Evidence, nil, nil
}

// Patch implements mend.Source.
func (c *Case) Patch(_ context.Context, _ *argo.Workflow, patch []byte) (string, error) {
	if c.OnPatch != nil {
		return "", c.OnPatch(func() { c.Merge(string(patch)) })
	}
	c.Merge(string(patch))
	return "", nil
}

package controllers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/internal/nodestore"
	"github.com/wfmend/wfmend/internal/rules"
	"github.com/wfmend/wfmend/internal/watch"
)

type key = types.NamespacedName

// request is one call of an operator to the fakeCluster.
type request struct {
	verb string
	key  key
	at   time.Time
}

// fakeCluster is an API server with its watches, and Argo's table of offloaded nodes.
type fakeCluster struct {
	mu        sync.Mutex
	version   int
	workflows map[key][]byte
	// older has every state of each Workflow, by the version that stored it.
	older    map[key]map[int][]byte
	pods     map[key]*watch.Pod
	modes    map[string]v1alpha1.Mode
	policies map[string]*unstructured.Unstructured
	rows     map[string]string
	requests []request
	// events has the reason of each Event, by Workflow.
	events map[key][]string
	// before, if set, runs ahead of each request, and may delay or fail it.
	before func(context.Context, request) error

	// watched is what the watch of Workflows has delivered. While it lags, the rest waits in undelivered.
	watched     map[key]*watch.Workflow
	lagging     bool
	undelivered []func()
	handlers    []*handlers
}

// handlers are those that one operator has added. With the fakeCluster, they are its cache.
type handlers struct {
	*fakeCluster
	workflow   watch.Handler[watch.Workflow]
	pod        watch.Handler[watch.Pod]
	namespaces []watch.Handler[watch.Namespace]
	policies   []watch.Handler[unstructured.Unstructured]
}

func (h *handlers) WaitForSync(context.Context) bool { return true }

func (h *handlers) OnWorkflow(handle watch.Handler[watch.Workflow]) error {
	h.workflow = handle
	return nil
}

func (h *handlers) OnPod(handle watch.Handler[watch.Pod]) error {
	h.pod = handle
	for _, pod := range locked(h.fakeCluster, func() map[key]*watch.Pod { return maps.Clone(h.pods) }) {
		handle(nil, pod, true)
	}
	return nil
}

func (h *handlers) OnNamespace(handle watch.Handler[watch.Namespace]) error {
	h.edit(func() { h.namespaces = append(h.namespaces, handle) })
	for name, mode := range locked(h.fakeCluster, func() map[string]v1alpha1.Mode { return maps.Clone(h.modes) }) {
		handle(nil, labelled(name, mode), true)
	}
	return nil
}

func (h *handlers) OnPolicy(handle watch.Handler[unstructured.Unstructured]) error {
	h.edit(func() { h.policies = append(h.policies, handle) })
	for _, policy := range locked(h.fakeCluster, func() map[string]*unstructured.Unstructured { return maps.Clone(h.fakeCluster.policies) }) {
		handle(nil, policy, true)
	}
	return nil
}

func (h *handlers) namespaceChanged(before, after *watch.Namespace) {
	for _, handle := range locked(h.fakeCluster, func() []watch.Handler[watch.Namespace] { return h.namespaces }) {
		handle(before, after, false)
	}
}

func (h *handlers) policyChanged(before, after *unstructured.Unstructured) {
	for _, handle := range locked(h.fakeCluster, func() []watch.Handler[unstructured.Unstructured] { return h.policies }) {
		handle(before, after, false)
	}
}

func newFakeCluster() *fakeCluster {
	return &fakeCluster{
		workflows: map[key][]byte{}, pods: map[key]*watch.Pod{}, modes: map[string]v1alpha1.Mode{},
		policies: map[string]*unstructured.Unstructured{}, rows: map[string]string{}, events: map[key][]string{},
		watched: map[key]*watch.Workflow{}, older: map[key]map[int][]byte{},
	}
}

func locked[T any](f *fakeCluster, read func() T) T {
	f.mu.Lock()
	defer f.mu.Unlock()
	return read()
}

func (f *fakeCluster) edit(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

func (f *fakeCluster) notify(call func(*handlers)) {
	for _, h := range locked(f, func() []*handlers { return slices.Clone(f.handlers) }) {
		call(h)
	}
}

func (f *fakeCluster) intercept(before func(context.Context, request) error) {
	f.edit(func() { f.before = before })
}

func (f *fakeCluster) receive(ctx context.Context, verb string, key key) error {
	received := request{verb, key, time.Now()}
	f.edit(func() { f.requests = append(f.requests, received) })
	if before := locked(f, func() func(context.Context, request) error { return f.before }); before != nil {
		return before(ctx, received)
	}
	return nil
}

// sent returns the requests with this verb in a namespace.
func (f *fakeCluster) sent(verb, namespace string) []request {
	return slices.DeleteFunc(locked(f, func() []request { return slices.Clone(f.requests) }), func(r request) bool {
		return r.verb != verb || r.key.Namespace != namespace
	})
}

// update stores what change makes of a Workflow, where nil stands for none, and tells the watch.
func (f *fakeCluster) update(key key, change func(stored []byte) ([]byte, error)) (version string, err error) {
	f.edit(func() {
		var raw []byte
		if raw, err = change(f.workflows[key]); err != nil {
			return
		}
		var slim *watch.Workflow
		delete(f.workflows, key)
		if raw != nil {
			f.version++
			version = strconv.Itoa(f.version)
			f.workflows[key] = mt.Must(jsonpatch.MergePatch(raw, fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q}}`, version)))
			if f.older[key] == nil {
				f.older[key] = map[int][]byte{}
			}
			f.older[key][f.version] = f.workflows[key]
			var object metav1.PartialObjectMetadata
			mt.Must(0, json.Unmarshal(f.workflows[key], &object))
			slim = watch.NewWorkflow(&object)
		}
		f.undelivered = append(f.undelivered, func() {
			before := f.Workflow(key)
			f.edit(func() { f.watched[key] = slim })
			f.notify(func(h *handlers) { h.workflow(before, slim, false) })
		})
	})
	f.deliver()
	return version, err
}

func (f *fakeCluster) deliver() {
	var events []func()
	f.edit(func() {
		if !f.lagging {
			events, f.undelivered = f.undelivered, nil
		}
	})
	for _, event := range events {
		event()
	}
}

func (f *fakeCluster) Workflow(key key) *watch.Workflow {
	return locked(f, func() *watch.Workflow { return f.watched[key] })
}

func (f *fakeCluster) Policy(namespace string) *unstructured.Unstructured {
	return locked(f, func() *unstructured.Unstructured { return f.policies[namespace] })
}

func (f *fakeCluster) Mode(namespace string) v1alpha1.Mode {
	return locked(f, func() v1alpha1.Mode { return f.modes[namespace] })
}

func (f *fakeCluster) Rearchiving() map[string]int {
	counts := map[string]int{}
	f.edit(func() {
		for key, workflow := range f.watched {
			if workflow != nil && workflow.Rearchiving {
				counts[key.Namespace]++
			}
		}
	})
	return counts
}

func (f *fakeCluster) Peers() (peers []argo.Peer) {
	f.edit(func() {
		for _, workflow := range f.watched {
			if workflow != nil {
				peers = append(peers, workflow.Peer(""))
			}
		}
	})
	return peers
}

func (f *fakeCluster) AnyRunning() bool {
	return slices.ContainsFunc(f.Peers(), func(peer argo.Peer) bool { return peer.Running })
}

func (f *fakeCluster) stored(key key) []byte {
	return locked(f, func() []byte { return f.workflows[key] })
}

func (f *fakeCluster) Get(ctx context.Context, key key) ([]byte, error) {
	if err := f.receive(ctx, "get", key); err != nil {
		return nil, err
	}
	if raw := f.stored(key); raw != nil {
		return raw, nil
	}
	return nil, apierrors.NewNotFound(argo.Workflows.GroupResource(), key.Name)
}

func (f *fakeCluster) GetCached(ctx context.Context, key key, _ string) ([]byte, error) {
	return f.Get(ctx, key)
}

func (f *fakeCluster) GetVersion(ctx context.Context, key key, version string) (raw []byte, _ error) {
	f.edit(func() {
		for at := mt.Must(strconv.Atoi(version)); at > 0 && raw == nil; at-- {
			raw = f.older[key][at]
		}
	})
	return raw, f.receive(ctx, "get older", key)
}

func (f *fakeCluster) List(ctx context.Context, namespace, _ string, visit func([]byte) error) error {
	err := f.receive(ctx, "list", key{Namespace: namespace})
	for key, raw := range locked(f, func() map[key][]byte { return maps.Clone(f.workflows) }) {
		if err == nil && key.Namespace == namespace {
			err = visit(raw)
		}
	}
	return err
}

func (f *fakeCluster) Pods(ctx context.Context, workflow *argo.Workflow, _ []*argo.Node) (existing, _ []*argo.Pod, _ error) {
	f.edit(func() {
		for _, pod := range f.pods {
			if pod.WorkflowUID == workflow.UID {
				existing = append(existing, pod.Pod)
			}
		}
	})
	return existing, nil, f.receive(ctx, "pods", workflow.Key())
}

func (f *fakeCluster) TaskResults(ctx context.Context, workflow *argo.Workflow) ([]*argo.TaskResult, error) {
	return nil, f.receive(ctx, "results", workflow.Key())
}

func (f *fakeCluster) Patch(ctx context.Context, workflow *argo.Workflow, patch []byte) (string, error) {
	if err := f.receive(ctx, "patch", workflow.Key()); err != nil {
		return "", err
	}
	return f.update(workflow.Key(), func(stored []byte) ([]byte, error) {
		if stored == nil {
			return nil, apierrors.NewNotFound(argo.Workflows.GroupResource(), workflow.Name)
		}
		if mt.Must(argo.DecodeMetadata(stored)).ResourceVersion != mt.Must(argo.DecodeMetadata(patch)).ResourceVersion {
			return nil, mend.ErrConflict
		}
		return jsonpatch.MergePatch(stored, patch)
	})
}

func (f *fakeCluster) DryRunPatch(ctx context.Context, workflow *argo.Workflow, _ []byte) error {
	return f.receive(ctx, "dry-run", workflow.Key())
}

func (f *fakeCluster) announce(ctx context.Context, key key, reason string) error {
	err := f.receive(ctx, "event", key)
	if err == nil {
		f.edit(func() { f.events[key] = append(f.events[key], reason) })
	}
	return err
}

func (f *fakeCluster) AnnounceWritten(ctx context.Context, result *mend.Result) error {
	return f.announce(ctx, result.Workflow.Key(), "Repaired")
}

func (f *fakeCluster) AnnounceReport(ctx context.Context, result *mend.Result, finding rules.Finding) error {
	return f.announce(ctx, result.Workflow.Key(), string(finding.Rule))
}

func (f *fakeCluster) SetPolicyStatus(ctx context.Context, namespace string, status v1alpha1.RepairPolicyStatus) error {
	before := f.Policy(namespace)
	after := before.DeepCopy()
	after.Object["status"] = mt.Decode(mt.Must(json.Marshal(status)))
	f.edit(func() { f.policies[namespace] = after })
	f.notify(func(h *handlers) { h.policyChanged(before, after) })
	return f.receive(ctx, "status", key{Namespace: namespace})
}

func (f *fakeCluster) Check(ctx context.Context) error { return f.receive(ctx, "database", key{}) }

func (f *fakeCluster) Size(ctx context.Context, uid, version string) (int64, error) {
	nodes, err := f.Read(ctx, uid, version)
	return int64(len(nodes)), err
}

func (f *fakeCluster) Read(ctx context.Context, uid, version string) ([]byte, error) {
	nodes := locked(f, func() string { return f.rows[uid+"/"+version] })
	if nodes == "" {
		return nil, errors.Join(f.Check(ctx), nodestore.ErrNoRow)
	}
	return []byte(nodes), f.Check(ctx)
}

func (f *fakeCluster) Insert(_ context.Context, uid, _, version, nodes string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.rows[uid+"/"+version] != "" {
		return nodestore.ErrVersionTaken
	}
	f.rows[uid+"/"+version] = nodes
	return nil
}

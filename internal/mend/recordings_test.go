package mend_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/internal/nodestore"
	"github.com/wfmend/wfmend/test/recordings"
)

func TestRecordings(t *testing.T) {
	for _, name := range recordings.Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := recordings.Load(name)
			checkEnd(t, r, mt.New(r.Workflow().DeepCopy().Object, r.Pods()...))
			checkEnd(t, r, mt.New(r.Workflow().DeepCopy().Object))
			checkFrozen(t, r)
			checkDeadDaemons(t, name, r)
		})
	}
}

func checkEnd(t *testing.T, r *recordings.Recording, c *mt.Case) {
	before := plain(c)
	if _, stalled := mt.Says(mt.Must(c.Judge()))["stalled"]; r.Stalled != nil && stalled != *r.Stalled {
		t.Errorf("stalled = %t", stalled)
	}
	after := checkRepair(t, c)
	for id := range before.nodes {
		node := mt.At(before.nodes, id)
		name, _ := node["name"].(string)
		want := r.Expected[name].WithPods
		if c.Evidence == nil {
			want = r.Expected[name].WorkflowOnly
		}
		if want == nil {
			want = []string{node["phase"].(string)}
		}
		if got := mt.At(after.nodes, id)["phase"].(string); !slices.Contains(want, got) {
			t.Errorf("with %d pods, %s is %s, want %v", len(c.Evidence), name, got, want)
		}
	}
}

// checkFrozen stops the history at each step: no node may be repaired that Argo went on to change itself.
func checkFrozen(t *testing.T, r *recordings.Recording) {
	c, pods := mt.New(nil), map[string]*argo.Pod{}
	repaired := map[*argo.Node]argo.Phase{}
	for _, event := range r.History {
		switch {
		case strings.HasPrefix(event.Action, "argo retry"):
			clear(repaired)
		case event.Object == nil:
		case event.Object.GetKind() == "Pod":
			pods[event.Object.GetName()] = mt.New(nil, event.Object).Evidence[0]
		default:
			c.Workflow, c.Evidence, c.Memory = event.Object.Object, slices.Collect(maps.Values(pods)), mend.Memory{}
			result := mt.Must(c.Judge())
			for node, to := range repaired {
				if now := result.Graph.ByID[node.ID]; now != nil && now.Phase != node.Phase {
					t.Fatalf("%s was made %s, but Argo went on to make it %s", node.Name, to, now.Phase)
				}
			}
			for _, f := range result.Findings {
				if f.Verdict == v1alpha1.VerdictRepair {
					repaired[f.Node] = f.To
				}
			}
		}
	}
	for node, to := range repaired {
		if !slices.Contains(r.Expected[node.Name].WithPods, string(to)) {
			t.Errorf("on the way, %s was wrongly made %s", node.Name, to)
		}
	}
}

// checkDeadDaemons lifts all that a policy can. A daemon died by itself if Argo never marked it
// Succeeded, or if that was the scenario.
func checkDeadDaemons(t *testing.T, name string, r *recordings.Recording) {
	stopped := map[string]bool{}
	for _, event := range r.History {
		if event.Object != nil && event.Object.GetKind() == argo.Kind {
			for id, node := range plain(mt.New(event.Object.Object)).nodes {
				stopped[id] = stopped[id] || node.(mt.Object)["phase"] == "Succeeded"
			}
		}
	}
	dies := strings.Contains(name, "daemon-crash") || strings.Contains(name, "-oom") || strings.Contains(name, "sidecar-crash")
	for _, f := range mt.Must(permissive(mt.New(r.Workflow().Object, r.Pods()...)).Judge()).Findings {
		if f.Node != nil && f.Node.WasDaemon() && f.To == argo.Succeeded && (dies || !stopped[f.Node.ID]) {
			t.Errorf("%s died by itself, and was made Succeeded", f.Node.Name)
		}
	}
}

func permissive(c *mt.Case) *mt.Case {
	c.Policy.Rules.AllowRetryChange = true
	for code := range 256 {
		c.Policy.Rules.DaemonExitCodes = append(c.Policy.Rules.DaemonExitCodes, code)
	}
	return c
}

// state is a Workflow taken apart: its nodes, wherever they were kept, and the rest but for annotations.
type state struct {
	nodes, rest mt.Object
	storage     string
}

func plain(c *mt.Case) state {
	s := state{nodes: c.Nodes(), rest: maps.Clone(c.Workflow), storage: "inline"}
	status, metadata := maps.Clone(mt.At(s.rest, "status")), maps.Clone(mt.At(s.rest, "metadata"))
	if text, ok := status["compressedNodes"].(string); ok {
		workflow := &argo.Workflow{Status: argo.Status{CompressedNodes: text}}
		s.nodes = mt.Decode(mt.Must(nodestore.Load(context.Background(), workflow, nil)).JSON())
		s.storage = "brotli"
		for name, magic := range map[string]string{"gzip": "\x1f\x8b", "zstd": "\x28\xb5\x2f\xfd"} {
			if bytes.HasPrefix(mt.Must(base64.StdEncoding.DecodeString(text)), []byte(magic)) {
				s.storage = name
			}
		}
	}
	s.rest["status"], s.rest["metadata"] = without(status, "nodes", "compressedNodes"), without(metadata, "annotations")
	return s
}

// without also drops nulls, which mean the same as absent fields.
func without(object mt.Object, keys ...string) mt.Object {
	object = maps.Clone(object)
	maps.DeleteFunc(object, func(key string, value any) bool { return value == nil || slices.Contains(keys, key) })
	return object
}

type fatal interface{ Fatalf(string, ...any) }

func same(t fatal, what string, want, got any) {
	if !bytes.Equal(mt.JSON(want), mt.JSON(got)) {
		t.Fatalf("%s (-want +got):\n%s", what, cmp.Diff(want, got))
	}
}

// checkRepair repairs, repeats and undoes, and checks what must hold of any Workflow. It returns the
// repaired state.
func checkRepair(t fatal, c *mt.Case) state {
	before := plain(c)
	mt.Must(c.Repair())
	after := plain(c)
	same(t, "the storage", before.storage, after.storage)
	same(t, "the number of nodes", len(before.nodes), len(after.nodes))
	rest := maps.Clone(after.rest)
	rest["status"] = maps.Clone(mt.At(rest, "status"))
	mt.At(rest, "status")["progress"] = mt.At(before.rest, "status")["progress"]
	rest["status"] = without(mt.At(rest, "status"))
	same(t, "what is outside the nodes", before.rest, rest)
	for id := range before.nodes {
		checkNode(t, mt.At(before.nodes, id), mt.At(after.nodes, id))
	}
	if again, err := c.Repair(); err != nil || again.Patched {
		t.Fatalf("a second repair gave %v, %v", mt.Says(again), err)
	}
	if _, err := c.Undo(); err != nil {
		t.Fatalf("undo: %v", err)
	}
	undone := plain(c)
	same(t, "after undo", before.rest, undone.rest)
	for id := range before.nodes {
		same(t, "after undo", without(mt.At(before.nodes, id)), without(mt.At(undone.nodes, id)))
	}
	return after
}

func checkNode(t fatal, old, node mt.Object) {
	loose := []string{"progress", "resourcesDuration"}
	if node["phase"] != old["phase"] {
		loose = append(loose, "phase", "message", "startedAt", "finishedAt")
		start, _ := node["startedAt"].(string)
		finish, _ := node["finishedAt"].(string)
		if start == "" || finish < start || finish >= "2100" {
			t.Fatalf("%s ran from %q to %q", node["name"], start, finish)
		}
		if !strings.HasPrefix(node["message"].(string), v1alpha1.MessagePrefix) {
			t.Fatalf("%s has the message %q", node["name"], node["message"])
		}
		if node["type"] == "Container" && node["phase"] == "Succeeded" && old["progress"] == "0/1" {
			same(t, "a container's progress", "1/1", node["progress"])
		}
	}
	same(t, "fields that must not change", without(old, loose...), without(node, loose...))
}

package mendtest

import (
	"bytes"
	"context"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/nodestore"
)

// State is a Workflow taken apart: its nodes, wherever they were kept, and the rest but for annotations.
type State struct {
	Nodes, rest Object
	storage     string
}

// Split takes the Workflow apart.
func Split(c *Case) State {
	s := State{Nodes: c.Nodes(), rest: maps.Clone(c.Workflow), storage: "inline"}
	status, metadata := maps.Clone(At(s.rest, "status")), maps.Clone(At(s.rest, "metadata"))
	if text, ok := status["compressedNodes"].(string); ok {
		workflow := &argo.Workflow{Status: argo.Status{CompressedNodes: text}}
		s.Nodes = Decode(Must(nodestore.Load(context.Background(), workflow, nil)).JSON())
		s.storage = "brotli"
		for name, magic := range map[string]string{"gzip": "\x1f\x8b", "zstd": "\x28\xb5\x2f\xfd"} {
			if bytes.HasPrefix(Must(base64.StdEncoding.DecodeString(text)), []byte(magic)) {
				s.storage = name
			}
		}
	}
	s.rest["status"], s.rest["metadata"] = without(status, "nodes", "compressedNodes"), without(metadata, "annotations")
	return s
}

// without also drops nulls, which mean the same as absent fields.
func without(object Object, keys ...string) Object {
	object = maps.Clone(object)
	maps.DeleteFunc(object, func(key string, value any) bool { return value == nil || slices.Contains(keys, key) })
	return object
}

// T is a testing.T or a rapid.T.
type T interface{ Fatalf(string, ...any) }

func same(t T, what string, want, got any) {
	if !bytes.Equal(JSON(want), JSON(got)) {
		t.Fatalf("%s (-want +got):\n%s", what, cmp.Diff(want, got))
	}
}

// CheckRepair repairs, repeats and undoes, and checks what must hold of any Workflow. It returns the
// repaired state.
func CheckRepair(t T, c *Case) State {
	before := Split(c)
	repaired := len(Must(c.Repair()).Written) > 0
	after := Split(c)
	same(t, "the storage", before.storage, after.storage)
	same(t, "the number of nodes", len(before.Nodes), len(after.Nodes))
	rest := maps.Clone(after.rest)
	rest["status"] = maps.Clone(At(rest, "status"))
	At(rest, "status")["progress"] = At(before.rest, "status")["progress"]
	rest["status"] = without(At(rest, "status"))
	same(t, "what is outside the nodes", before.rest, rest)
	for id := range before.Nodes {
		checkNode(t, At(before.Nodes, id), At(after.Nodes, id))
	}
	if again, err := c.Repair(); err != nil || again.Patched {
		t.Fatalf("a second repair gave %v, %v", Says(again), err)
	}
	// With nothing repaired, the ledger may hold only repairs from before a retry, which undo refuses.
	if _, err := c.Undo(); err != nil && repaired {
		t.Fatalf("undo: %v", err)
	}
	undone := Split(c)
	same(t, "after undo", before.rest, undone.rest)
	for id := range before.Nodes {
		same(t, "after undo", without(At(before.Nodes, id)), without(At(undone.Nodes, id)))
	}
	return after
}

func checkNode(t T, old, node Object) {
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

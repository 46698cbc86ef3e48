package mend_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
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
	before := mt.Split(c)
	if _, stalled := mt.Says(mt.Must(c.Judge()))["stalled"]; r.Stalled != nil && stalled != *r.Stalled {
		t.Errorf("stalled = %t", stalled)
	}
	after := mt.CheckRepair(t, c)
	for id := range before.Nodes {
		node := mt.At(before.Nodes, id)
		name, _ := node["name"].(string)
		want := r.Expected[name].WithPods
		if c.Evidence == nil {
			want = r.Expected[name].WorkflowOnly
		}
		if want == nil {
			want = []string{node["phase"].(string)}
		}
		if got := mt.At(after.Nodes, id)["phase"].(string); !slices.Contains(want, got) {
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
			for id, node := range mt.Split(mt.New(event.Object.Object)).Nodes {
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

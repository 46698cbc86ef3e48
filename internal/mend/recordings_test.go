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
	"github.com/wfmend/wfmend/internal/rules"
	"github.com/wfmend/wfmend/test/recordings"
)

func TestRecordings(t *testing.T) {
	for _, name := range recordings.Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := recordings.Load(name)
			whole := func() *mt.Case { return mt.New(r.Workflow().DeepCopy().Object, r.Objects[1:]...) }
			checkReports(t, r, whole())
			alone := func() *mt.Case { return mt.New(r.Workflow().DeepCopy().Object) }
			checkDefault(t, r, whole())
			checkDefault(t, r, alone())
			checkEnd(t, r, accepting(whole()), withPods)
			checkEnd(t, r, accepting(alone()), func(p recordings.Phases) []string { return p.WorkflowOnly })
			checkFrozen(t, r, false)
			if len(r.History) > 0 {
				checkDeadDaemons(t, name, r)
			}
			if len(r.EarlierRuns()) > 0 {
				checkWitnessed(t, r, whole())
				checkFrozen(t, r, true)
			}
		})
	}
}

func accepting(c *mt.Case) *mt.Case {
	c.Policy.Rules.AcceptLikely = true
	return c
}

// checkDefault wants every change to be exactly right, and no daemon made green without its pod.
func checkDefault(t *testing.T, r *recordings.Recording, c *mt.Case) {
	for _, f := range mt.Must(c.Judge()).Findings {
		switch {
		case f.Verdict != v1alpha1.VerdictRepair || endsRed(f):
		case !slices.Contains(witnessed(r.Expected[f.Node.Name]), string(f.To)):
			t.Errorf("by default, with %d pods, %s is made %s", len(c.Evidence), f.Node.Name, f.To)
		case f.Node.WasDaemon() && len(c.Evidence) == 0:
			t.Errorf("%s is made %s without its pod", f.Node.Name, f.To)
		}
	}
}

func endsRed(f rules.Finding) bool {
	return f.Rule == v1alpha1.RuleBlockingGroup && f.Node.Parent == nil && f.To.Bad()
}

func withPods(p recordings.Phases) []string { return p.WithPods }

func witnessed(p recordings.Phases) []string {
	if p.Witnessed == nil {
		return p.WithPods
	}
	return p.Witnessed
}

func checkReports(t *testing.T, r *recordings.Recording, c *mt.Case) {
	reports := map[v1alpha1.Rule]*rules.Finding{}
	for _, f := range mt.Must(c.Judge()).Findings {
		reports[f.Rule] = &f
	}
	for rule, want := range map[v1alpha1.Rule]*bool{v1alpha1.RuleStalled: r.Stalled, v1alpha1.RuleFalseSuccess: r.FalseSuccess} {
		if want != nil && *want != (reports[rule] != nil) {
			t.Errorf("%s: got %v, want %t", rule, reports[rule], *want)
		}
	}
	if stall := reports[v1alpha1.RuleStalled]; stall != nil && r.Cause != "" && string(stall.Reason) != r.Cause {
		t.Errorf("the cause is %q, want %q", stall.Reason, r.Cause)
	}
}

func checkEnd(t *testing.T, r *recordings.Recording, c *mt.Case, allowed func(recordings.Phases) []string) mt.State {
	before, hung := mt.Split(c), mt.At(c.Workflow, "status")["phase"] == "Running"
	after := mt.CheckRepair(t, c)
	for id := range before.Nodes {
		node := mt.At(before.Nodes, id)
		name, _ := node["name"].(string)
		want := allowed(r.Expected[name])
		if want == nil {
			want = []string{node["phase"].(string)}
		}
		if hung {
			want = whileHung(r, name, want, node["phase"].(string))
		}
		if got := mt.At(after.Nodes, id)["phase"].(string); !slices.Contains(want, got) {
			t.Errorf("with %d pods and %d earlier runs, %s is %s, want %v", len(c.Evidence), len(c.Memory.Earlier), name, got, want)
		}
	}
	return after
}

// whileHung widens the right phases of a node in a Workflow that hangs after a retry: the node may stay open, and the
// root may be ended red. TestHowAHungRetryEnds says which of these must happen.
func whileHung(r *recordings.Recording, name string, right []string, phase string) []string {
	if name == r.Workflow().GetName() && len(r.Expected) > 0 {
		return []string{phase, "Failed", "Error"}
	}
	return append(slices.Clone(right), phase)
}

// checkWitnessed wants each group back as Argo last closed it, with Argo's message.
func checkWitnessed(t *testing.T, r *recordings.Recording, c *mt.Case) {
	closed := map[string]mt.Object{}
	for _, run := range r.EarlierRuns() {
		c.Witness(run.Object)
		for id, node := range mt.New(run.Object).Nodes() {
			if node.(mt.Object)["finishedAt"] != nil {
				closed[id] = node.(mt.Object)
			}
		}
	}
	for id, value := range checkEnd(t, r, c, witnessed).Nodes {
		node := value.(mt.Object)
		name, _ := node["name"].(string)
		if r.Expected[name].Witnessed == nil || node["phase"] == "Running" || strings.Contains(node["message"].(string), "wfmend retry") {
			continue
		}
		said, _ := closed[id]["message"].(string)
		if node["startedAt"] != closed[id]["startedAt"] || node["finishedAt"] != closed[id]["finishedAt"] ||
			!strings.Contains(node["message"].(string), said) {
			t.Errorf("got %v, want the times and message of %v", node, closed[id])
		}
	}
}

// checkFrozen stops the history at each step: no node may be repaired that Argo went on to change itself.
func checkFrozen(t *testing.T, r *recordings.Recording, witness bool) {
	c, pods := mt.New(nil), map[string]*argo.Pod{}
	repaired := map[*argo.Node]argo.Phase{}
	for _, event := range r.History {
		switch {
		case strings.HasPrefix(event.Action, "argo retry"), strings.HasPrefix(event.Action, "argo resubmit"):
			clear(repaired)
			if witness {
				c.Witness(c.Workflow)
			}
		case event.Object == nil:
		case event.Object.GetKind() == "Pod":
			pods[event.Object.GetName()] = mt.New(nil, event.Object).Evidence[0]
		default:
			c.Workflow, c.Evidence = event.Object.Object, slices.Collect(maps.Values(pods))
			c.Memory = mend.Memory{Evidence: mend.Evidence{Earlier: c.Memory.Earlier}}
			result := mt.Must(c.Judge())
			for node, to := range repaired {
				switch now := result.Graph.ByID[node.ID]; {
				case now == nil || now.Phase == node.Phase:
				case now.Repaired() && now.Phase == to:
					// The run was recorded beside the operator, which made the same repair.
					delete(repaired, node)
				default:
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
		allowed := r.Expected[node.Name].WithPods
		if witness {
			allowed = witnessed(r.Expected[node.Name])
		}
		if r.Workflow().Object["status"].(mt.Object)["phase"] == "Running" {
			allowed = whileHung(r, node.Name, allowed, string(node.Phase))
		}
		if !slices.Contains(allowed, string(to)) {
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
	c.Policy.Rules.AllowRetryChange, c.Policy.Rules.AcceptLikely = true, true
	for code := range 256 {
		c.Policy.Rules.DaemonExitCodes = append(c.Policy.Rules.DaemonExitCodes, code)
	}
	return c
}

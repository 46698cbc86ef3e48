package engine_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/engine"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
)

// firstRuns gives the states that Argo stored before any user's action. It leaves out those with a
// maxDuration or an unsupported feature, which Damage does not trust, and those with a stop, for which it needs a Past.
func firstRuns(visit func(name string, v version)) {
	for name, runs := range recordedRuns() {
		for _, v := range runs[0] {
			neverPasses := v.definition.Unsupported(v.graph) != "" || slices.ContainsFunc(v.graph.Nodes, v.definition.LimitsRetryTime)
			if v.undisturbed() && !neverPasses && !v.workflow.Resubmitted() {
				visit(name, v)
			}
		}
	}
}

func (v version) damage() string {
	firstRun := engine.Past{ReplacedInItsRun: map[*argo.Node]bool{}}
	for _, node := range v.graph.Nodes {
		firstRun.ReplacedInItsRun[node] = node.NextAttempt() != nil
	}
	return engine.NewState(v.graph, v.definition).Damage(firstRun)
}

func TestWhatAFirstRunLeavesIsSound(t *testing.T) {
	// In these, Argo damages the graph without any retry.
	want := []string{
		"v3.7.1/nested-output-error-hang", "v3.7.1/shape-inline",
		"v4.1.2/evicted-then-called-deleted", "v4.1.2/evicted-then-called-deleted-attempt",
		"v4.1.2/hang-unlinked-handled", "v4.1.2/hang-unlinked-omitted",
		"v4.1.2/nested-output-error-hang", "v4.1.2/retry-hangs-end-output-error", "v4.1.2/retry-hangs-end-second-cause",
		"v4.1.2/retry-hangs-error-in-steps", "v4.1.2/retry-hangs-error-rollback", "v4.1.2/retry-hangs-inherited-error",
		"v4.1.2/retry-hangs-nested-error-excused", "v4.1.2/retry-hangs-nested-error-status",
		"v4.1.2/retry-hangs-own-error-reopened", "v4.1.2/retry-hangs-remade-attempt", "v4.1.2/retry-hangs-suspend-error-excused",
		"v4.1.2/retry-hangs-two-kinds-in-dag", "v4.1.2/retry-hangs-two-kinds-status", "v4.1.2/retry-hangs-erased-end",
	}
	// In these, timing decides which steps an error over an output cuts short.
	want = append(want,
		"v4.1.2/retry-hangs-error-spares-sibling", "v4.1.2/retry-hangs-old-outputs", "v4.1.2/retry-hangs-output-error-attempt",
		"v4.1.2/retry-hangs-output-error-excused", "v4.1.2/retry-hangs-output-error-rollback",
	)
	// In these, the order of its links makes a DAG inherit a failure that is excused where it happened.
	want = append(want, "v4.1.2/retry-hangs-closed-link-order-green", "v4.1.2/retry-hangs-closed-link-order-inner", "v4.1.2/retry-hangs-inherited-restart")
	slices.Sort(want)
	states, damaged := 0, map[string]string{}
	firstRuns(func(name string, v version) {
		states++
		if damage := v.damage(); damage != "" {
			damaged[name] = damage
		}
	})
	if got := slices.Sorted(maps.Keys(damaged)); !slices.Equal(got, want) || states < 500 {
		t.Errorf("of %d states, these are damaged: %q\nwant only %q", states, damaged, want)
	}
}

func TestNothingIsOutdatedInAFirstRun(t *testing.T) {
	daemons := 0
	for name, runs := range recordedRuns() {
		for _, v := range runs[0] {
			if slices.ContainsFunc(v.graph.Nodes, (*argo.Node).WasDaemon) {
				daemons++
			}
			if outdated := engine.NewState(v.graph, v.definition).Outdated(); len(outdated) > 0 && !v.workflow.Resubmitted() {
				t.Errorf("in %s, %q is outdated", name, outdated[0].Name)
				break
			}
		}
	}
	if daemons < 100 {
		t.Errorf("only %d states have a daemon", daemons)
	}
}

// edited gives the version with its stored nodes changed.
func (v version) edited(edit func(nodes mt.Object)) version {
	nodes := mt.Decode(v.workflow.Status.Nodes)
	edit(nodes)
	graph := mt.Must(argo.NewGraph(mt.JSON(nodes)))
	return version{v.workflow, graph, mt.Must(argo.NewDefinition(v.workflow, graph))}
}

func unlink(nodes mt.Object, node *argo.Node) {
	for _, before := range node.Previous {
		mt.At(nodes, before.ID)["children"] = slices.DeleteFunc(slices.Clone(before.Children), func(id string) bool { return id == node.ID })
	}
}

// counts reports a node that lies in no hook, and in no attempt that another has replaced.
func counts(node *argo.Node) bool {
	return node == nil || node.Role != argo.RoleHook && node.NextAttempt() == nil && counts(node.Parent)
}

// passed reports a pod that has succeeded, and that Argo has since gone past.
func passed(node *argo.Node) bool {
	isStep := node.Type == argo.TypePod && node.Role == argo.RoleStep && node.Phase == argo.Succeeded
	return isStep && (node.Parent.Phase == argo.Succeeded || follower(node) != nil)
}

// follower returns a pod that Argo has started after this one, in the same template.
func follower(node *argo.Node) *argo.Node {
	for _, next := range node.Next {
		if next.Type == argo.TypeStepGroup && len(next.Next) > 0 {
			next = next.Next[0]
		}
		if next.Type == argo.TypePod && next.Role == argo.RoleStep && next.Boundary == node.Boundary && !next.StartedAt.IsZero() {
			return next
		}
	}
	return nil
}

// Each change is one that a retry can make, and is made to every node that it fits.
func TestAnyChangeToAFirstRunIsDamage(t *testing.T) {
	changes := []struct {
		name string
		fits func(version, *argo.Node) bool
		edit func(mt.Object, *argo.Node)
	}{{
		name: "a step is deleted",
		fits: func(_ version, node *argo.Node) bool { return passed(node) },
		edit: func(nodes mt.Object, node *argo.Node) {
			unlink(nodes, node)
			delete(nodes, node.ID)
		},
	}, {
		name: "a step runs again",
		fits: func(_ version, node *argo.Node) bool { return passed(node) },
		edit: func(nodes mt.Object, node *argo.Node) { mt.At(nodes, node.ID)["phase"] = argo.Running },
	}, {
		name: "a step has run again",
		fits: func(_ version, node *argo.Node) bool { return passed(node) && follower(node) != nil },
		edit: func(nodes mt.Object, node *argo.Node) {
			mt.At(nodes, node.ID)["startedAt"] = argo.FormatTime(follower(node).StartedAt.Add(time.Second))
		},
	}, {
		name: "a step has failed since",
		fits: func(v version, node *argo.Node) bool {
			return passed(node) && !engine.Handled(v.definition, node, argo.Failed) && (node.Parent.Type != argo.TypeDAG || len(node.Next) == 0)
		},
		edit: func(nodes mt.Object, node *argo.Node) { mt.At(nodes, node.ID)["phase"] = argo.Failed },
	}, {
		name: "a task that is due is Omitted",
		fits: func(v version, node *argo.Node) bool {
			return passed(node) && node.Parent.Type == argo.TypeDAG && v.definition.Step(node).Depends == ""
		},
		edit: func(nodes mt.Object, node *argo.Node) { mt.At(nodes, node.ID)["phase"] = argo.Omitted },
	}, {
		name: "the links to a task are cut",
		fits: func(_ version, node *argo.Node) bool {
			return node.Role == argo.RoleStep && node.Parent.Type == argo.TypeDAG && node.Parent.Phase.Open()
		},
		edit: unlink,
	}, {
		name: "a step belongs to no template",
		fits: func(_ version, node *argo.Node) bool { return node.Type == argo.TypePod && node.Role == argo.RoleStep },
		edit: func(nodes mt.Object, node *argo.Node) { mt.At(nodes, node.ID)["name"] = node.Name + "-renamed" },
	}}
	made := map[string]int{}
	firstRuns(func(name string, v version) {
		if v.damage() != "" {
			return
		}
		for _, change := range changes {
			for _, node := range v.graph.Nodes {
				if !counts(node) || !change.fits(v, node) {
					continue
				}
				made[change.name]++
				if v.edited(func(nodes mt.Object) { change.edit(nodes, node) }).damage() == "" {
					t.Errorf("%s: it passes as sound after this at %s: %s", name, node.Name, change.name)
				}
			}
		}
	})
	for _, change := range changes {
		if made[change.name] < 20 {
			t.Errorf("made only %d times: %s", made[change.name], change.name)
		}
	}
}

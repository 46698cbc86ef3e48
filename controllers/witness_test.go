package controllers

import (
	"encoding/base64"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/internal/repair"
	"github.com/wfmend/wfmend/internal/watch"
	"github.com/wfmend/wfmend/internal/witness"
	"github.com/wfmend/wfmend/test/recordings"
)

var run = key{Namespace: "team", Name: "run"}

// untilCrash is the history of crashedSidecar up to the first end of a container, which is the sidecar's.
func untilCrash(recording *recordings.Recording) (events []recordings.Event, crashedAt time.Time) {
	for i, event := range recording.History {
		if event.Object.GetKind() != "Pod" {
			continue
		}
		if pod := mt.Must(argo.DecodePod(mt.JSON(event.Object.Object))); len(pod.Ended) > 0 {
			return recording.History[:i+1], pod.Ended[0].FinishedAt
		}
	}
	panic("no container ends")
}

func (s *simulation) node(key key, nameSuffix string) *argo.Node {
	graph := mt.Must(argo.NewGraph(mt.Must(argo.DecodeWorkflow(s.stored(key))).Status.Nodes))
	return graph.Nodes[slices.IndexFunc(graph.Nodes, func(node *argo.Node) bool { return strings.HasSuffix(node.Name, nameSuffix) })]
}

func (s *simulation) expectHeldDaemon() {
	s.t.Helper()
	s.wait(time.Minute)
	s.equal("the daemon", s.node(run, ".db").Phase, argo.Failed)
	s.equal("held", s.metric("wfmend_findings", "died-first"), 1)
}

func TestAnObjectionIsInTheLedgerWithinSecondsAndSurvivesARestart(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.optIn("team")
		s.start()
		recording := recordings.LoadAged(crashedSidecar, -time.Minute)
		events, crashedAt := untilCrash(recording)
		s.replay(run, events[:len(events)-1])
		s.wait(time.Until(crashedAt))
		before := mt.Decode(s.stored(run))
		s.replay(run, events[len(events)-1:])
		s.wait(4 * time.Second)
		s.equal("objections in the ledger", len(s.ledger(run).Holds), 1)

		after := mt.Decode(s.stored(run))
		delete(mt.At(after, "metadata", "annotations"), v1alpha1.LedgerAnnotation)
		mt.At(after, "metadata")["resourceVersion"] = mt.At(before, "metadata")["resourceVersion"]
		if diff := cmp.Diff(before, after); diff != "" {
			t.Errorf("more than the ledger changed: %s", diff)
		}

		s.deletePods()
		s.wait(time.Minute)
		s.stop()
		s.put(run, recording.Workflow())
		s.start()
		s.expectHeldDaemon()
		s.equal("patches", len(s.sent("patch", "team")), 1)
		s.equal("Events", len(s.sent("event", "team")), 0)
	})
}

func TestACrashFromBeforeTheStartIsRecordedByTheSweep(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.optIn("team")
		events, _ := untilCrash(recordings.LoadAged(crashedSidecar, 0))
		s.replay(run, events)
		s.start()
		s.wait(time.Second)
		s.equal("objections in the ledger", len(s.ledger(run).Holds), 1)
	})
}

func TestAPodIsNotForgottenHoweverLongTheWatchOfWorkflowsLags(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.optIn("team")
		s.start()
		s.wait(time.Second)
		s.edit(func() { s.lagging = true })
		s.replay(run, recordings.LoadAged(crashedSidecar, time.Minute).History)
		s.wait(time.Hour)
		s.edit(func() { s.lagging = false })
		s.deliver()
		s.expectHeldDaemon()
	})
}

func TestWhatWasOnlyObservedIsRecordedOnceItsRuleMayWrite(t *testing.T) {
	for name, modes := range map[string][2]func(*simulation){
		"label": {
			func(s *simulation) { s.setMode("team", v1alpha1.ModeObserve) },
			func(s *simulation) { s.setMode("team", ""); s.wait(time.Second); s.optIn("team") },
		},
		"policy": {
			func(s *simulation) { s.optIn("team"); s.setPolicy(`{"rules":{"daemonTeardown":"Observe"}}`) },
			func(s *simulation) { s.setPolicy(`{}`) },
		},
	} {
		simulate(t, func(s *simulation) {
			observe, repair := modes[0], modes[1]
			observe(s)
			s.start()
			events, _ := untilCrash(recordings.LoadAged(crashedSidecar, 0))
			s.replay(run, events)
			s.deletePods()
			s.wait(time.Minute)
			s.equal(name+": patches while observing", len(s.sent("patch", "team")), 0)
			repair(s)
			s.wait(time.Second)
			s.equal(name+": objections in the ledger", len(s.ledger(run).Holds), 1)
		})
	}
}

func TestAStrandedGroupGetsBackWhatItHadBeforeTheRetry(t *testing.T) {
	for name, test := range map[string]struct {
		// beforeRetry and inRetry disturb the operator.
		beforeRetry, inRetry func(*simulation)
	}{
		"undisturbed":             {func(*simulation) {}, func(*simulation) {}},
		"seen only by a sweep":    {func(s *simulation) { s.stop(); s.start() }, func(*simulation) {}},
		"restarted in mid-retry":  {func(*simulation) {}, func(s *simulation) { s.stop(); s.start() }},
		"observed, then repaired": {func(s *simulation) { s.setMode("team", v1alpha1.ModeObserve) }, func(s *simulation) { s.optIn("team") }},
	} {
		for recorded, stranded := range map[string][]string{
			"v4.1.2/retry-dag":       {".group(0)"},
			"v3.7.1/retry-taskgroup": {".group(0)", ".group(0).flaky"},
		} {
			t.Run(name+"/"+recorded, func(t *testing.T) {
				simulate(t, func(s *simulation) {
					history := recordings.LoadAged(recorded, time.Second).History
					retry := slices.IndexFunc(history, func(e recordings.Event) bool { return strings.HasPrefix(e.Action, "argo retry") })
					reset := retry + slices.IndexFunc(history[retry:], func(e recordings.Event) bool { return e.Object != nil && e.Object.GetKind() == argo.Kind })
					s.optIn("team")
					s.start()
					s.replay(run, history[:retry])
					want := map[string]*argo.Node{}
					for _, group := range stranded {
						want[group] = s.node(run, group)
					}
					test.beforeRetry(s)
					s.wait(time.Second)
					s.replay(run, history[retry:reset+1])
					s.wait(time.Second)
					test.inRetry(s)
					s.replay(run, history[reset+1:])
					s.wait(time.Second)

					repairs := repair.ByNode(s.ledger(run))
					for group, was := range want {
						is := s.node(run, group)
						s.equal(group, []any{is.Phase, is.StartedAt, is.FinishedAt}, []any{was.Phase, was.StartedAt, was.FinishedAt})
						s.equal(group+" basis", repairs[is.ID].Basis, v1alpha1.BasisWitnessed)
					}
				})
			})
		}
	}
}

func TestAPodThatLosesItsOwnerIsForgotten(t *testing.T) {
	seen := witness.New(nil)
	events := &workflowEvents{cache: &handlers{fakeCluster: newFakeCluster()}, witness: seen, states: &states{}}
	workflow := &watch.Workflow{Identity: watch.Identity{Key: run, UID: "workflow"}}
	owned := &watch.Pod{Identity: watch.Identity{UID: "pod"}, Pod: &argo.Pod{NodeID: "node", WorkflowUID: workflow.UID}}
	orphan := &watch.Pod{Identity: owned.Identity, Pod: &argo.Pod{NodeID: "node"}}
	events.podChanged(nil, owned, false)
	events.podChanged(owned, orphan, false)
	events.workflowChanged(workflow, nil, false)
	events.podChanged(orphan, nil, false)
	if left := len(seen.Pods(workflow.UID)) + len(seen.Pods("")); left != 0 {
		t.Errorf("%d pods are left", left)
	}
}

// crowded is a Failed Workflow whose groups take three quarters of a MiB in the witness.
func crowded() *unstructured.Unstructured {
	workflow := recordings.LoadAged("v4.1.2/retry-dag", time.Second).EarlierRuns()[0]
	nodes, random := mt.At(workflow.Object, "status", "nodes"), rand.NewChaCha8([32]byte{})
	root := mt.At(nodes, "retry-dag")
	for i := range 2000 {
		group, noise := maps.Clone(root), make([]byte, 384)
		mt.Must(random.Read(noise))
		id := fmt.Sprint("group", i)
		group["id"], group["name"], group["message"], group["children"], group["outboundNodes"] = id, id, base64.StdEncoding.EncodeToString(noise), nil, nil
		nodes[id] = group
	}
	return workflow
}

func TestATenantThatFillsTheWitnessLosesOnlyItsOwnRuns(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.setMode("observed", v1alpha1.ModeObserve)
		s.optIn("team")
		s.start()
		s.putMany("observed", 46, crowded())
		s.wait(time.Minute)
		history := recordings.LoadAged("v4.1.2/retry-dag", time.Second).History
		s.play(history, 100*time.Millisecond)
		s.wait(time.Minute)
		s.equal("the basis", s.ledger(run).Repairs[0].Basis, v1alpha1.BasisWitnessed)
		s.equal("runs were dropped", []bool{s.metric("wfmend_dropped_runs_total", "observed") > 0, s.metric("wfmend_dropped_runs_total", "team") > 0},
			[]bool{true, false})
	})
}

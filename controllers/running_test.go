package controllers

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wfmend/wfmend/internal/argo"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/test/recordings"
)

// putRecorded stores the last state of a recording's pods, and of its Workflow under this key.
func (s *simulation) putRecorded(owner key, recording *recordings.Recording) {
	var events []recordings.Event
	for _, pod := range recording.Pods() {
		pod = pod.DeepCopy()
		pod.SetName(owner.Name + "-" + pod.GetName())
		events = append(events, recordings.Event{Object: pod})
	}
	s.replay(owner, append(events, recordings.Event{Object: recording.Workflow()}))
}

func (s *simulation) requestsIn(namespace string) (verbs []string) {
	for _, r := range locked(s.fakeCluster, func() []request { return slices.Clone(s.requests) }) {
		if r.key.Namespace == namespace {
			verbs = append(verbs, r.verb)
		}
	}
	return verbs
}

func TestAThousandStepsThatRunForHoursCostNoRequest(t *testing.T) {
	simulate(t, func(s *simulation) {
		recording := recordings.LongStep(0)
		for i := range 1000 {
			s.putRecorded(key{Namespace: "team", Name: fmt.Sprint("w", i)}, recording)
		}
		s.optIn("team")
		s.start()
		s.wait(5 * time.Hour)
		s.equal("requests", s.requestsIn("team"), []string{"list"})
		s.stop()
		s.start()
		s.wait(time.Hour)
		s.equal("requests after a restart", s.requestsIn("team"), []string{"list", "list"})
		s.equal("Workflows", s.metric("wfmend_workflows"), 1000)
	})
}

func TestAPodThatGetsIntoTroubleIsNoticedAlthoughItsWorkflowDoesNotChange(t *testing.T) {
	for reason, trouble := range map[string]func(*simulation){
		"pod-cannot-start": func(s *simulation) {
			pod := recordings.LoadAged("v4.1.2/pod-image-missing", time.Hour).Pods()[0]
			pod.SetName(run.Name + "-" + pod.GetName())
			s.replay(run, []recordings.Event{{Object: pod}})
		},
		"pod-unnoticed": (*simulation).deletePods,
	} {
		simulate(t, func(s *simulation) {
			s.optIn("team")
			s.start()
			s.putRecorded(run, recordings.LongStep(0))
			s.wait(time.Hour)
			s.equal("requests while the pod works", s.requestsIn("team"), []string{"list", "get"})
			trouble(s)
			s.wait(11 * time.Minute)
			s.equal(reason, s.metric("wfmend_findings", "stalled", reason), 1)
			s.equal("the watch was checked with a request", len(s.sent("pods", "team")) > 0, true)
		})
	}
}

func TestAPodThatTheWatchLacksIsLookedUpBeforeAStallIsReported(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.optIn("team")
		s.start()
		s.wait(time.Second)
		watching := locked(s.fakeCluster, func() []*handlers { return s.handlers })
		s.edit(func() { s.handlers = nil })
		s.putRecorded(run, recordings.LongStep(0))
		s.edit(func() { s.handlers = watching })
		s.merge(run, `{"metadata":{"labels":{"touched":"yes"}}}`)
		s.wait(time.Hour)
		s.equal("its pods were read", len(s.sent("pods", "team")) > 0, true)
		s.equal("Events", s.eventsOf(run), []string{})
	})
}

func TestAWorkflowThatIsNotRunningIsJudgedAgainWhenItsTimeIsUp(t *testing.T) {
	for name, reason := range map[string]string{"gc-pod-refused": "stuck-deleting", "unclaimed-instance-id": "not-started"} {
		for _, swept := range []bool{false, true} {
			simulate(t, func(s *simulation) {
				s.optIn("team")
				workflow := recordings.LoadAged("v4.1.2/"+name, 0).Workflow()
				now := argo.FormatTime(time.Now())
				metadata := mt.At(workflow.Object, "metadata")
				if metadata["deletionTimestamp"] != nil {
					metadata["deletionTimestamp"] = now
				} else {
					metadata["creationTimestamp"] = now
				}
				if !swept {
					s.start()
				}
				s.put(run, workflow)
				if swept {
					s.start()
				}
				s.wait(time.Minute)
				s.equal(name+": Events at first", s.eventsOf(run), []string{})
				s.wait(10 * time.Minute)
				s.equal(name+": later", s.metric("wfmend_findings", reason), 1)
			})
		}
	}
}

func TestAQueuedWorkflowIsJudgedAgainOnceNoOtherIsRunning(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.optIn("team")
		s.start()
		recording, running := recordings.LoadAged("v4.1.2/queued-behind-finished", 0), key{Namespace: "other", Name: "running"}
		for _, object := range recording.Objects[1:] {
			if object.GetKind() == argo.Kind {
				s.put(key{Namespace: "other", Name: object.GetName()}, object)
			}
		}
		s.put(running, recordings.LongStep(0).Workflow())
		queued := recording.Workflow()
		mt.At(queued.Object, "metadata")["creationTimestamp"] = argo.FormatTime(time.Now())
		s.put(run, queued)
		s.wait(time.Hour)
		s.equal("Events while another runs", s.eventsOf(run), []string{})
		s.remove(running)
		s.wait(handOverTime + time.Second)
		s.equal("not started", s.metric("wfmend_findings", "not-started"), 1)
	})
}

// crashBesideBacklogs has three namespaces drain backlogs at five repairs a second, and then a sidecar crash in
// a Workflow that changes every two seconds.
func (s *simulation) crashBesideBacklogs() {
	s.options.RepairsPerSecond = 5
	s.intercept(func(ctx context.Context, r request) error { return sleepUntil(ctx, r.at.Add(20*time.Millisecond)) })
	for _, namespace := range []string{"a", "b", "c"} {
		s.putMany(namespace, 200, faulty())
	}
	s.optIn("a", "b", "c", "team")
	s.start()
	events, crashedAt := untilCrash(recordings.LoadAged(crashedSidecar, -time.Minute))
	s.replay(run, events[:len(events)-1])
	s.wait(time.Until(crashedAt))
	s.replay(run, events[len(events)-1:])
	for i := range 2 {
		s.wait(2 * time.Second)
		s.merge(run, fmt.Sprintf(`{"status":{"message":"update %d"}}`, i))
	}
	s.equal("the backlogs are still draining", s.metric("wfmend_pending_workflows") > 100, true)
	s.equal("objections before the rate limit allows one", len(s.ledger(run).Holds), 0)
}

func TestAnObjectionIsWrittenWithinSecondsWhileBacklogsUseUpTheRateLimit(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.crashBesideBacklogs()
		s.wait(2 * time.Second)
		s.merge(run, `{"status":{"message":"another update"}}`)
		s.wait(time.Second)
		s.equal("objections in the ledger", len(s.ledger(run).Holds), 1)
		s.equal("patches", len(s.sent("patch", "team")), 1)
	})
}

func TestAShutdownWritesEvidenceAndNoFurtherRepair(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.crashBesideBacklogs()
		patches := len(s.sent("patch", "a"))
		s.stop()
		s.equal("objections in the ledger", len(s.ledger(run).Holds), 1)
		s.equal("patches of a backlog", len(s.sent("patch", "a")), patches)
		s.noErrorsLogged()
	})
}

func TestAShutdownWritesEvidenceThatWasWaitingOutABackoff(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.optIn("team")
		s.intercept(refusingIn("team"))
		events, _ := untilCrash(recordings.LoadAged(crashedSidecar, 0))
		s.replay(run, events)
		s.start()
		s.wait(5 * time.Minute)
		s.intercept(nil)
		s.stop()
		s.equal("objections in the ledger", len(s.ledger(run).Holds), 1)
	})
}

func TestAHangIsFreedOnceArgosControllerIsSeenAtWorkOnAnotherWorkflow(t *testing.T) {
	const started = `{"metadata":{"labels":{"workflows.argoproj.io/phase":"Running"}}}`
	const completed = `{"metadata":{"labels":{"workflows.argoproj.io/completed":"true"}}}`
	for name, test := range map[string]struct {
		namespace, labels, change string
		repaired                  int
	}{
		"another starts":           {"team", `{}`, started, 1},
		"another completes":        {"team", `{"workflows.argoproj.io/phase":"Running"}`, completed, 1},
		"another is retried":       {"team", `{"workflows.argoproj.io/phase":"Failed"}`, started, 0},
		"one in another namespace": {"other", `{}`, started, 0},
	} {
		simulate(t, func(s *simulation) {
			other := key{Namespace: test.namespace, Name: "other"}
			s.put(other, &unstructured.Unstructured{Object: mt.Object{"metadata": mt.Object{"labels": mt.Decode([]byte(test.labels))}}})
			hung := recordings.LoadAged("v4.1.2/retry-hangs-exhausted", 0).Workflow()
			hung.SetLabels(nil) // Before 4.0, no label shows that the controller has seen a retry.
			s.put(run, hung)
			s.optIn("team", "other")
			s.start()
			s.wait(time.Hour)
			s.equal(name+": repaired without a sign", s.repaired(run), 0)
			s.merge(other, test.change)
			s.wait(2 * time.Second)
			s.equal(name+": repaired", s.repaired(run), test.repaired)
		})
	}
}

func TestAHangIsFreedOnTimeAlthoughADaemonHasEndedInALongRun(t *testing.T) {
	for steps := 18; steps < 24; steps++ {
		simulate(t, func(s *simulation) {
			s.optIn("team")
			s.start()
			for _, pod := range recordings.LoadAged("v4.1.2/retry-hangs-omitted-daemon", time.Hour).Pods() {
				s.replay(run, []recordings.Event{{Object: pod}})
			}
			for range steps {
				moving := recordings.LoadAged("v4.1.2/retry-hangs-exhausted", 0).Workflow()
				mt.At(moving.Object, "spec")["suspend"] = true
				s.put(run, moving)
				s.wait(10 * time.Second)
			}
			s.put(run, recordings.LoadAged("v4.1.2/retry-hangs-exhausted", 0).Workflow())
			s.wait(32 * time.Second)
			s.equal(fmt.Sprint("repaired after ", steps, " steps"), s.repaired(run), 1)
		})
	}
}

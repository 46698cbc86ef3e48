package controllers

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/test/recordings"
)

func (s *simulation) merge(key key, patch string) {
	mt.Must(s.update(key, func(stored []byte) ([]byte, error) { return jsonpatch.MergePatch(stored, []byte(patch)) }))
}

func (s *simulation) eventsOf(key key) []string {
	return locked(s.fakeCluster, func() []string { return s.events[key] })
}

func (s *simulation) policyStatus() (status v1alpha1.RepairPolicyStatus) {
	mt.Must(0, runtime.DefaultUnstructuredConverter.FromUnstructured(mt.At(s.Policy("team").DeepCopy().Object, "status"), &status))
	return status
}

func TestACompletionCostsOneReadAndOnePatchAndThenNothing(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.optIn("team")
		s.start()
		s.wait(time.Second)
		s.put(run, faulty())
		s.wait(48 * time.Hour)
		s.equal("reads and patches", []int{len(s.sent("get", "team")), len(s.sent("patch", "team"))}, []int{1, 1})
		s.equal("Events", s.eventsOf(run), []string{"Repaired"})
		s.equal("Workflows", s.metric("wfmend_workflows", "team"), 1)
		s.remove(run)
		s.wait(time.Second)
		s.equal("Workflows after the deletion", s.metric("wfmend_workflows", "team"), 0)
		s.equal("missed", s.metric("wfmend_missed_total"), 0)
	})
}

func TestAFailedReadBacksOffAndIsMadeGood(t *testing.T) {
	for _, verb := range []string{"list", "get", "pods"} {
		simulate(t, func(s *simulation) {
			s.intercept(func(_ context.Context, r request) error {
				if r.verb == verb {
					return errors.New("unavailable")
				}
				return nil
			})
			s.put(run, faulty())
			s.optIn("team")
			s.start()
			s.wait(10 * time.Minute)
			s.atMost("tries of "+verb, len(s.sent(verb, "team")), 30)
			s.equal("errors counted", s.metric("wfmend_repair_errors_total", "read"), len(s.sent(verb, "team")))
			s.equal("repairs without "+verb, s.repaired(run), 0)
			s.intercept(nil)
			s.wait(maxBackoff + time.Second)
			s.equal("repairs", s.repaired(run), 1)
		})
	}
}

func TestAFreshCompletionGoesBeforeItsNamespacesBacklog(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.putMany("team", 200, faulty())
		s.optIn("team")
		s.start()
		s.wait(time.Second)
		s.put(run, faulty())
		s.wait(300 * time.Millisecond)
		s.equal("repaired", s.repaired(run), 1)
	})
}

func TestAPatchThatLandsLateIsReportedOnce(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.put(run, faulty())
		s.optIn("team")
		s.start()
		s.wait(time.Second)
		repaired := s.stored(run)
		s.stop()

		// This operator's first patch is the same, and lands only when its third is under way.
		s.remove(run)
		s.put(run, faulty())
		ledger := mt.Must(v1alpha1.ParseLedger(mt.Must(argo.DecodeMetadata(repaired)).Annotations[v1alpha1.LedgerAnnotation]))
		ledger.Repairs[0].At, ledger.Run = time.Now().UTC(), mt.Must(argo.DecodeWorkflow(repaired)).Run()
		landed := mt.Decode(repaired)
		mt.At(landed, "metadata", "annotations")[v1alpha1.LedgerAnnotation] = mt.Must(ledger.Encode())
		s.intercept(func(ctx context.Context, r request) error {
			if r.verb != "patch" {
				return nil
			}
			if len(s.sent("patch", "team")) < 1+3 {
				return sleepUntil(ctx, r.at.Add(time.Hour))
			}
			_, err := s.update(run, func([]byte) ([]byte, error) { return mt.JSON(landed), nil })
			return err
		})
		s.start()
		s.wait(time.Hour)
		s.equal("patches", len(s.sent("patch", "team")), 1+3)
		s.equal("counted", s.metric("wfmend_repairs_total"), 1)
	})
}

func TestAWorkflowThatGoesDuringItsPatchIsMissedOnlyIfThePatchWas(t *testing.T) {
	for verb, missed := range map[string]int{"patch": 1, "event": 0} {
		simulate(t, func(s *simulation) {
			s.intercept(func(_ context.Context, r request) error {
				if r.verb == verb {
					s.remove(run)
					time.Sleep(time.Second)
				}
				return nil
			})
			s.optIn("team")
			s.start()
			s.put(run, faulty())
			s.wait(time.Minute)
			s.equal("missed and repaired", []int{s.metric("wfmend_missed_total"), s.metric("wfmend_repairs_total")}, []int{missed, 1 - missed})
			s.equal("Workflows", s.metric("wfmend_workflows"), 0)
			s.noErrorsLogged()
		})
	}
}

func TestARunningWorkflowIsReadWhenItsQuietTimeIsUpAndNotOnEachUpdate(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.put(run, recordings.LoadAged(stalling, 0).Workflow())
		s.optIn("team")
		s.start()
		for i := range 120 {
			s.wait(time.Second)
			s.merge(run, fmt.Sprintf(`{"status":{"message":"update %d"}}`, i))
		}
		s.equal("reads", len(s.sent("get", "team")), 0)
		s.wait(time.Minute - time.Second)
		s.equal("Events before the quiet time is up", s.eventsOf(run), []string{})
		s.wait(2 * time.Second)
		s.equal("stalled", s.metric("wfmend_findings", "stalled"), 1)
		s.merge(run, `{"status":{"message":"no move"}}`)
		s.wait(time.Hour)
		s.equal("Events", s.eventsOf(run), []string{"stalled"})
		s.equal("log lines", len(logLines("Found a wrong status")), 1)
	})
}

func TestAnObservedRepairTurnsTooOldByTheClockAlone(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.put(run, faulty())
		s.setMode("team", v1alpha1.ModeObserve)
		s.start()
		s.wait(23 * time.Hour)
		s.equal("repairable", s.metric("wfmend_findings", "observe", "repair"), 1)
		s.wait(time.Hour + time.Second)
		s.equal("too old", s.metric("wfmend_findings", "too-old"), 1)
		s.equal("writes", len(s.sent("patch", "team"))+len(s.sent("event", "team")), 0)
	})
}

func TestAPolicysStatusFollowsTheFindingsAndHasAHeartbeat(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.optIn("team")
		s.start()
		s.setPolicy(`{"suspend":true}`)
		s.putMany("team", 3, faulty())
		s.put(run, recordings.LoadAged(stalling, time.Hour).Workflow())
		s.wait(3 * time.Second)
		status := s.policyStatus()
		s.equal("status", []any{status.Mode, status.Conditions[0].Reason, status.Findings}, []any{"observe", "Suspended", "{3 0 1}"})

		s.wait(time.Hour)
		s.equal("writes in an hour", len(s.sent("status", "team")), 1+12)
		s.equal("the heartbeat is recent", time.Since(s.policyStatus().LastHeartbeatTime.Time) < v1alpha1.HeartbeatPeriod, true)
		s.equal("the condition's time", s.policyStatus().Conditions[0].LastTransitionTime, status.Conditions[0].LastTransitionTime)
	})
}

func TestAPolicyThatIsSuspendedWhileAWriteWaitsStopsIt(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.options.RepairsPerSecond = 0.1
		s.putMany("team", 4, faulty())
		s.optIn("team")
		s.start()
		s.wait(time.Second)
		s.setPolicy(`{"suspend":true}`)
		s.wait(time.Hour)
		s.equal("patches", len(s.sent("patch", "team")), 1)
		s.equal("observed", s.metric("wfmend_findings", "observe"), 3)
		s.noErrorsLogged()
	})
}

func TestATimestampYearsAheadDoesNotHideAHang(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.put(run, recordings.LoadAged(stalling, time.Hour).Workflow())
		s.merge(run, fmt.Sprintf(`{"status":{"nodes":{%q:{"finishedAt":"2040-01-01T00:00:00Z"}}}}`, s.node(run, "nested-output-error-hang").ID))
		s.optIn("team")
		s.start()
		s.wait(time.Second)
		s.merge(run, `{"status":{"message":"no move"}}`)
		s.wait(time.Minute)
		s.equal("stalled", s.metric("wfmend_findings", "stalled"), 1)
		s.equal("warnings", len(logLines("2040-01-01T00:00:00Z, which lies in the future")), 1)
	})
}

func TestAFalseSuccessIsAnnouncedOnceUnlessItIsOldAndIsNoStall(t *testing.T) {
	simulate(t, func(s *simulation) {
		old := key{Namespace: "team", Name: "retry-plain"}
		fresh := key{Namespace: "other", Name: old.Name}
		for key, age := range map[key]time.Duration{old: 25 * time.Hour, fresh: time.Second} {
			s.put(key, recordings.LoadAged("v4.1.2/retry-plain", age).Workflow())
			s.merge(key, `{"status":{"nodes":{"retry-plain":{"phase":"Failed"}}}}`)
		}
		s.optIn("team", "other")
		s.start()
		s.setPolicy(`{}`)
		s.wait(time.Second)
		s.merge(fresh, `{"metadata":{"labels":{"touched":"yes"}}}`)
		s.wait(time.Minute)
		s.equal("findings", s.metric("wfmend_findings", "false-success", "report"), 2)
		s.equal("Events", [][]string{s.eventsOf(fresh), s.eventsOf(old)}, [][]string{{"false-success"}, {}})
		s.equal("the policy's counts", s.policyStatus().Findings, v1alpha1.FindingCounts{})
		s.equal("patches", len(s.sent("patch", "other")), 0)
	})
}

func TestAnUpdateDuringTheTryThatEndsABackoffIsNotLost(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.intercept(func(_ context.Context, r request) error {
			if r.verb == "event" {
				s.merge(run, `{"metadata":{"labels":{"`+v1alpha1.SkipLabel+`":"true"}}}`)
			}
			if r.verb == "patch" && len(s.sent("patch", "team")) < 5 {
				return errors.New("unavailable")
			}
			return nil
		})
		s.optIn("team")
		s.start()
		s.put(run, faulty())
		s.wait(5 * time.Second)
		s.equal("repaired", s.repaired(run), 1)
		s.equal("counted and pending, once it is skipped", []int{s.metric("wfmend_workflows"), s.metric("wfmend_pending_workflows")}, []int{0, 0})
	})
}

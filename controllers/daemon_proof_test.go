package controllers

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/internal/repair"
	"github.com/wfmend/wfmend/test/recordings"
)

// simulateDefaults is simulate for an operator that repairs only what is proven.
func simulateDefaults(t *testing.T, test func(*simulation)) {
	simulate(t, func(s *simulation) {
		s.options.Policy.Rules.AcceptLikely = false
		test(s)
	})
}

// play replays events with a pause after each.
func (s *simulation) play(events []recordings.Event, pause time.Duration) {
	for _, event := range events {
		s.replay(run, []recordings.Event{event})
		s.wait(pause)
	}
}

// untilFlip cuts a history after the update in which Argo marks a daemon Failed.
func untilFlip(history []recordings.Event) []recordings.Event {
	return history[:1+slices.IndexFunc(history, func(event recordings.Event) bool {
		return event.Object != nil && event.Object.GetKind() == argo.Kind && strings.Contains(string(mt.JSON(event.Object.Object["status"])), `"phase":"Failed"`)
	})]
}

var timestamps = regexp.MustCompile(`20\d\d-\d\d-\d\dT[\d:]{8}Z`)

// withSkew moves every time in the status of the daemon's pod, as a machine with a wrong clock would.
func withSkew(history []recordings.Event, skew time.Duration) []recordings.Event {
	for _, event := range history {
		if event.Object != nil && strings.Contains(event.Object.GetName(), "-db-") && event.Object.Object["status"] != nil {
			event.Object.Object["status"] = mt.Decode(timestamps.ReplaceAllFunc(mt.JSON(event.Object.Object["status"]), func(text []byte) []byte {
				return []byte(argo.FormatTime(mt.Must(time.Parse(time.RFC3339, string(text))).Add(skew)))
			}))
		}
	}
	return history
}

func TestAProofIsInTheLedgerAtOnceAndOutlastsThePodAndTheOperator(t *testing.T) {
	simulateDefaults(t, func(s *simulation) {
		s.optIn("team")
		s.start()
		recording := recordings.LoadAged(stoppedDaemon, time.Minute)
		events := untilFlip(recording.History)
		s.play(events[:len(events)-1], 2*time.Second)
		s.equal("patches while Argo's record is right", len(s.sent("patch", "team")), 0)
		s.play(events[len(events)-1:], 100*time.Millisecond)
		s.equal("proofs in the ledger", len(s.ledger(run).Stops), 1)

		s.stop()
		s.deletePods()
		s.put(run, recording.Workflow())
		s.start()
		s.wait(time.Minute)
		s.equal("the daemon", s.node(run, ".db").Phase, argo.Succeeded)
		s.equal("its basis", s.ledger(run).Repairs[0].Basis, v1alpha1.BasisInferred)
	})
}

func TestADaemonThatNobodySawEndIsOnlyLikely(t *testing.T) {
	simulateDefaults(t, func(s *simulation) {
		s.optIn("team")
		s.put(run, recordings.LoadAged(stoppedDaemon, time.Minute).Workflow())
		s.start()
		s.wait(time.Minute)
		s.equal("held", s.metric("wfmend_findings", "likely"), 1)
		s.equal("patches", len(s.sent("patch", "team")), 0)
		s.setPolicy(`{"acceptLikely":true}`)
		s.wait(time.Minute)
		s.equal("its basis", s.ledger(run).Repairs[0].Basis, v1alpha1.BasisAssumed)
	})
}

func TestTheOrderOfEventsMakesUpForAWrongClock(t *testing.T) {
	for _, test := range []struct {
		recording string
		skew      time.Duration
		want      argo.Phase
	}{
		{"v4.1.2/daemon-crash-last-moment", 2 * time.Second, argo.Failed},
		{"v4.1.2/daemon-crash-last-moment", 5 * time.Second, argo.Failed},
		{crashedSidecar, 20 * time.Second, argo.Failed},
		{crashedSidecar, -5 * time.Second, argo.Failed},
		{stoppedDaemon, -2 * time.Second, argo.Succeeded},
		{stoppedDaemon, -5 * time.Second, argo.Succeeded},
		{"v4.1.2/daemon-podgc", -3 * time.Second, argo.Succeeded},
		{"v4.1.2/daemon-podgc", -5 * time.Second, argo.Succeeded},
		{"v4.1.2/daemon-no-podgc", -5 * time.Second, argo.Succeeded},
	} {
		// Without a pause, the operator reads the Workflow only when all is over.
		for _, pause := range []time.Duration{0, time.Second} {
			t.Run(test.recording+" "+test.skew.String()+" "+pause.String(), func(t *testing.T) {
				simulateDefaults(t, func(s *simulation) {
					s.optIn("team")
					s.setPolicy(`{"acceptLikely":` + map[argo.Phase]string{argo.Failed: "true", argo.Succeeded: "false"}[test.want] + `}`)
					s.start()
					s.wait(time.Second)
					history := withSkew(recordings.LoadAged(test.recording, time.Minute).History, test.skew)
					if pause == 0 {
						s.replay(run, history)
					} else {
						s.play(history, pause)
					}
					s.wait(time.Minute)
					s.equal("the daemon", s.node(run, ".db").Phase, test.want)
					s.equal("false successes", len(logLines("false-success")), 0)
				})
			})
		}
	}
}

func TestNoEvidenceIsWrittenWhileArgoMayBeStoppingADaemon(t *testing.T) {
	simulateDefaults(t, func(s *simulation) {
		s.optIn("team")
		s.start()
		events := untilFlip(recordings.LoadAged(stoppedDaemon, time.Minute).History)
		flipped := events[len(events)-1].Object
		mt.At(flipped.Object, "status", "nodes")["other"] = mt.Object{
			"id": "other", "name": "other", "type": "Pod", "phase": "Running", "daemoned": true, "podIP": "10.0.0.1",
		}
		s.play(events, time.Second)
		s.equal("patches beside a running daemon", len(s.sent("patch", "team")), 0)
		delete(mt.At(flipped.Object, "status", "nodes"), "other")
		s.put(run, flipped)
		s.wait(time.Minute)
		s.equal("proofs once it has gone", len(s.ledger(run).Stops), 1)
	})
}

func TestEvidenceThatDoesNotFitIsLoggedAndCounted(t *testing.T) {
	simulateDefaults(t, func(s *simulation) {
		s.optIn("team")
		s.start()
		events := untilFlip(recordings.LoadAged(stoppedDaemon, time.Minute).History)
		flipped := events[len(events)-1].Object.Object
		mt.At(flipped, "spec")["padding"] = strings.Repeat("x", repair.MaxWorkflowBytes-len(mt.JSON(flipped))-200)
		s.play(events, time.Second)
		s.wait(time.Minute)
		s.equal("patches", len(s.sent("patch", "team")), 0)
		s.equal("errors", s.metric("wfmend_repair_errors_total", "too-large"), 1)
		s.equal("lines in the log", len(logLines("Evidence does not fit")), 1)
	})
}

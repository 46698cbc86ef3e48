package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/database"
	"github.com/wfmend/wfmend/internal/fairqueue"
	"github.com/wfmend/wfmend/internal/mend"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/internal/nodestore"
	"github.com/wfmend/wfmend/internal/source"
)

func refusingIn(namespace string) func(context.Context, request) error {
	return func(_ context.Context, r request) error {
		if r.key.Namespace == namespace && (r.verb == "patch" || r.verb == "dry-run") {
			return errors.Join(mend.ErrRefused, apierrors.NewForbidden(argo.Workflows.GroupResource(), r.key.Name, errors.New("denied")))
		}
		return nil
	}
}

func sleepUntil(ctx context.Context, end time.Time) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(time.Until(end)):
		return nil
	}
}

func TestRefusedWorkflowsBackOffAndAnotherNamespaceIsServed(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.optIn("refusing", "other")
		s.intercept(refusingIn("refusing"))
		refused := s.putMany("refusing", 20, faulty())
		s.start()
		s.wait(time.Second)
		others := s.putMany("other", 25, faulty())
		s.wait(3 * time.Second)
		s.equal("repairs in the other namespace", s.repaired(others...), 25)

		s.wait(2 * time.Minute)
		before := len(s.sent("patch", "refusing"))
		for range 6 {
			s.put(refused[0], faulty()) // An update does not reset the backoff.
			s.wait(10 * time.Second)
		}
		s.equal("patches in a minute", len(s.sent("patch", "refusing"))-before, 2*20)
		s.equal("counted refusals", s.metric("wfmend_repair_errors_total", "forbidden"), len(s.sent("patch", "refusing")))

		s.intercept(nil)
		s.wait(maxBackoff + time.Second)
		s.equal("repairs once they are allowed", s.repaired(refused...), 20)
	})
}

func TestARefusedPatchAddsOneRowToArgosTable(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.intercept(refusingIn("team"))
		var keys []key
		for i := range 6 {
			keys = append(keys, key{Namespace: "team", Name: fmt.Sprint("w", i)})
			s.putOffloaded(keys[i])()
		}
		s.optIn("team")
		s.start()
		s.wait(time.Hour)
		rows := func() int { return locked(s.fakeCluster, func() int { return len(s.rows) }) }
		s.equal("rows after an hour of refusals", rows(), 6+6)

		s.intercept(nil)
		s.wait(time.Minute)
		s.equal("repairs", s.repaired(keys...), 6)
		s.equal("rows, since Argo may be collecting the old ones", rows(), 6+6+6)
	})
}

func TestAWebhookThatHangsDelaysOnlyItsNamespace(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.optIn("hanging", "other")
		s.intercept(func(ctx context.Context, r request) error {
			if r.verb == "patch" && r.key.Namespace == "hanging" {
				return sleepUntil(ctx, r.at.Add(time.Hour))
			}
			return nil
		})
		s.start()
		s.putMany("hanging", 50, faulty())
		s.put(key{Namespace: "hanging", Name: "compressed"}, compressed(faulty()))
		for i := range 20 {
			s.wait(7 * time.Second)
			small, large := key{Namespace: "other", Name: fmt.Sprint("small", i)}, key{Namespace: "other", Name: fmt.Sprint("large", i)}
			s.put(small, faulty())
			s.put(large, compressed(faulty()))
			s.wait(500 * time.Millisecond)
			s.equal("repairs within half a second", s.repaired(small, large), 2)
		}
	})
}

func TestNoNamespaceTakesTheWholeCapOnRearchives(t *testing.T) {
	simulate(t, func(s *simulation) {
		lookalike := withArchiving(faulty(), argo.ArchivingPending)
		mt.At(lookalike.Object, "metadata", "annotations")[v1alpha1.LedgerAnnotation] = `{"version":1}`
		archived := withArchiving(faulty(), argo.ArchivingDone)
		s.putMany("outside", 100, lookalike)
		s.putMany("observed", 100, lookalike)
		s.setMode("observed", v1alpha1.ModeObserve)
		s.optIn("first", "second")
		first := s.putMany("first", 120, archived)
		s.start()
		s.wait(time.Minute)
		s.equal("repairs in the first namespace", s.repaired(first...), 50)
		s.equal("held", s.metric("wfmend_findings", "first", "archiving"), 70)
		reads := len(s.sent("get", "first"))

		for i := range 100 {
			s.put(key{Namespace: "first", Name: fmt.Sprint("lookalike", i)}, lookalike)
		}
		second := s.putMany("second", 30, archived)
		s.wait(time.Minute)
		s.equal("repairs in the second", s.repaired(second...), 25)
		s.equal("reads of Workflows that wait", len(s.sent("get", "first"))-reads-100, 0)

		s.remove(second[slices.IndexFunc(second, func(k key) bool { return s.repaired(k) == 1 })])
		s.wait(2 * time.Second)
		s.equal("patches once a place is free", len(s.sent("patch", "second")), 26)
	})
}

func TestASingleNamespaceInstallHasTheWholeCap(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.options.Namespace, s.options.MaxRearchives = "only", 5
		s.optIn("only")
		keys := s.putMany("only", 8, withArchiving(faulty(), argo.ArchivingDone))
		s.start()
		s.wait(time.Minute)
		s.equal("repairs", s.repaired(keys...), 5)
		s.equal("outstanding", s.metric("wfmend_rearchives_outstanding"), 5)
	})
}

func TestABacklogThatOptsOutDelaysNobody(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.putMany("leaving", 1000, faulty())
		others := s.putMany("other", 10, faulty())
		s.optIn("leaving")
		s.start()
		s.wait(time.Second)
		s.setMode("leaving", "")
		s.optIn("other")
		patches, reads := len(s.sent("patch", "leaving")), len(s.sent("get", "leaving"))
		s.wait(time.Second)
		s.equal("repairs in the other namespace", s.repaired(others...), 10)
		s.wait(time.Minute)
		s.equal("patches after the opt-out", len(s.sent("patch", "leaving")), patches)
		s.equal("reads after the opt-out", len(s.sent("get", "leaving")), reads)
		s.equal("pending", s.metric("wfmend_pending_workflows"), 0)
		s.noErrorsLogged()
	})
}

func TestTheRateLimitHoldsWhenTheAPIServerComesBackFromAStall(t *testing.T) {
	for _, stalled := range []string{"get", "patch", "event"} {
		simulate(t, func(s *simulation) {
			keys := s.putMany("team", 200, faulty())
			s.optIn("team")
			s.start()
			s.wait(time.Second)
			end := time.Now().Add(20 * time.Second)
			s.intercept(func(ctx context.Context, r request) error {
				if r.verb == stalled {
					return sleepUntil(context.WithoutCancel(ctx), end)
				}
				return nil
			})
			s.wait(time.Minute)
			patches := s.sent("patch", "team")
			const perSecondWithBurst = 20 + 3
			for i := range len(patches) - perSecondWithBurst {
				if span := patches[i+perSecondWithBurst].at.Sub(patches[i].at); span < time.Second {
					t.Fatalf("with each %s stalled, %d patches were sent within %s", stalled, perSecondWithBurst+1, span)
				}
			}
			s.equal("repairs", s.repaired(keys...), 200)
		})
	}
}

// The server shares its time between the patches under way, and needs five seconds for each.
func TestLargeWorkflowsMakeSteadyProgressOnASlowAPIServer(t *testing.T) {
	for _, namespaces := range []int{1, 12} {
		simulate(t, func(s *simulation) {
			var underWay atomic.Int64
			s.intercept(func(ctx context.Context, r request) (err error) {
				if r.verb == "patch" {
					underWay.Add(1)
					defer underWay.Add(-1)
					for step := 0; step < 50 && err == nil; step++ {
						err = sleepUntil(ctx, time.Now().Add(time.Duration(underWay.Load())*100*time.Millisecond))
					}
				}
				return err
			})
			large := faulty()
			mt.At(large.Object, "spec")["padding"] = strings.Repeat("x", 1<<20)
			var keys []key
			for i := range 12 {
				keys = append(keys, key{Namespace: fmt.Sprint("team", i%namespaces), Name: fmt.Sprint("w", i)})
				s.put(keys[i], large)
				s.optIn(keys[i].Namespace)
			}
			s.start()
			s.wait(62 * time.Second)
			s.equal("repairs", s.repaired(keys...), 12)
			s.noErrorsLogged()
		})
	}
}

func TestASweepOfCompressedWorkflowsTakesFewReconciles(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.options.MaxRearchives = 0
		keys := s.putMany("team", 1000, compressed(withArchiving(faulty(), argo.ArchivingDone)))
		s.optIn("team")
		s.start()
		before := reconciles()
		s.wait(2 * time.Minute)
		s.equal("repairs and reads", []int{s.repaired(keys...), len(s.sent("get", "team"))}, []int{1000, 1000})
		s.atMost("reconciles", reconciles()-before, 3000)
	})
}

func TestAMissingRowIsReadAgain(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.optIn("team")
		s.start()
		late, lost := key{Namespace: "team", Name: "late"}, key{Namespace: "team", Name: "lost"}
		insertLate := s.putOffloaded(late)
		s.wait(3 * time.Second)
		insertLate()
		s.wait(time.Second)
		s.equal("repaired after three seconds without a row", s.repaired(late), 1)
		s.noErrorsLogged()

		insertLost := s.putOffloaded(lost)
		s.wait(time.Hour)
		s.equal("unreadable after an hour", s.metric("wfmend_unreadable_workflows"), 1)
		s.equal("errors logged", len(logLines(`"error":`)), 1)
		insertLost()
		s.wait(maxBackoff)
		s.equal("repaired even then", s.repaired(lost), 1)
		s.equal("unreadable", s.metric("wfmend_unreadable_workflows"), 0)
	})
}

func TestOffloadedWorkflowsWaitForTheDatabaseWithoutBeingRead(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.intercept(func(_ context.Context, r request) error {
			if r.verb == "database" {
				return nodestore.ErrUnavailable
			}
			return nil
		})
		offloaded, other := key{Namespace: "team", Name: "offloaded"}, key{Namespace: "team", Name: "compressed"}
		s.putOffloaded(offloaded)()
		s.put(other, compressed(faulty()))
		s.optIn("team")
		s.start()
		s.wait(time.Second)
		reads := len(s.sent("get", "team"))
		s.wait(time.Hour)
		s.equal("the compressed one is repaired", s.repaired(other), 1)
		s.equal("reads during the outage", len(s.sent("get", "team")), reads)
		s.equal("database up", s.metric("wfmend_database_up"), 0)
		s.intercept(nil)
		s.wait(database.ProbePeriod + 2*time.Second)
		s.equal("the offloaded one is repaired", s.repaired(offloaded), 1)
	})
}

// A leader that wakes from a freeze goes on working beside its successor until it notices its lost Lease.
func TestTwoLeadersReportEachRepairOnce(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.options.RepairsPerSecond = 0
		s.intercept(func(ctx context.Context, r request) error { return sleepUntil(ctx, r.at.Add(10*time.Millisecond)) })
		keys := s.putMany("team", 4, faulty())
		s.optIn("team")
		woken, successor := s.start(), s.start()
		s.wait(time.Minute)
		s.equal("patches, of which half conflict", len(s.sent("patch", "team")), 2*len(keys))
		s.equal("counted", woken.metric("wfmend_repairs_total")+successor.metric("wfmend_repairs_total"), len(keys))
		s.equal("logged", len(logLines("Repaired a node")), len(keys))
		s.equal("Events", len(s.sent("event", "team")), len(keys))
		s.noErrorsLogged()
	})
}

func hangingIn(prefix, verb string) func(context.Context, request) error {
	return func(ctx context.Context, r request) error {
		if r.verb == verb && strings.HasPrefix(r.key.Namespace, prefix) {
			return sleepUntil(ctx, r.at.Add(time.Hour))
		}
		return sleepUntil(ctx, r.at.Add(10*time.Millisecond))
	}
}

func TestANewNamespaceGetsItsTurnHoweverManyOthersHang(t *testing.T) {
	for name, test := range map[string]struct {
		namespaces int
		verb       string
		workflow   func() *unstructured.Unstructured
		within     time.Duration
	}{
		"nine, in patches":            {9, "patch", faulty, 2 * time.Second},
		"nine, in reads":              {9, "pods", faulty, 2 * time.Second},
		"four, with compressed ones":  {4, "patch", func() *unstructured.Unstructured { return compressed(faulty()) }, 2 * source.RequestTimeout},
		"more than there are workers": {fairqueue.Workers + 5, "patch", faulty, 2 * source.RequestTimeout},
	} {
		simulate(t, func(s *simulation) {
			s.intercept(hangingIn("hanging", test.verb))
			s.start()
			for i := range test.namespaces {
				s.optIn(fmt.Sprint("hanging", i))
				s.wait(time.Second)
				s.putMany(fmt.Sprint("hanging", i), 6, test.workflow())
			}
			s.wait(2 * time.Minute)
			backlog := s.putMany("new", 20, test.workflow())
			s.optIn("new")
			s.wait(test.within)
			s.equal(name+": repairs", s.repaired(backlog...), 20)
		})
	}
}

func TestAWriteThatFailsGoesBehindItsNamespacesFreshWork(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.intercept(func(ctx context.Context, r request) error {
			if r.verb == "patch" && r.key != run {
				return sleepUntil(ctx, r.at.Add(time.Hour))
			}
			return nil
		})
		s.optIn("team")
		s.start()
		s.putMany("team", 20, faulty())
		s.wait(5 * time.Minute)
		s.put(run, faulty())
		s.wait(source.RequestTimeout)
		s.equal("repaired", s.repaired(run), 1)
	})
}

func TestAShutdownFinishesAQuickPatchAndLeavesOneThatHangs(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.intercept(hangingIn("hanging", "patch"))
		s.optIn("hanging", "team")
		s.start()
		s.putMany("hanging", 10, faulty())
		s.wait(time.Second)
		s.put(run, faulty())
		for len(s.sent("patch", "team")) == 0 {
			s.wait(time.Millisecond)
		}
		began := time.Now()
		s.stop()
		s.equal("the shutdown took", time.Since(began), shutdownGrace)
		s.equal("Events of the quick one", s.eventsOf(run), []string{"Repaired"})
	})
}

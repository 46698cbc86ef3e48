package operator_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/test/harness"
)

// pause holds a request until the test resumes it, or ends.
func pause(t *testing.T, reached chan<- struct{}, resume <-chan struct{}) {
	close(reached)
	select {
	case <-resume:
	case <-t.Context().Done():
	}
}

func TestAnotherWriterBetweenOurReadAndOurPatchLosesNothing(t *testing.T) {
	for name, test := range map[string]struct {
		interfere func(*rig)
		repairs   float64
	}{
		"a label":        {func(r *rig) { r.Patch("w", `{"metadata":{"labels":{"theirs":"yes"}}}`) }, 1},
		"the skip label": {func(r *rig) { r.Patch("w", `{"metadata":{"labels":{"theirs":"yes","wfmend.io/skip":"true"}}}`) }, 0},
		"evidence of a crash": {func(r *rig) {
			crashed := labelled(fresh(stoppedDaemon, "w"), "theirs", "yes")
			harness.Node(crashed, ".db")["progress"] = "0/1"
			r.Put(crashed)
		}, 0},
		"argo retry": {func(r *rig) {
			r.Patch("w", `{"metadata":{"labels":{"theirs":"yes","`+argo.CompletedLabel+`":null}},"status":{"phase":"Running","finishedAt":null}}`)
		}, 0},
		"a new Workflow of that name": {func(r *rig) {
			r.remove("w")
			r.Put(labelled(fresh("v4.1.2/daemon-crash-dag", "w"), "theirs", "yes"))
		}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, v1alpha1.ModeRepair).start()
			var once sync.Once
			reached, resume := make(chan struct{}), make(chan struct{})
			r.proxy.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
				if isWorkflowPatch(request) && strings.HasSuffix(request.URL.Path, "/w") {
					once.Do(func() { pause(t, reached, resume) })
				}
				next.ServeHTTP(w, request)
			})
			r.Put(fresh(stoppedDaemon, "w"))
			harness.Await(t, "the patch", reached)
			test.interfere(r)
			close(resume)
			r.settle()
			equal(t, "their label", r.Get("w").GetLabels()["theirs"], "yes")
			equal(t, "repairs", r.repairs(), test.repairs)
			equal(t, "repaired", r.phase("w", ".db") == "Succeeded", test.repairs == 1)
			equal(t, "errors", r.Metric("wfmend_repair_errors_total"), 0)
			equal(t, "errors logged", strings.Join(r.errorsLogged(), ""), "")
		})
	}
}

func TestAStaleCopyFromTheServersCacheIsNotRepaired(t *testing.T) {
	r := newRig(t, v1alpha1.ModeRepair)
	r.Put(fresh(stoppedDaemon, "w"))
	// A namespace's first patch is tried as a dry run, so another Workflow takes that turn.
	r.Put(fresh(strandedGroup, "first"))
	var once sync.Once
	reached, resume := make(chan struct{}), make(chan struct{})
	r.proxy.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if !strings.HasSuffix(request.URL.Path, "/w") || !request.URL.Query().Has("resourceVersion") {
			next.ServeHTTP(w, request)
			return
		}
		stale := httptest.NewRecorder()
		next.ServeHTTP(stale, request)
		once.Do(func() { pause(t, reached, resume) })
		w.Header().Set("Content-Type", "application/json")
		_, _ = stale.Body.WriteTo(w)
	})
	r.start()
	harness.Await(t, "the read from the cache", reached)
	r.AwaitMetric(1, "wfmend_repairs_total", r.Label())
	patches, repairs := r.patches(), r.repairs()
	crashed := fresh(stoppedDaemon, "w")
	harness.Node(crashed, ".db")["progress"] = "0/1"
	r.Put(crashed)
	close(resume)
	r.settle()
	equal(t, "patches tried", r.patches(), patches+1)
	equal(t, "repairs", r.repairs(), repairs)
	equal(t, "phase", r.phase("w", ".db"), "Failed")
}

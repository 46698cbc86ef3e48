package mend_test

import (
	"testing"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/test/recordings"
)

func TestARunKeepsTheParametersWithWhichItWasFirstSeen(t *testing.T) {
	c := mt.New(recordings.Load("v4.1.2/retry-hangs-exhausted").EarlierRuns()[0].Object)
	mender := mend.Mender{Source: c, Now: func() time.Time { return c.Now }, WatchedPods: func(*argo.Workflow) []*argo.Pod { return nil }}
	checksum := func() string {
		parameters, _ := mt.Must(argo.DecodeWorkflow(mt.JSON(c.Workflow))).Checksums()
		return parameters
	}
	asEnded := checksum()
	mt.Must(mender.Judge(t.Context(), mt.JSON(c.Workflow), c.Policy, &c.Memory))

	c.Merge(`{"spec":{"arguments":{"parameters":[{"name":"code","value":"7"}]}}}`)
	mt.Must(mender.Judge(t.Context(), mt.JSON(c.Workflow), c.Policy, &c.Memory))

	if runs := c.Memory.Earlier; len(runs) != 1 || runs[0].Parameters != asEnded || checksum() == asEnded {
		t.Errorf("remembered %+v, want one run with %q, which is no longer %q", runs, asEnded, checksum())
	}
}

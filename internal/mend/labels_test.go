package mend_test

import (
	"strings"
	"testing"
	"time"

	"github.com/wfmend/wfmend/internal/mend"
	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/internal/nodestore"
)

func TestAStepGroupKeepsItsNameForTheEventOnceTheGraphIsShed(t *testing.T) {
	c := mt.Load("daemon-crash-exit1")
	mender := &mend.Mender{Source: c, Now: func() time.Time { return c.Now }, Reservation: nodestore.NewBudget(nil).Reservation()}
	r := mt.Must(mender.Repair(t.Context(), mt.JSON(c.Workflow), c.Policy, &c.Memory))
	if label := r.Graph.ByID[r.Written[0].Node].Label(); !strings.HasPrefix(label, "step group 2 of ") {
		t.Errorf("it is called %q", label)
	}
}

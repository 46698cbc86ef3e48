package retry_test

import (
	"strings"
	"testing"

	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/internal/retry"
)

// The step group after "work5" has succeeded only because continueOn excused what the stop did to it.
func TestAStoppedStepRunsAgainUnlessAPodSucceededAfterIt(t *testing.T) {
	const work5, work6 = ".steps4[0].work5", ".steps4[1].work6"
	for name, test := range map[string]struct {
		exitCode, next string
		runsAgain      bool
	}{
		"killed by the signal":    {"143", "Failed", true},
		"it handled the signal":   {"1", "Failed", true},
		"the next step succeeded": {"143", "Succeeded", false},
	} {
		c := mt.Load("v3.6.19/stop-excused-twice")
		c.Node(work5)["outputs"] = mt.Object{"exitCode": test.exitCode}
		c.Node(work6)["phase"] = test.next
		if runs := summary(mt.Must(retry.New(input(c)))); strings.Contains(runs, "work5=") != test.runsAgain {
			t.Errorf("%s: runs %s", name, runs)
		}
	}
}

package retry_test

import (
	"strings"
	"testing"

	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/internal/retry"
)

func TestWhatTheLastRetryGotWrong(t *testing.T) {
	const retried = `"2027-01-15T12:05:00Z"`
	lost := `{w.ingest(1).transform: null, w.ingest(1): {message: "wfmend: was Running"}}`
	for name, test := range map[string]struct {
		c    *mt.Case
		want string
	}{
		"never retried, with a daemon":     {migration("Succeeded"), "at risk: postgres"},
		"never retried, with missing work": {merged(etl(), `status: {nodes: `+lost+`}`), ""},
		"it lost its work":                 {merged(etl(), `status: {startedAt: `+retried+`, nodes: `+lost+`}`), "lost ingest(1).transform"},
		"it was stopped before its work":   {merged(etl(), `{spec: {shutdown: Stop}, status: {startedAt: `+retried+`, nodes: `+lost+`}}`), ""},
		"it ran without its daemon": {
			merged(migration("Succeeded"), `status: {startedAt: `+retried+`, nodes: {"w[3].test": {startedAt: `+retried+`}}}`), "test without postgres",
		},
		"it ran with its daemon": {
			merged(migration("Succeeded"), `status: {startedAt: `+retried+`, nodes: {"w[3].test": {startedAt: `+retried+`}, "w[1].postgres": {startedAt: `+retried+`}}}`), "at risk: postgres",
		},
	} {
		damage, got := mt.Must(retry.New(input(test.c))).Damage(), ""
		if len(damage.Lost) > 0 {
			got = "lost " + strings.Join(damage.Lost, ", ")
		}
		for _, victim := range damage.Victims {
			got += victim.Step + " without " + strings.Join(damage.Daemons, ", ")
		}
		if got == "" && len(damage.AtRisk) > 0 {
			got = "at risk: " + strings.Join(damage.AtRisk, ", ")
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

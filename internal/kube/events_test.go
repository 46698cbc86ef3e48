package kube

import (
	"strings"
	"testing"

	"github.com/wfmend/wfmend/api/v1alpha1"
)

func TestAdviceSurvivesALongNoteAndItsCommandIsNeverCut(t *testing.T) {
	long := strings.Repeat("é", maxNoteBytes)
	for name, test := range map[string]struct {
		advice v1alpha1.Advice
		ending string
	}{
		"no command":    {v1alpha1.Advice{Text: "Wait."}, "é. Wait."},
		"short command": {v1alpha1.Advice{Text: "Stop it.", Command: "argo stop w"}, "é. Stop it. Run: argo stop w"},
		"long command":  {v1alpha1.Advice{Text: "Stop it.", Command: long}, "é. Stop it. `wfmend explain` prints the command."},
	} {
		if note := withAdvice(long, &test.advice); len(note) > maxNoteBytes || !strings.HasSuffix(note, test.ending) {
			t.Errorf("%s: got %d bytes that end with %q", name, len(note), note[len(note)-60:])
		}
	}
}

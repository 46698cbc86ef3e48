package cli

import (
	"fmt"

	"al.essio.dev/pkg/shellescape"
)

// likelyLine says how many findings are held as likely, why, and how to repair them. It is empty for none.
func (j *Job) likelyLine(count int) string {
	if count == 0 {
		return ""
	}
	verb := "are"
	if count == 1 {
		verb = "is"
	}
	return fmt.Sprintf("%s %s likely but unproven, mostly because a pod or an earlier run is gone. To repair without that proof, run: %s",
		plural(count, "held finding"), verb, j.acceptCommand())
}

// acceptCommand repairs the Workflows that this job selects, with what is likely.
func (j *Job) acceptCommand() string {
	words := []string{"wfmend", "repair"}
	if _, inArchive := j.store.(*Archive); inArchive {
		words = []string{"wfmend", "archive", "repair"}
	}
	words = append(append(words, "--accept-likely"), j.Query.Names...)
	if len(j.Query.Names) == 0 && j.files == nil {
		words = append(words, "--all")
	}
	return shellescape.QuoteCommand(append(words, j.SelectionFlags...))
}

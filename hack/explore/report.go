package main

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/wfmend/wfmend/test/explore/oracle"
)

const progressInterval = 20 * time.Second

// report counts the findings, and shows the progress on standard error.
type report struct {
	mu      sync.Mutex
	release string
	// total counts all scenarios. Of those that are over, some are judged and the rest broken.
	total, judged, broken, harmed int
	counts                        map[oracle.Outcome]int
	began, shown                  time.Time
}

func newReport() *report { return &report{counts: map[oracle.Outcome]int{}} }

func (r *report) begin(release string, total int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.release, r.total, r.began = release, total, time.Now()
	fmt.Fprintf(os.Stderr, "There are %d scenarios.\n", total)
}

func (r *report) add(folder string, findings []oracle.Finding, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		r.broken++
		fmt.Fprintf(os.Stderr, "%s could not be run: %v\n", folder, err)
		return
	}
	r.judged++
	for _, finding := range findings {
		r.counts[finding.Outcome]++
	}
	finding := worst(findings)
	if finding.Outcome.Severity > oracle.Counted {
		fmt.Fprintf(os.Stderr, "%s: %.300s\n", folder, describe(finding))
	}
	if finding.Outcome.Severity == oracle.Harm {
		r.harmed++
	}
	if over := r.judged + r.broken; time.Since(r.shown) > progressInterval || over == r.total {
		r.shown = time.Now()
		fmt.Fprintf(os.Stderr, "[%d/%d] after %s, %d with harm\n", over, r.total, time.Since(r.began).Round(time.Second), r.harmed)
	}
}

// table is Markdown. It leaves out the outcomes that did not occur, and ends with the number of scenarios with harm.
func (r *report) table() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var text strings.Builder
	fmt.Fprintf(&text, "\n| Argo | %s |\n|---|---|\n", r.release)
	row := func(name string, count int) { fmt.Fprintf(&text, "| %s | %d |\n", name, count) }
	row("scenarios", r.judged)
	if r.broken > 0 {
		row("scenarios that could not be run", r.broken)
	}
	for _, outcome := range oracle.Outcomes {
		switch {
		case r.counts[outcome] == 0:
		case outcome.Severity == oracle.Harm:
			row("HARM: "+outcome.Name, r.counts[outcome])
		default:
			row(outcome.Name, r.counts[outcome])
		}
	}
	row("scenarios with harm", r.harmed)
	return text.String()
}

func (r *report) verdict() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.harmed > 0:
		return fmt.Errorf("wfmend did harm in %d of %d scenarios", r.harmed, r.judged)
	case r.broken > 0:
		return fmt.Errorf("%d of %d scenarios could not be run", r.broken, r.total)
	}
	return nil
}

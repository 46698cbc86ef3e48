package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/wfmend/wfmend/test/explore/history"
	"github.com/wfmend/wfmend/test/explore/oracle"
)

// timeline tells a history for a person: what changed when, with each finding under its event.
func timeline(h *history.History, findings []oracle.Finding) string {
	var text strings.Builder
	tell(&text, h.Events, findings)
	for _, twin := range h.Twins {
		fmt.Fprintf(&text, "\nThe %s twin of run %d:\n", twin.Kind, twin.Run)
		tell(&text, twin.Events, nil)
	}
	return text.String()
}

func tell(text *strings.Builder, events []history.Event, findings []oracle.Finding) {
	workflow := &history.Workflow{}
	pods := map[string]history.Path{}
	for at, event := range events {
		var lines []string
		switch event.Type {
		case history.WorkflowWritten:
			lines, workflow = changes(workflow, event.Workflow), event.Workflow
		case history.PodCreated:
			pods[event.Pod] = event.Path
		case history.PodEnded:
			lines = []string{fmt.Sprintf("the pod of %s: %s", pods[event.Pod], event.Fate)}
		case history.CommandStarted:
			lines = []string{"$ " + event.Command}
		case history.CommandEnded:
			if event.Failed || strings.HasPrefix(event.Command, "wfmend") {
				lines = strings.Split(strings.TrimSpace(event.Output), "\n")
			}
		case history.Rested:
			lines = []string{"== " + string(event.Rest)}
		}
		for _, finding := range findings {
			if finding.Event == at {
				lines = append(lines, "-> "+describe(finding))
			}
		}
		stamp := event.At.UTC().Format(time.TimeOnly + ".0")
		for _, line := range lines {
			fmt.Fprintf(text, "%10s  %s\n", stamp, line)
			stamp = ""
		}
	}
}

func changes(before, after *history.Workflow) (lines []string) {
	if before.Phase != after.Phase || before.Name != after.Name {
		lines = append(lines, fmt.Sprintf("Workflow %s: %s", after.Name, after.Phase))
	}
	if before.Ledger != after.Ledger {
		lines = append(lines, "the ledger changes")
	}
	for _, path := range slices.Sorted(maps.Keys(before.Nodes)) {
		if after.Nodes[path] == nil {
			lines = append(lines, fmt.Sprintf("%s: deleted", path))
		}
	}
	for _, path := range slices.Sorted(maps.Keys(after.Nodes)) {
		if old, node := before.Nodes[path], after.Nodes[path]; old == nil || old.Phase != node.Phase {
			lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s (%s): %s  %s", path, node.Type, node.Phase, node.Message)))
		}
	}
	return lines
}

func describe(finding oracle.Finding) string {
	label := finding.Outcome.Name
	if finding.Outcome.Severity == oracle.Harm {
		label = "HARM: " + label
	}
	return strings.Join(strings.Fields(fmt.Sprintf("%s: %s %s", label, finding.Path, finding.Detail)), " ")
}

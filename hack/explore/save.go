package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"sigs.k8s.io/yaml"

	"github.com/wfmend/wfmend/test/explore/history"
	"github.com/wfmend/wfmend/test/explore/oracle"
	"github.com/wfmend/wfmend/test/explore/scenario"
)

const historyFile = "history.json.gz"

// worst is the first finding of the highest severity.
func worst(findings []oracle.Finding) (found oracle.Finding) {
	for _, finding := range findings {
		if finding.Outcome.Severity > found.Outcome.Severity {
			found = finding
		}
	}
	return found
}

func save(folder string, h *history.History, findings []oracle.Finding) error {
	text, err := yaml.Marshal(h.Scenario)
	err = errors.Join(err,
		os.WriteFile(filepath.Join(folder, "scenario.yaml"), text, 0o600),
		os.WriteFile(filepath.Join(folder, "timeline.txt"), []byte(timeline(h, findings)), 0o600),
		history.Write(filepath.Join(folder, historyFile), h))
	finding := worst(findings)
	if err != nil || finding.Outcome.Severity == oracle.Counted {
		return err
	}
	recording, err := oracle.Recording(h, finding)
	if err != nil {
		return err
	}
	return history.Write(filepath.Join(folder, "recording.json.gz"), recording)
}

// judgeSaved is for work on the oracle, and for one table over several batches.
func judgeSaved(folders []string) error {
	report := newReport()
	report.begin("", len(folders))
	for _, folder := range folders {
		h, err := history.Read(filepath.Join(folder, historyFile))
		if err != nil {
			return err
		}
		findings := oracle.Judge(h)
		report.add(folder, findings, save(folder, h, findings))
	}
	fmt.Print(report.table())
	return report.verdict()
}

func show(scenarios []*scenario.Scenario) error {
	for _, each := range scenarios {
		text, err := yaml.Marshal(each)
		if err != nil {
			return err
		}
		fmt.Printf("---\n%s", text)
	}
	return nil
}
